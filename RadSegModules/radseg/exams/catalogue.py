"""The exams by name. A folder here with an `exam` module is an exam."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

import radseg.exams
from radseg.errors import RadSegError

if TYPE_CHECKING:
    from radseg.core.exam import Exam


def exam_names() -> list[str]:
    folders = iter_modules(radseg.exams.__path__)
    return [folder.name.replace("_", "-") for folder in folders if folder.ispkg]


def find_exam(name: str) -> "Exam":
    if name not in exam_names():
        raise RadSegError(f"There is no exam '{name}'. Use {', '.join(exam_names())}.")
    exam: Exam = import_module(f"radseg.exams.{name.replace('-', '_')}.exam").EXAM
    return exam
