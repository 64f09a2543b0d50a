"""One case on one page."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from reportlab.platypus import Flowable

from radseg.core.findings import Findings
from radseg.core.measurement import Measurement
from radseg.export import pages
from radseg.export.overlay import annotated, side_by_side
from radseg.export.wording import explanation, label, remarks, review_text, scale_text

_VERDICT_COLOURS = {"outside": "#c00000", "borderline": "#a86000"}
_ROWS_IN_ONE_COLUMN = 22


def write_case_report(findings: Findings, stored: Mapping[str, Any], path: Path) -> None:
    """`stored` is the case's findings.json, for its review and versions."""
    case = findings.case
    known = {"Case": case.name, **{label(key): stored.get(key) for key in ("subject", "side", "age", "sex")}}
    facts = (
        f"{key}: {value:g}" if isinstance(value, float) else f"{key}: {value}"
        for key, value in known.items()
        if value is not None
    )
    colour = "#000000" if findings.status == "ok" else _VERDICT_COLOURS["borderline"]
    views = [annotated(findings, findings.view(role)) for role in case.images]
    parts = [
        pages.text("  ·  ".join(facts), 9),
        pages.text(f"Status: {findings.status.replace('_', ' ')}. {review_text(stored)}", 9, bold=True, colour=colour),
        pages.text("\N{NO-BREAK SPACE}", 4),
        pages.picture(side_by_side(views), 310),
        *_values(findings.measurements),
        pages.heading("Notes"),
        *map(pages.text, findings.notes),
        *(pages.text(f"Scale of the {role}: {scale_text(image.calibration)}") for role, image in case.images.items()),
        pages.text(f"Edits: {_edits(findings)}"),
        pages.text(f"Model {stored.get('model') or 'not run'}; measured by RadSeg {stored.get('version', '0.1.0')}."),
    ]
    pages.write_page(path, findings.exam.title, parts)


def _values(measurements: Mapping[str, Measurement]) -> Iterator[Flowable]:
    """A long list is set in two columns, with its ranges as footnotes."""
    measured = {name: found for name, found in measurements.items() if found.value is not None}
    rows = [
        [label(name), *(_in_its_colour(words, found) for words in (found.text, remarks(found))), explanation(found)]
        for name, found in measured.items()
    ]
    if len(rows) <= _ROWS_IN_ONE_COLUMN:
        yield pages.table(("Measurement", "Value", "Remarks", "Range and source"), rows, (4, 1.6, 2.2, 7), 8)
    else:
        notes = list(dict.fromkeys(row[3] for row in rows if row[3]))
        cited = [[name + (f" [{notes.index(note) + 1}]" if note else ""), *rest] for name, *rest, note in rows]
        yield pages.in_columns(("Measurement", "Value", "Remarks"), cited, (5, 2, 2.3), 7)
        yield pages.text(" ".join(f"[{n}] {note}." for n, note in enumerate(notes, 1)), 6.5, colour=pages.GREY, above=3)
    missing: dict[str, list[str]] = {}
    for name, found in measurements.items():
        if name not in measured:
            missing.setdefault(found.reason or "", []).append(label(name))
    for reason, names in missing.items():
        yield pages.text(f"No value for {', '.join(names)}. {reason}", 7, colour=pages.GREY, above=2)


def _in_its_colour(words: str, found: Measurement) -> Any:
    verdict = found.range or ""
    return pages.text(words, 7.5, bold=True, colour=_VERDICT_COLOURS[verdict]) if verdict in _VERDICT_COLOURS else words


def _edits(findings: Findings) -> str:
    sheets, own = findings.edits.sheets.values(), findings.model_values()
    marks = [pair for sheet in sheets for pair in sheet.marks()]
    kinds = {
        "Placed by the user": [name for name, mark in marks if mark.placed_by == "user"],
        "Removed": [name for sheet in sheets for name in sheet.removed],
        "Confirmed": [name for name, mark in marks if mark.confirmed],
        "The model's own values": [
            f"{n} {own[n]:.3g}" for n, m in findings.measurements.items() if m.edited and n in own
        ],
    }
    listed = (f"{kind}: {', '.join(dict.fromkeys(names))}.".replace("_", " ") for kind, names in kinds.items() if names)
    return " ".join(listed) or "none."
