"""The search section: the query, and the ranked thumbnails."""

from pathlib import Path
from typing import Any

import qt

from radseg.core.findings import Findings
from radseg.errors import RadSegError
from radseg.exams.spine_shape.anatomy import FILM
from radseg.exams.spine_shape.sheets import bodies_on
from radseg.export.wording import label
from radseg.imaging.reading import read_image
from radseg.panel import controls
from radseg.panel.inputs import Inputs
from radseg.panel.shape_collection import ShapeCollection
from radseg.retrieval.collection import LEVELS
from radseg.retrieval.descriptors import PARTS, WHOLE
from radseg.retrieval.entries import THUMBNAIL
from radseg.retrieval.search import Match, Query, search
from radseg.scene import ExamLogic
from radseg.scene.host import remove_node
from radseg.scene.sketch import Sketch
from radseg.scene.volumes import add_image

_SHOWN = 24


class ShapeSearch:
    def __init__(self, layout: Any, logic: ExamLogic, inputs: Inputs) -> None:
        self._logic, self._inputs = logic, inputs
        self.collection = ShapeCollection(layout, inputs)
        self.sketch: Sketch | None = None
        self.matches: list[Match] = []
        _, form = controls.section(layout, "Search")
        self.level = controls.choices(
            [(level, level) for level in LEVELS], "The vertebra to search with. The search stays in its region."
        )
        self.sketching = controls.button(
            "Sketch instead", "Drag a template's points into the shape that you want.", self._toggle_sketch
        )
        self.sketching.checkable = True
        form.addRow("Like", controls.row(self.level, self.sketching))
        ways = [(f"Whole outline: {name}", name) for name in WHOLE] + [
            (f"{label(name)} corner", name) for name in PARTS
        ]
        self.descriptor = controls.choices(ways, "How shapes are compared.")
        form.addRow("By", self.descriptor)
        self.where = controls.text_field("age>=60 and sex=F", "Only cases whose fields match.")
        self.go = controls.button("Search", "Other subjects' vertebrae, the most alike first.", self._search)
        form.addRow("Where", controls.row(self.where, self.go))
        self.list = controls.with_tip(qt.QListWidget(), "Click a match to open its film.")
        self.list.viewMode, self.list.resizeMode = qt.QListView.IconMode, qt.QListView.Adjust
        self.list.movement = qt.QListView.Static
        self.list.iconSize = qt.QSize(THUMBNAIL, THUMBNAIL)
        self.list.minimumHeight = 3 * THUMBNAIL
        self.list.itemClicked.connect(controls.action(self._open))
        form.addRow(self.list)

    def _toggle_sketch(self) -> None:
        if self.sketch:
            remove_node(self.sketch.node)
        self.sketch = Sketch(self._inputs.open_case().findings.case.image) if self.sketching.checked else None

    def _query(self, known: dict[str, str]) -> Query:
        level, case = self.level.currentText, self._inputs.open_case()
        if self.sketch:
            return Query(self.sketch.outline(), level)
        findings = case.findings
        body = bodies_on(findings.case.image, findings.annotation[case.view]).get(level)
        if body is None:
            raise RadSegError(f"This film has no outline of {level}. Press Run, or choose another level.")
        return Query(body.outline, level, known.get("case"), known.get("subject") or findings.case.image.header.subject)

    def _search(self) -> None:
        collection = self.collection.open()
        name = collection.case_with(self._inputs.open_case().with_pixels().case.image.fingerprint())
        known = {**collection.entry(name).fields, "case": name} if name else {}
        descriptor = self.descriptor.itemData(self.descriptor.currentIndex)
        self.matches = search(collection, self._query(known), descriptor, where=[self.where.text], top=_SHOWN)
        self.list.clear()
        for match in self.matches:
            picture = qt.QPixmap()
            shape = next(one for one in collection.entry(match.case).shapes if one.level == match.level)
            picture.loadFromData(qt.QByteArray(shape.thumbnail))
            self.list.addItem(
                qt.QListWidgetItem(qt.QIcon(picture), f"{match.case[:16]}\n{match.level}  {match.distance:.3f}")
            )
        self.collection.work.status.text = "" if self.matches else "Nothing matches."

    def _open(self) -> None:
        entry = self.collection.open().entry(self.matches[self.list.currentRow].case)
        if not (entry.path and entry.state):
            raise RadSegError(f"The collection has the outlines of '{entry.name}', but not where its film is.")
        image = read_image([Path(entry.path)])
        if image.fingerprint() != entry.fingerprint:
            raise RadSegError(f"{entry.path} has changed since it was indexed. Index it again.")
        findings, volume = Findings.from_state(self._logic.exam, entry.state), add_image(image, entry.name)
        self._logic.show(findings.with_pixels({FILM: image.pixels}), {FILM: volume})
        self._inputs.select(volume)
