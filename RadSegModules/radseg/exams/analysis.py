"""One image to its findings, without a scene."""

from os import PathLike
from pathlib import Path
from typing import Any

from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.exams.catalogue import find_exam
from radseg.imaging.image import Image
from radseg.imaging.sources import only_source


def analyze(path_or_image: str | PathLike[str] | Image, exam: str, **known: Any) -> Findings:
    """Detect and measure. Raises RadSegError for an input that is refused.

    `known` takes the exam's options, such as `mm_per_pixel`, `age` or `seed`, and further
    images by role, such as `forearm="forearm.dcm"`.
    """
    chosen = find_exam(exam)
    inputs, hints = chosen.split(path_or_image, known)
    names, images = zip(*map(_named_image, inputs.values()), strict=True)
    case = Case(names[0], dict(zip(inputs, images, strict=True)), hints)
    return Findings(chosen, case, chosen.detect(case))


def _named_image(given: str | PathLike[str] | Image) -> tuple[str, Image]:
    if isinstance(given, Image):
        return "image", given
    source = only_source(Path(given))
    return source.name, source.read()
