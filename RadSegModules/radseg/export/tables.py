"""CSV tables that a spreadsheet opens safely."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from radseg.files import replacing

_OF_A_MEASUREMENT = ("value", "unit", "range", "provisional", "edited", "reason", "reference")
_OF_A_CASE = ("status", "exam", "subject", "side", "model")
MEASUREMENT_COLUMNS = ("case", "measurement", *_OF_A_MEASUREMENT, *_OF_A_CASE)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def measurement_rows(findings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The rows of one findings.json. A refused case has one, so that it is accounted for."""
    about = {key: findings.get(key) for key in ("case", *_OF_A_CASE)}
    measurements = findings["measurements"] or {"": {"reason": " ".join(findings["notes"])}}
    for name, found in measurements.items():
        yield {**about, "measurement": name, **{key: found.get(key) for key in _OF_A_MEASUREMENT}}


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows({key: _as_text(cell) for key, cell in row.items()} for row in rows)


def read_own_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        return [{k: cell.removeprefix("'") for k, cell in row.items()} for row in csv.DictReader(file)]


def _as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
