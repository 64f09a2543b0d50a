"""A typed table whose rows are about cases."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from radseg.errors import RadSegError
from radseg.imaging.sources import Source, without_extensions
from radseg.study.typed_table import read_typed_table

_KEY_COLUMNS = ("case", "file", "filename", "file_name", "image", "path")
_SYNONYMS = {"gender": "sex", "age_years": "age", "age_y": "age", "mm_pixel": "mm_per_pixel", "mm_px": "mm_per_pixel"}


def rows_of_sources(table: Path, sources: Sequence[Source]) -> list[tuple[int, Source, dict[str, str]]]:
    """Each line that names one of the sources, with its other cells. A table may list more cases than these."""
    spellings: dict[str, list[Source]] = {}
    for source in sources:
        for spelling in _spellings(source):
            spellings.setdefault(spelling, []).append(source)
    rows = []
    for line, typed in read_typed_table(table, _KEY_COLUMNS).items():
        row = {_SYNONYMS.get(name, name): cell for name, cell in typed.items() if name}
        key = row.pop("key", "")
        matches = spellings.get(folded(key.replace("\\", "/")), [])
        with naming_the_line(table, line):
            if len(matches) > 1:
                raise RadSegError(f"'{key}' fits {len(matches)} inputs. Give its folder and extension too.")
        rows += [(line, source, row) for source in matches]
    if sources and not rows:
        raise RadSegError(f"{table} lists none of the inputs, such as '{sources[0].paths[0].name}'.")
    return rows


def rows_by_source(
    table: Path, sources: Sequence[Source], read_row: Callable[[dict[str, str]], dict[str, Any]]
) -> dict[Path, dict[str, Any]]:
    """What a table with one row for each case says of each source, by the source's first file."""
    rows: dict[Path, dict[str, Any]] = {}
    for line, source, row in rows_of_sources(table, sources):
        with naming_the_line(table, line):
            if rows.setdefault(source.paths[0], read_row(row)) != read_row(row):
                raise RadSegError(f"'{source.name}' is listed twice, with different values.")
    return rows


@contextmanager
def naming_the_line(table: Path, line: int) -> Iterator[None]:
    try:
        yield
    except RadSegError as error:
        raise RadSegError(f"{table}, line {line}: {error}") from error


def _spellings(source: Source) -> set[str]:
    """A case's name, or the end of its path, with or without the extension."""
    path = source.paths[0].parent if len(source.paths) > 1 else source.paths[0]
    ends = [Path(*path.parts[start:]).as_posix() for start in range(len(path.parts))]
    return {folded(one) for one in (source.name, *ends, *map(without_extensions, ends))}


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
