"""A results folder: a folder for each case, and the tables that cover them all."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from radseg.core.findings import Findings
from radseg.errors import RadSegError
from radseg.export.tables import MEASUREMENT_COLUMNS, measurement_rows, read_own_table, replace_rows, write_table
from radseg.files import digest
from radseg.imaging.reading import read_image
from radseg.study.case_folder import FINDINGS, CaseFolder
from radseg.study.planning import PlannedCase

_SOURCE_COLUMNS = ("case", "role", "path")


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._sources, self._measurements = path / "sources.csv", path / "measurements.csv"
        self._written: str | None = None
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

    def add_cases(self, cases: Iterable[PlannedCase]) -> None:
        self.add_sources({case.name: {role: one.paths for role, one in case.sources.items()} for case in cases})

    def add_sources(self, new: dict[str, dict[str, list[Path]]]) -> None:
        rows = (
            {"case": name, "role": role, "path": str(path)}
            for name, files in (self.sources() | new).items()
            for role, paths in files.items()
            for path in paths
        )
        write_table(self._sources, _SOURCE_COLUMNS, rows)

    def case_names(self) -> set[str]:
        return {*self.sources(), *(folder.path.name for folder in self.cases())}

    def stored_of(self, name: str) -> dict[str, Any]:
        """A case's findings.json. One that has none, or a damaged one, reads as refused."""
        try:
            stored, reason = CaseFolder(self.path / name).stored(), "It has no result yet. Run it."
        except RadSegError as error:
            stored, reason = None, str(error)
        return {**(stored or {"status": "refused", "notes": [reason], "measurements": {}}), "case": name}

    def all_stored(self) -> Iterator[dict[str, Any]]:
        return map(self.stored_of, sorted(self.case_names()))

    def measurement_rows(self) -> Iterator[dict[str, Any]]:
        return (row for stored in self.all_stored() for row in measurement_rows(stored))

    def write_measurements(self, changed: str | None = None) -> None:
        """If only one case has `changed` since this last wrote the table, the others are not read again."""
        if changed and self._measurements.exists() and digest(self._measurements) == self._written:
            replace_rows(self._measurements, MEASUREMENT_COLUMNS, changed, measurement_rows(self.stored_of(changed)))
        else:
            write_table(self._measurements, MEASUREMENT_COLUMNS, self.measurement_rows())
        self._written = digest(self._measurements)

    def check_measured(self) -> None:
        """What reads findings.json alone would miss edits to the other files."""
        if not self.cases():
            raise RadSegError(f"{self.path} holds no results of `radseg run`.")
        for stored in self.all_stored():
            if "files" in stored and not CaseFolder(self.path / stored["case"]).is_as_written(stored):
                raise RadSegError(f"The files of {stored['case']} were changed. Call `radseg measure` first.")


def source_pixels(sources: Mapping[str, list[Path]], fingerprints: Mapping[str, str]) -> dict[str, np.ndarray]:
    """Of the roles whose files are still there, unchanged."""
    pixels = {}
    for role, paths in sources.items():
        with suppress(RadSegError):
            source = read_image(paths)
            if source.fingerprint() == fingerprints.get(role):
                pixels[role] = source.pixels
    return pixels


def with_sources(findings: Findings, folder: CaseFolder, sources: Mapping[str, Mapping[str, list[Path]]]) -> Findings:
    pixels = source_pixels(sources.get(folder.path.name, {}), (folder.stored() or {})["pixels"])
    if pixels.keys() != findings.case.given.keys():
        raise RadSegError(f"The image of {folder.path.name} has moved or changed, or is not listed in sources.csv.")
    return findings.with_pixels(pixels)
