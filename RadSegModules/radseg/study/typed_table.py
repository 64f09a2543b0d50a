"""Tables as people type and spreadsheets save them."""

import csv
import io
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from zipfile import BadZipFile

from radseg.core.options import snake_case
from radseg.errors import RadSegError

_LARGEST = 50_000_000
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "?"}


def read_typed_table(path: Path, key_columns: Collection[str]) -> dict[int, dict[str, str]]:
    """The filled cells of each row by line number, under snake_case column names.

    The header is the first row that names one of `key_columns`; that column is returned as "key".
    """
    try:
        if path.stat().st_size > _LARGEST:
            raise RadSegError(f"{path} is larger than {_LARGEST // 1_000_000} MB.")
        text = _sheet_as_text(path) if path.suffix.lower() == ".xlsx" else path.read_text("utf-8-sig")
        layouts = [_below_header(text, delimiter, key_columns) for delimiter in ",;\t|"]
    except UnicodeDecodeError as error:
        raise RadSegError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except (OSError, csv.Error, BadZipFile) as error:
        raise RadSegError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from error
    header, rows = max(layouts, key=lambda layout: len(layout[0]))
    if not header:
        raise RadSegError(f"{path} has no column named {' or '.join(key_columns)}.")
    repeated = [name for name in header if name and header.count(name) > 1]
    if repeated:
        raise RadSegError(f"{path} has two columns named '{repeated[0]}'.")
    for line, row in rows.items():
        if any(row[len(header) :]):
            raise RadSegError(
                f"{path}, line {line}, has more cells than the header. Put quotes around a value with a comma."
            )
    return {
        line: {n: c for n, c in zip(header, row, strict=False) if c and (n == "key" or c.casefold() not in _BLANKS)}
        for line, row in rows.items()
    }


def _sheet_as_text(path: Path) -> str:
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        csv.writer(text := io.StringIO()).writerows(book.worksheets[0].iter_rows(values_only=True))
    return text.getvalue()


def _below_header(text: str, delimiter: str, key_columns: Collection[str]) -> tuple[list[str], dict[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        header = [snake_case(cell) for cell in cells]
        key = next((name for name in key_columns if name in header), None)
        if key:
            rows = dict((reader.line_num, [cell.strip() for cell in row]) for row in reader)  # noqa: C402
            body = {line: row for line, row in rows.items() if any(row) and list(map(snake_case, row)) != header}
            while not header[-1]:
                header.pop()
            return ["key" if name == key else name for name in header], body
    return [], {}
