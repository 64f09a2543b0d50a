"""The results section: status, notes and the table of measurements."""

from typing import Any

import numpy as np
import qt

from radseg.core.findings import DISCLAIMER
from radseg.core.measurement import Measurement
from radseg.export.wording import explanation, label, remarks
from radseg.panel import controls
from radseg.panel.frames import Frames
from radseg.panel.inputs import Inputs
from radseg.scene.slice_views import jump_to

_HEADINGS = ["Measurement", "Value", "Range", "Reference"]
_ROW_HEIGHT = 23
_COLOURS = {"within": "#2e9e4f", "borderline": "#c98400", "outside": "#e0402f"}


class Results:
    def __init__(self, layout: Any, inputs: Inputs) -> None:
        self._inputs = inputs
        self._names: list[str | None] = []
        self.box, self.form = controls.section(layout, "Results")
        self.status, self.notes = controls.text_label(), controls.text_label()
        self.confirm = controls.button(
            "Confirm", "You have checked what is provisional, and it is right.", lambda: inputs.open_case().confirm()
        )
        self.form.addRow(controls.row(self.status, self.confirm))
        self.form.addRow(self.notes)
        self.frames = Frames(self.form, inputs)
        self.table = controls.with_tip(qt.QTableWidget(), "Select a row to see its lines alone.")
        self.table.columnCount = len(_HEADINGS)
        self.table.setHorizontalHeaderLabels(_HEADINGS)
        self.table.horizontalHeader().stretchLastSection = True
        self.table.verticalHeader().visible = False
        self.table.editTriggers = qt.QAbstractItemView.NoEditTriggers
        self.table.selectionBehavior = qt.QAbstractItemView.SelectRows
        self.table.selectionMode = qt.QAbstractItemView.SingleSelection
        self.table.verticalHeader().defaultSectionSize = _ROW_HEIGHT
        self.table.wordWrap = False
        self.table.itemSelectionChanged.connect(controls.action(self._focus))
        self.form.addRow(self.table)
        self.reference = controls.text_label()
        self.all_lines = controls.button("Show all lines", "Draw every measurement again.", self.table.clearSelection)
        self.form.addRow(controls.row(self.reference, self.all_lines))
        self.all_lines.visible = False
        disclaimer = controls.text_label()
        disclaimer.text = DISCLAIMER
        self.form.addRow(disclaimer)

    def refresh(self) -> None:
        case = self._inputs.case
        findings = case.findings if case and (case.findings.detected.model or case.findings.edits.sheets) else None
        self.frames.refresh()
        self.confirm.visible = bool(case and case.unconfirmed)
        self.status.text = label(findings.status).replace("Ok", "OK") if findings else "No results yet."
        colour = f"; color: {_COLOURS['borderline']}" * bool(findings and findings.status != "ok")
        if self.status.styleSheet != (style := "font-weight: bold" + colour):
            self.status.styleSheet = style
        self.notes.text = "\n".join(f"• {note}" for note in findings.notes) if findings else ""
        self.table.visible = findings is not None
        self._fill(dict(findings.measurements) if findings else {})

    def _fill(self, measurements: dict[str, Measurement]) -> None:
        rows: list[tuple[str | None, list[str]]] = []
        group = None
        for name, found in measurements.items():
            if found.group != group:
                group = found.group
                rows.append((None, [label(group or ""), "", "", ""]))
            rows.append((name, [label(name), found.text, remarks(found), explanation(found)]))
        names = [row[0] for row in rows]
        if names != self._names:
            self._names = names
            self._make_rows()
        changed_length = False
        for number, (key, cells) in enumerate(rows):
            for column, text in enumerate(cells):
                item = self.table.item(number, column)
                if item.text() != text:
                    changed_length |= len(item.text()) != len(text)
                    item.setText(text)
                    item.setToolTip(text)
                    if column == 2 and key:
                        colour = _COLOURS.get(measurements[key].range or "", "gray")
                        item.setForeground(qt.QBrush(qt.QColor(colour)))
        for column in range(len(_HEADINGS) - 1) if changed_length else ():
            self.table.resizeColumnToContents(column)

    def _make_rows(self) -> None:
        self.table.clearSelection()
        self.table.rowCount = len(self._names)
        self.table.minimumHeight = _ROW_HEIGHT * (min(len(self._names), 17) + 1) + 6
        for number, name in enumerate(self._names):
            for column in range(len(_HEADINGS)):
                item = qt.QTableWidgetItem()
                font = item.font()
                font.setBold(name is None)
                item.setFont(font)
                self.table.setItem(number, column, item)

    def _focus(self) -> None:
        case, selected = self._inputs.case, self.table.selectedItems()
        name = self._names[selected[0].row()] if selected else None
        found = case.findings.measurements.get(name or "") if case else None
        self.all_lines.visible = found is not None
        self.reference.text = explanation(found) if found else ""
        if case:
            case.nodes.focus(name)
        if case and found and found.drawings:
            jump_to(case.volume(case.view.role), np.mean(found.drawings[0].points, axis=0))
