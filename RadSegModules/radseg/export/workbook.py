"""Tables as an Excel file."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import get_column_letter

from radseg.files import replacing

Table = tuple[Sequence[str], Iterable[Mapping[str, Any]]]  # Its columns and its rows.


def write_workbook(path: Path, tables: Mapping[str, Table]) -> None:
    book = Workbook(write_only=True)
    for title, (columns, rows) in tables.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"
        for number, column in enumerate(columns, 1):
            sheet.column_dimensions[get_column_letter(number)].width = max(len(column) + 3, 24 if number < 3 else 12)
        sheet.append(list(columns))
        for row in rows:
            sheet.append([_cell(sheet, row.get(column)) for column in columns])
    with replacing(path) as draft:
        book.save(draft)


def _cell(sheet: Any, value: Any) -> Any:
    """Text stays text, even where it starts like a formula."""
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value.encode(errors="replace").decode()))
    cell.data_type = "s"
    return cell
