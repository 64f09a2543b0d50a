"""The export section."""

from pathlib import Path
from typing import Any

import qt

from radseg.panel import controls
from radseg.panel.inputs import Inputs
from radseg.study.exporting import export_case


class Exporting:
    def __init__(self, layout: Any, inputs: Inputs) -> None:
        self._inputs = inputs
        self.box, self.form = controls.section(layout, "Export")
        tip = "Write the numbers, outlines, points and a picture, as the command line does."
        self.save = controls.button("Save results…", tip, self._save)
        self.saved = controls.text_label()
        self.form.addRow(self.save, self.saved)

    def refresh(self) -> None:
        self.box.enabled = self._inputs.case is not None
        self.saved.text = ""

    def _save(self) -> None:
        folder = qt.QFileDialog.getExistingDirectory(None, "Choose a results folder")
        if folder:
            written = export_case(self._inputs.open_case(), Path(folder))
            self.saved.text = f"Saved in {written}"
