"""Cranio-cervical measurements on a lateral X-ray."""

from typing import ClassVar

from radseg.exams.xray_taod.exam import EXAM
from radseg.panel.module import ExamModule, ExamSelfTest, ExamWidget
from radseg.scene import ExamLogic


class XRayTAOD(ExamModule):
    title = "X-ray TAOD"
    summary = "Outlines C1 to C7 and the skull base on a lateral film, and draws BDI, BAI, Powers and the other lines."


class XRayTAODLogic(ExamLogic):
    def __init__(self) -> None:
        super().__init__(EXAM)


class XRayTAODWidget(ExamWidget):
    logic_class = XRayTAODLogic


class XRayTAODTest(ExamSelfTest):
    logic_class = XRayTAODLogic
    expected: ClassVar = {"SAC": (19.5, 2.0), "Powers": (0.73, 0.08)}
