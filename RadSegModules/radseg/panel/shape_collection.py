"""The collection section: choosing the file, and adding films and fields to it."""

from contextlib import closing
from pathlib import Path
from typing import Any

import qt

from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.errors import RadSegError
from radseg.imaging.sources import Source
from radseg.panel import controls
from radseg.panel.inputs import Inputs
from radseg.panel.requirements import ensure_requirements
from radseg.retrieval.collection import Collection
from radseg.scene import ExamLogic
from radseg.scene.background_run import shared_worker
from radseg.scene.volumes import file_of
from radseg.study import indexing
from radseg.study.exporting import exported_name
from radseg.study.planning import unique_names


class ShapeCollection:
    def __init__(self, layout: Any, logic: ExamLogic, inputs: Inputs) -> None:
        self._exam, self._inputs = logic.exam, inputs
        self.waiting: dict[str, Source] = {}
        self._running: Case | None = None
        self._refused: list[str] = []
        _, form = controls.section(layout, "Collection")
        self.path = controls.text_field("a new or existing .sqlite file", "The file that holds the collection.")
        form.addRow("File", controls.row(self.path, controls.button("…", "Choose the file.", self._choose)))
        self.add = controls.button("Add this film", "Add or update it, with your corrections.", self._add)
        self.index = controls.button("Index a folder…", "Outline and add every film. Press again to stop.", self._index)
        self.fields = controls.button("Add fields…", "A CSV or Excel table with a column 'case'.", self._add_fields)
        form.addRow(controls.row(self.add, self.index, self.fields))
        self.status = controls.text_label()
        form.addRow(self.status)
        self._timer = qt.QTimer()
        self._timer.interval = 30
        self._timer.timeout.connect(controls.action(self._go_on))

    def open(self, *, create: bool = False) -> Collection:
        if not self.path.text.strip():
            raise RadSegError("Choose a collection file first.")
        return Collection(Path(self.path.text.strip()).expanduser(), create=create)

    def stop(self) -> None:
        if self._running:
            shared_worker().stop()
        self._timer.stop()
        self.waiting, self._running, self.index.text = {}, None, "Index a folder…"

    def _choose(self) -> None:
        arguments = (None, "Collection", "", "Collections (*.sqlite *.db)")
        self.path.text = (
            qt.QFileDialog.getSaveFileName(*arguments, "", qt.QFileDialog.DontConfirmOverwrite) or self.path.text
        )

    def _add(self) -> None:
        case = self._inputs.open_case()
        findings, path = case.with_pixels(), file_of(case.volume())
        with closing(self.open(create=True)) as collection:
            name = collection.case_with(findings.case.image.fingerprint())
            known_path = name and collection.entry(name).path
            name = name or unique_names([Source(exported_name(case), [Path("?")])], collection.paths())[0]
            indexing.add_findings(collection, findings.named(name), Path(known_path) if known_path else path)
        self.status.text = f"Added as '{name}'."

    def _add_fields(self) -> None:
        if table := qt.QFileDialog.getOpenFileName(None, "A table of fields"):
            with closing(self.open()) as collection:
                self.status.text = f"{indexing.add_fields(collection, Path(table))} cases got fields."

    def _index(self) -> None:
        if self.waiting:
            self.stop()
        elif (folder := qt.QFileDialog.getExistingDirectory(None, "A folder of films")) and ensure_requirements():
            with closing(self.open(create=True)) as collection:
                self.waiting, self._refused = indexing.films_to_index(collection, [Path(folder)]), []
            self.index.text = "Stop indexing"
            self._timer.start()

    def _go_on(self) -> None:
        """One small step, so that Slicer stays usable."""
        name, source = next(iter(self.waiting.items()))
        try:
            if not self._is_done_after_a_step(name, source):
                return
        except RadSegError as error:
            self._refused.append(f"{name}: {error}")
        except Exception:
            self.stop()
            raise
        self._running = None
        del self.waiting[name]
        left = f"{len(self.waiting)} films to go." if self.waiting else "Indexing is finished."
        self.status.text = "\n".join((f"{left} {len(self._refused)} refused.", *self._refused[-5:]))
        if not self.waiting:
            self.stop()

    def _is_done_after_a_step(self, name: str, source: Source) -> bool:
        worker = shared_worker()
        if self._running is None:
            if worker.busy:
                return False
            with closing(self.open()) as collection:
                self._running = indexing.case_to_detect(collection, name, source, {})
            if self._running:
                worker.submit(self._exam.name, self._running)
            return self._running is None
        if detected := worker.poll():
            with closing(self.open()) as collection:
                indexing.add_findings(collection, Findings(self._exam, self._running, detected), source.paths[0])
        return detected is not None
