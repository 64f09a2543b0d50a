"""Films and tables into a collection of shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from radseg.core.annotation import Annotation
from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.errors import RadSegError
from radseg.exams.spine_shape.anatomy import FILM
from radseg.exams.spine_shape.exam import EXAM
from radseg.imaging.sources import Source, find_sources
from radseg.retrieval.collection import Collection, Entry
from radseg.retrieval.entries import entry_of
from radseg.study.case_table import rows_by_source
from radseg.study.jobs import Job, Outcome
from radseg.study.planning import unique_names


class FilmIndexing(Job):
    """A film that the collection has already is skipped, so that an interrupted indexing goes on where it stopped."""

    def __init__(self, collection: Collection, name: str, source: Source, hints: Mapping[str, Any]) -> None:
        super().__init__(EXAM, name)
        self._collection, self._source, self._hints = collection, source, hints

    def start(self) -> Case | Outcome:
        case = Case(self.name, {FILM: self._source.read()}, self._hints)
        earlier = self._collection.entry(self.name) if self._collection.has(self.name) else None
        if earlier and earlier.fingerprint == case.image.fingerprint():
            return Outcome(self.name, "ok", [])
        if earlier and earlier.fingerprint is None:
            raise RadSegError("Outlines were imported under its name. Remove that case first, or rename the file.")
        if earlier and any(shape.placed_by != "model" for shape in earlier.shapes):
            raise RadSegError("It has your outlines of another image. Remove the case first to replace them.")
        return case

    def finish(self, case: Case, detected: Annotation) -> Outcome:
        add_findings(self._collection, Findings(EXAM, case, detected), self._source.paths[0])
        return Outcome(self.name, "ok", [])


def films_to_index(collection: Collection, inputs: Sequence[Path], hints: Mapping[str, Any]) -> list[FilmIndexing]:
    sources = [source for source in find_sources(inputs).sources if EXAM.suits(source.modality)]
    if not sources:
        raise RadSegError(f"No film was found in {', '.join(map(str, inputs))}.")
    # Imported outlines have no file. Their film must not pass for another one of that name.
    imported = collection.imported()
    in_use = {name: path for name, path in collection.paths().items() if name not in imported}
    names = unique_names(sources, in_use)
    return [FilmIndexing(collection, name, source, hints) for name, source in zip(names, sources, strict=True)]


def add_findings(collection: Collection, findings: Findings, path: Path | None) -> None:
    entry = entry_of(findings, str(path) if path else None)
    if not entry.shapes:
        raise RadSegError(findings.notes[0])
    collection.put(entry)


def add_fields(collection: Collection, table: Path) -> int:
    """Every column becomes a field of the cases that the table names. Gives their number."""
    sources = [Source(name, [Path(path or name)]) for name, path in collection.paths().items()]
    rows = rows_by_source(table, sources, dict)
    collection.set_fields({source.name: rows[source.paths[0]] for source in sources if source.paths[0] in rows})
    return len(rows)


def merged(collection: Collection, new: Entry) -> Entry:
    """Imported outlines replace those of their levels only."""
    if not collection.has(new.name):
        return new
    earlier = collection.entry(new.name)
    shapes = {shape.level: shape for shape in (*earlier.shapes, *new.shapes)}
    return replace(earlier, shapes=[shapes[level] for level in sorted(shapes)])
