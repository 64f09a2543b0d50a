"""A table of manual readings: a column for each measurement, or the columns `measurement` and `value`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from radseg.core.options import number, snake_case
from radseg.errors import RadSegError
from radseg.imaging.sources import Source
from radseg.study.case_table import naming_the_line, rows_of_sources

_UNIT_SPELLINGS = {"deg": "°|degrees?|deg", "mm2": r"mm\^?2|mm²", "mm3": r"mm\^?3|mm³"}
_ANY_UNIT = r"_([cmµu]?m_?[23²³]?|ml|cc|px|pixels?|rad|degrees?|deg|percent)$"


def read_readings(table: Path, cases: Sequence[Source], units: Mapping[str, str]) -> dict[str, dict[str, float]]:
    """By case and measurement. `units` names the measurements that there are."""
    names, readings = {snake_case(name): name for name in units}, {case.name: dict[str, float]() for case in cases}
    for line, source, row in rows_of_sources(table, cases):
        with naming_the_line(table, line):
            for column, cell in _cells(row):
                name = names.get(column) or names.get(re.sub(_ANY_UNIT, "", column))
                if name:
                    unit = _UNIT_SPELLINGS.get(units[name], units[name])
                    if not re.fullmatch(f"|{unit}|percent", column.removeprefix(snake_case(name)).replace("_", "")):
                        raise RadSegError(
                            f"'{column}' has another unit than {name}, which is in {units[name] or 'none'}."
                        )
                    value = number(name, "", -1e6, 1e6, unit).read(cell.replace("\N{MINUS SIGN}", "-"))
                    if readings[source.name].setdefault(name, value) != value:
                        raise RadSegError(f"{name} of '{source.name}' is listed twice, with different values.")
    if not any(readings.values()):
        raise RadSegError(f"{table} has none of the measurements, such as '{next(iter(units), '')}'.")
    return readings


def _cells(row: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    if "measurement" not in row:
        yield from row.items()
    elif "value" in row:
        yield snake_case(f"{row['measurement']} {row.get('unit', '')}"), row["value"]
