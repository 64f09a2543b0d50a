"""The inner and middle ear on CT."""

from functools import partial
from typing import ClassVar

from radseg.errors import RadSegError
from radseg.exams.temporal_bone.exam import EXAM
from radseg.exams.temporal_bone.frames import SIDES
from radseg.exams.temporal_bone.planes import named_planes
from radseg.export.wording import label
from radseg.panel import controls
from radseg.panel.module import ExamModule, ExamSelfTest, ExamWidget
from radseg.scene import ExamLogic
from radseg.scene.slice_views import jump_to, turn_view
from radseg.scene.surfaces import show_surfaces

_FIELD_OF_VIEW_MM = (40, 40)


class TempBoneCT(ExamModule):
    title = "Temporal Bone CT"
    summary = "Finds both ears in a head CT, segments their small structures, and measures the cochlea."


class TempBoneCTLogic(ExamLogic):
    def __init__(self) -> None:
        super().__init__(EXAM)


class TempBoneCTWidget(ExamWidget):
    logic_class = TempBoneCTLogic

    def add_own_controls(self) -> None:
        self.side = controls.choices([(f"{label(side)} ear", side) for side in SIDES], "The ear to look at.")
        self.planes = {
            name: controls.button(label(name), f"Turn the red view to the {name} plane.", partial(self._turn_to, name))
            for name in ("cochlear", "Pöschl", "Stenvers")
        }
        self.results.form.addRow(controls.row(self.side, *self.planes.values()))

    def show_result(self) -> None:
        super().show_result()
        if case := self.inputs.case:
            show_surfaces(case.nodes.segmentation)
            found = [side for side, _ in named_planes(case.findings.annotation[case.view])]
            self.side.currentIndex = SIDES.index(found[0]) if found else 0

    def _turn_to(self, name: str) -> None:
        case, side = self.inputs.open_case(), SIDES[self.side.currentIndex]
        plane = named_planes(case.findings.annotation[case.view]).get((side, name))
        if plane is None:
            raise RadSegError(f"The {side} ear has no {name} plane yet. Press Run, or choose the other ear.")
        jump_to(case.volume(), plane.centre)
        turn_view(case.volume(), plane.centre, *plane.axes, _FIELD_OF_VIEW_MM)


class TempBoneCTTest(ExamSelfTest):
    logic_class = TempBoneCTLogic
    expected: ClassVar = {"right_A": (9.0, 0.6), "right_B": (6.8, 0.6)}
