"""The scale section: where the millimetres come from, and two ways to give them."""

from typing import Any

from radseg.core.options import MM_PER_PIXEL, number
from radseg.export.wording import scale_text
from radseg.panel import controls
from radseg.panel.inputs import Inputs
from radseg.panel.prompt import Prompt
from radseg.scene.volumes import provenance_of

_LENGTH = number("The known length", "", 0.1, 2000, "mm")


class Scale:
    def __init__(self, layout: Any, inputs: Inputs, prompt: Prompt) -> None:
        self._inputs, self._prompt = inputs, prompt
        self.box, form = controls.section(layout, "Scale")
        self.source = controls.text_label()
        self.reset = controls.button(
            "Reset", "Go back to the file's own scale.", lambda: inputs.open_case().calibrate(None)
        )
        form.addRow(controls.row(self.source, self.reset))
        self.length = controls.text_field("known length, mm", "A length that you can see, such as a ruler's.")
        self.two_clicks = controls.button("Click its ends", "Calibrate by two clicks.", self._ask_for_ends)
        self.typed = controls.text_field("mm per pixel", "The size of a pixel, if you know it.")
        self.apply = controls.button("Set", "Use the typed scale.", self._set_typed)
        form.addRow(controls.row(self.length, self.two_clicks, self.typed, self.apply))

    def refresh(self) -> None:
        case, volume = self._inputs.case, self._inputs.volume
        self.box.enabled = has_image = volume is not None and volume.GetImageData() is not None
        self.reset.visible = bool(case and case.view.role in case.findings.case.calibrations)
        if case:
            self.source.text = scale_text(case.findings.case.images[case.view.role].calibration)
        else:
            self.source.text = scale_text(provenance_of(volume)[0]) if has_image else ""

    def _set_typed(self) -> None:
        size, case = MM_PER_PIXEL.read(self.typed.text), self._inputs.open_case()
        case.calibrate(case.findings.case.given[case.view.role].typed_scale(size))

    def _ask_for_ends(self) -> None:
        length, case = _LENGTH.read(self.length.text), self._inputs.open_case()
        self._prompt.ask(
            f"Click two points that are {length:g} mm apart.",
            case.volume(case.view.role),
            2,
            lambda ends: case.calibrate_between(ends[0], ends[1], length),
        )
