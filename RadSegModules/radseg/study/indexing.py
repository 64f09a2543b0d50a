"""Films and tables into a collection of shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.errors import RadSegError
from radseg.exams.spine_shape.anatomy import FILM
from radseg.exams.spine_shape.exam import EXAM
from radseg.imaging.sources import Source, find_sources
from radseg.retrieval.collection import Collection, Entry
from radseg.retrieval.entries import entry_of
from radseg.study.planning import rows_by_source, unique_names


def films_to_index(collection: Collection, inputs: Sequence[Path]) -> dict[str, Source]:
    sources = [source for source in find_sources(inputs).sources if EXAM.suits(source.modality)]
    if not sources:
        raise RadSegError(f"No film was found in {', '.join(map(str, inputs))}.")
    return dict(zip(unique_names(sources, collection.paths()), sources, strict=True))


def case_to_detect(collection: Collection, name: str, source: Source, hints: Mapping[str, Any]) -> Case | None:
    """None if the collection has this film already, so that an interrupted indexing goes on where it stopped."""
    case = Case(name, {FILM: source.read()}, hints)
    earlier = collection.entry(name) if collection.has(name) else None
    if earlier and earlier.fingerprint == case.image.fingerprint():
        return None
    if earlier and any(shape.placed_by != "model" for shape in earlier.shapes):
        raise RadSegError("It has your outlines of another image. Remove the case first to replace them.")
    return case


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
