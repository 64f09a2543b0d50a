"""Choosing which of a case's images and frames is shown, and which frame is reported."""

from typing import Any

import qt
import slicer

from radseg.core.annotation import View
from radseg.export.wording import label
from radseg.panel import controls
from radseg.panel.inputs import Inputs


class Frames:
    def __init__(self, form: Any, inputs: Inputs) -> None:
        self._inputs = inputs
        self._roles: list[str] = []
        self.role = controls.choices([], "The image to show and edit.")
        self.role.currentIndexChanged.connect(controls.action(self._show_role))
        self.frame = controls.with_tip(qt.QSpinBox(), "The frame to show and edit.")
        self.frame.prefix = "Frame "
        self.frame.valueChanged.connect(controls.action(self._show_frame))
        self.report = controls.button("Report this frame", "Take the numbers from this frame.", self._pick)
        self.report.checkable = True
        self.curve = controls.button("Curve", "Plot the measurement over the frames.", self._plot)
        self._cine = controls.row(self.frame, self.report, self.curve)
        self._row = controls.row(self.role, self._cine)
        form.addRow(self._row)

    def refresh(self) -> None:
        case = self._inputs.case
        self._row.visible = case is not None
        if case is None:
            return
        (role, frame), images = case.view, case.findings.case.given
        with controls.quietly(self.role), controls.quietly(self.frame):
            if self._roles != list(images):
                self._roles = list(images)
                self.role.clear()
                self.role.addItems([label(name) for name in images])
            self.role.currentIndex = self._roles.index(role)
            self.frame.maximum = case.frame_count - 1
            self.frame.value = frame
        self.role.visible, self._cine.visible = len(images) > 1, case.frame_count > 1
        self.report.checked = case.findings.case.hint("frame", role) == frame
        self.curve.enabled = case.nodes.chart is not None

    def _show_role(self) -> None:
        case = self._inputs.open_case()
        case.show(case.findings.view(self._roles[self.role.currentIndex]))

    def _show_frame(self) -> None:
        case = self._inputs.open_case()
        case.show(View(case.view.role, self.frame.value))

    def _pick(self) -> None:
        case = self._inputs.open_case()
        frame = case.view.frame if self.report.checked else None
        case.tell(**case.findings.exam.about_image(case.view.role, frame=frame))

    def _plot(self) -> None:
        slicer.modules.plots.logic().ShowChartInLayout(self._inputs.open_case().nodes.chart)
