"""CSV tables that a spreadsheet opens safely."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from radseg.files import replacing

_OF_A_MEASUREMENT = ("value", "unit", "range", "provisional", "edited", "reason", "reference")
_OF_A_CASE = ("status", "exam", "subject", "side", "model")
_OF_A_REVIEW = {"review": "decision", "reviewed_by": "by", "reviewed_at": "at"}
MEASUREMENT_COLUMNS = ("case", "measurement", *_OF_A_MEASUREMENT, *_OF_A_CASE, "model_value", *_OF_A_REVIEW, "version")
CASE_COLUMNS = ("case", *_OF_A_CASE, *_OF_A_REVIEW, "version", "provisional", "notes")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def decision_of(findings: Mapping[str, Any]) -> str | None:
    return (findings.get("review") or {}).get("decision")


def measurement_rows(findings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The rows of one findings.json. A refused case has one, so that it is accounted for."""
    measurements = findings["measurements"] or {"": {"reason": " ".join(findings["notes"])}}
    about, rejected = _about(findings), decision_of(findings) == "rejected"
    for name, found in measurements.items():
        if rejected:
            found = {"unit": found.get("unit"), "reason": "The case was rejected in review."}
        own = {key: found.get(key) for key in _OF_A_MEASUREMENT}
        yield {**about, "measurement": name, **own, "model_value": findings.get("model_values", {}).get(name)}


def case_row(findings: Mapping[str, Any]) -> dict[str, Any]:
    """One row, with a column for each measurement, named with its unit."""
    rows = [row for row in measurement_rows(findings) if row["value"] is not None]
    values = {row["measurement"] + f" ({row['unit']})" * bool(row["unit"]): row["value"] for row in rows}
    provisional = " ".join(row["measurement"] for row in rows if row["provisional"])
    return {**_about(findings), "provisional": provisional, "notes": " ".join(findings["notes"]), **values}


def _about(findings: Mapping[str, Any]) -> dict[str, Any]:
    review = {column: (findings.get("review") or {}).get(key) for column, key in _OF_A_REVIEW.items()}
    return {key: findings.get(key) for key in ("case", *_OF_A_CASE, "version")} | review


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    _write(path, columns, map(_escaped, rows))


def replace_rows(path: Path, columns: Sequence[str], case: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Give one case new rows in a table that `write_table` wrote."""
    cases = {name: list(own) for name, own in groupby(_read(path), itemgetter("case"))}
    _write(path, columns, chain(*(cases | {_as_text(case): list(map(_escaped, rows))}).values()))


def read_own_table(path: Path) -> list[dict[str, str]]:
    return [{key: cell.removeprefix("'") for key, cell in row.items()} for row in _read(path)]


def _write(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)


def _read(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        return list(csv.DictReader(file))


def _escaped(row: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _as_text(cell) for key, cell in row.items()}


def _as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
