"""The collection section: choosing the file, and adding films and fields to it."""

from pathlib import Path
from typing import Any

import qt

from radseg.errors import RadSegError
from radseg.exams.spine_shape.exam import EXAM
from radseg.imaging.sources import Source
from radseg.panel import controls
from radseg.panel.inputs import Inputs
from radseg.panel.long_work import LongWork
from radseg.panel.requirements import ensure_requirements
from radseg.retrieval.collection import Collection
from radseg.scene.volumes import files_of
from radseg.study import indexing
from radseg.study.exporting import exported_name
from radseg.study.planning import unique_names


class ShapeCollection:
    def __init__(self, layout: Any, inputs: Inputs) -> None:
        self._inputs = inputs
        self._open: tuple[Path, Collection] | None = None
        _, form = controls.section(layout, "Collection")
        self.path = controls.text_field("a new or existing .sqlite file", "The file that holds the collection.")
        form.addRow("File", controls.with_chooser(self.path, "Collection", _ask_for_a_collection))
        self.add = controls.button("Add this film", "Add or update it, with your corrections.", self._add)
        self.index = controls.button("Index a folder…", "Outline and add every film.", self._index)
        self.fields = controls.button("Add fields…", "A CSV or Excel table with a column 'case'.", self._add_fields)
        form.addRow(controls.row(self.add, self.index, self.fields))
        self.work = LongWork(form)

    def open(self, *, create: bool = False) -> Collection:
        """It stays open, so that later searches find its descriptors in memory."""
        if not self.path.text.strip():
            raise RadSegError("Choose a collection file first.")
        path = controls.typed_path(self.path)
        if self._open is None or self._open[0] != path or not path.exists():
            self.close()
            self._open = (path, Collection(path, create=create))
        return self._open[1]

    def close(self) -> None:
        self.work.stop()
        if self._open:
            self._open[1].close()
        self._open = None

    def _add(self) -> None:
        case, collection = self._inputs.open_case(), self.open(create=True)
        findings, path = case.with_pixels(), next(iter(files_of(case.volume())), None)
        name = collection.case_with(findings.case.image.fingerprint())
        known_path = name and collection.entry(name).path
        name = name or unique_names([Source(exported_name(case), [Path("?")])], collection.paths())[0]
        indexing.add_findings(collection, findings.named(name), Path(known_path) if known_path else path)
        self.work.status.text = f"Added as '{name}'."

    def _add_fields(self) -> None:
        if table := qt.QFileDialog.getOpenFileName(None, "A table of fields"):
            self.work.status.text = f"{indexing.add_fields(self.open(), Path(table))} cases got fields."

    def _index(self) -> None:
        if (folder := qt.QFileDialog.getExistingDirectory(None, "A folder of films")) and ensure_requirements():
            collection, hints = self.open(create=True), EXAM.split(None, self._inputs.model_hints())[1]
            self.work.run_jobs(
                indexing.films_to_index(collection, [Path(folder)], hints), collection.vectors.grow_trees
            )


def _ask_for_a_collection(parent: None, title: str) -> str:
    kinds = "Collections (*.sqlite *.db)"
    return qt.QFileDialog.getSaveFileName(parent, title, "", kinds, "", qt.QFileDialog.DontConfirmOverwrite)
