"""What the five Slicer modules share: their description, their widget and their self test."""

from typing import Any, ClassVar

from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

from radseg.core.findings import DISCLAIMER
from radseg.panel import controls
from radseg.panel.editing import Editing
from radseg.panel.exporting import Exporting
from radseg.panel.inputs import Inputs
from radseg.panel.prompt import Prompt
from radseg.panel.requirements import ensure_requirements
from radseg.panel.results import Results
from radseg.panel.reviewing import Reviewing
from radseg.panel.running import Running
from radseg.panel.scale import Scale
from radseg.panel.study import Study
from radseg.scene.host import scene
from radseg.scene.open_cases import open_cases
from radseg.scene.slice_views import show_volume
from radseg.scene.volumes import remove_image


class ExamModule(ScriptedLoadableModule):
    title: ClassVar[str]
    summary: ClassVar[str]

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = self.title
        parent.categories = ["RadSeg"]
        parent.contributors = ["The RadSeg developers"]
        parent.helpText = f"{self.summary} {DISCLAIMER}"
        parent.acknowledgementText = "Each model's card credits the data that it learnt from."


class ExamWidget(ScriptedLoadableModuleWidget):
    logic_class: ClassVar[type]

    def setup(self) -> None:
        super().setup()
        self.logic = self.logic_class()
        self._entered, self._shown = False, None
        self.inputs = Inputs(self.layout, self.logic, self._show_selection)
        self.prompt = Prompt(self.layout)
        self.scale = Scale(self.layout, self.inputs, self.prompt)
        self.running = Running(self.layout, self.logic, self.inputs, self.prompt, self.show_result)
        self.results = Results(self.layout, self.inputs)
        self.editing = Editing(self.layout, self.inputs, self.prompt, has_points=bool(self.logic.exam.to_place))
        self.exporting = Exporting(self.layout, self.inputs)
        self.study = Study(self.layout, self.logic.exam, self.inputs)
        self.reviewing = Reviewing(self.study, self.logic, self.inputs, self._show_selection)
        self.add_own_controls()
        self.layout.addStretch(1)
        open_cases().listeners.append(self.refresh)
        self._observations = [
            scene().AddObserver(scene().StartCloseEvent, lambda *_: self._leave_the_views(), 1.0),
            scene().AddObserver(scene().EndImportEvent, lambda *_: self._show_selection(), -1.0),
        ]
        self._show_selection()

    def add_own_controls(self) -> None:
        """For what only one module has."""

    def show_result(self) -> None:
        self._show_selection()

    def enter(self) -> None:
        self._entered = True
        self._show_selection()

    def exit(self) -> None:
        self._entered, self._shown = False, None
        self._leave_the_views()

    def cleanup(self) -> None:
        self.running.stop()
        self.study.work.stop()
        self._leave_the_views()
        open_cases().listeners.remove(self.refresh)
        for tag in self._observations:
            scene().RemoveObserver(tag)

    def refresh(self) -> None:
        with controls.showing_errors():
            for part in (self.scale, self.running, self.results, self.editing, self.exporting):
                part.refresh()
            self._show_in_views()

    def _show_selection(self) -> None:
        self._shown = None
        self.prompt.close()
        self.inputs.show_case()
        self.refresh()

    def _show_in_views(self) -> None:
        """Flat images all lie at the origin, so only one case's results can be shown at a time."""
        case = self.inputs.case
        volume = case.volume(case.view.role) if case else self.inputs.volume
        if self._entered and (case, volume) != self._shown:
            self._shown = (case, volume)  # type: ignore[assignment]
            for one in open_cases().all():
                one.nodes.set_visible(one is case)
            if volume is not None and volume.GetImageData() is not None:
                show_volume(volume, flat=self.logic.exam.flat)
            if case:
                case.bring_into_view()

    def _leave_the_views(self) -> None:
        self.prompt.close()
        self.editing.leave()
        with controls.showing_errors():
            self.reviewing.save()


class ExamSelfTest(ScriptedLoadableModuleTest):
    """Runs the synthetic sample through the real model. The user's scene is left as it was."""

    logic_class: ClassVar[type]
    expected: ClassVar[dict[str, tuple[float, float]]]  # Each value, and how far off it may be.

    def runTest(self, **_: Any) -> None:
        self.assertTrue(ensure_requirements(), "The model cannot run without its packages.")
        logic = self.logic_class()
        volume = logic.load_sample()
        try:
            findings = logic.run(volume)
            for name, (value, tolerance) in self.expected.items():
                self.assertAlmostEqual(findings.measurements[name].value, value, delta=tolerance, msg=name)
            self.assertEqual(logic.case_of(volume).nodes.table.GetNumberOfRows(), len(findings.measurements))
        finally:
            logic.close(volume)
            remove_image(volume)
