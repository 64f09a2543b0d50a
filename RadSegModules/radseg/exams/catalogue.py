"""The exams by name. A folder here with an `exam` module is an exam."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from radseg.errors import RadSegError

if TYPE_CHECKING:
    from radseg.core.exam import Exam


def exam_names() -> list[str]:
    return sorted(file.parent.name.replace("_", "-") for file in Path(__file__).parent.glob("*/exam.py"))


def find_exam(name: str) -> "Exam":
    if name not in exam_names():
        raise RadSegError(f"There is no exam '{name}'. Use {', '.join(exam_names())}.")
    exam: Exam = import_module(f"radseg.exams.{name.replace('-', '_')}.exam").EXAM
    return exam
