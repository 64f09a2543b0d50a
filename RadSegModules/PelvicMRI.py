"""Reference lines and prolapse grades on sagittal pelvic MRI."""

from typing import ClassVar

from radseg.exams.pelvic_mri.exam import EXAM
from radseg.panel.module import ExamModule, ExamSelfTest, ExamWidget
from radseg.scene import ExamLogic


class PelvicMRI(ExamModule):
    title = "Pelvic MRI"
    summary = "Draws the pelvic floor's reference lines on static or dynamic MRI, and proposes prolapse grades."


class PelvicMRILogic(ExamLogic):
    def __init__(self) -> None:
        super().__init__(EXAM)


class PelvicMRIWidget(ExamWidget):
    logic_class = PelvicMRILogic


class PelvicMRITest(ExamSelfTest):
    logic_class = PelvicMRILogic
    expected: ClassVar = {"strain_frame": (7, 1), "bladder_base_descent_change": (39, 6)}
