"""A results folder: a folder for each case, and the tables that cover them all."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from radseg.errors import RadSegError
from radseg.export.tables import MEASUREMENT_COLUMNS, measurement_rows, read_own_table, write_table
from radseg.study.case_folder import FINDINGS, CaseFolder
from radseg.study.planning import PlannedCase

_SOURCE_COLUMNS = ("case", "role", "path")


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._sources, self._measurements = path / "sources.csv", path / "measurements.csv"
        for table, columns in ((self._sources, _SOURCE_COLUMNS), (self._measurements, MEASUREMENT_COLUMNS[:4])):
            if table.exists() and not table.read_bytes().removeprefix(BOM_UTF8).startswith(",".join(columns).encode()):
                raise RadSegError(
                    f"{table} is not as RadSeg writes it, and would be lost. Move it, or use another folder."
                )

    def cases(self) -> list[CaseFolder]:
        return [CaseFolder(file.parent) for file in sorted(self.path.glob(f"[!.]*/{FINDINGS}"))]

    def sources(self) -> dict[str, dict[str, list[Path]]]:
        """The files of each case, by role."""
        sources: dict[str, dict[str, list[Path]]] = {}
        try:
            for row in read_own_table(self._sources) if self._sources.exists() else []:
                sources.setdefault(row["case"], {}).setdefault(row["role"], []).append(Path(row["path"]))
        except (KeyError, AttributeError) as error:
            raise RadSegError(f"{self._sources} is not as RadSeg wrote it. Restore it.") from error
        return sources

    def names_in_use(self) -> dict[str, str]:
        return {name: str(next(iter(files.values()))[0]) for name, files in self.sources().items()}

    def add_sources(self, cases: Iterable[PlannedCase]) -> None:
        new = {case.name: {role: one.paths for role, one in case.sources.items()} for case in cases}
        rows = (
            {"case": name, "role": role, "path": str(path)}
            for name, files in (self.sources() | new).items()
            for role, paths in files.items()
            for path in paths
        )
        write_table(self._sources, _SOURCE_COLUMNS, rows)

    def write_measurements(self) -> None:
        write_table(self._measurements, MEASUREMENT_COLUMNS, self._rows())

    def _rows(self) -> Iterator[dict[str, Any]]:
        for folder in self.cases():
            try:
                yield from measurement_rows(folder.stored() or {})
            except RadSegError as error:
                yield {"case": folder.path.name, "status": "refused", "reason": str(error)}
