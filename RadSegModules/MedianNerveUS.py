"""The median nerve on transverse ultrasound."""

from typing import ClassVar

from radseg.exams.median_nerve.exam import EXAM
from radseg.panel.module import ExamModule, ExamSelfTest, ExamWidget
from radseg.scene import ExamLogic


class MedianNerveUS(ExamModule):
    title = "Median Nerve US"
    summary = "Outlines the median nerve on a transverse still or cine, and gives its area and diameters."


class MedianNerveUSLogic(ExamLogic):
    def __init__(self) -> None:
        super().__init__(EXAM)


class MedianNerveUSWidget(ExamWidget):
    logic_class = MedianNerveUSLogic


class MedianNerveUSTest(ExamSelfTest):
    logic_class = MedianNerveUSLogic
    expected: ClassVar = {"CSA": (9.0, 1.0)}
