"""Finding vertebrae by their shape."""

from typing import ClassVar

from radseg.exams.spine_shape.exam import EXAM
from radseg.panel.module import ExamModule, ExamSelfTest, ExamWidget
from radseg.panel.shape_search import ShapeSearch
from radseg.scene import ExamLogic


class SpineShapeSearch(ExamModule):
    title = "Spine Shape Search"
    summary = "Outlines and measures the vertebrae of a lateral film, and finds those like them in your collection."


class SpineShapeSearchLogic(ExamLogic):
    def __init__(self) -> None:
        super().__init__(EXAM)


class SpineShapeSearchWidget(ExamWidget):
    logic_class = SpineShapeSearchLogic

    def add_own_controls(self) -> None:
        self.search = ShapeSearch(self.layout, self.logic, self.inputs)

    def cleanup(self) -> None:
        self.search.collection.close()
        super().cleanup()


class SpineShapeSearchTest(ExamSelfTest):
    logic_class = SpineShapeSearchLogic
    expected: ClassVar = {"C4_posterior_height": (13.0, 1.5), "C4_wedge_ratio": (1.0, 0.15)}
