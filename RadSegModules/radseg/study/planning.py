"""From the inputs of a run to its cases: their names, their images and what is known of each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from radseg.core.exam import Exam
from radseg.core.options import read_options
from radseg.errors import RadSegError
from radseg.imaging.sources import Source
from radseg.study.case_table import folded, rows_by_source

_NOT_FROM_A_TABLE = ("model", "device")


@dataclass(frozen=True)
class PlannedCase:
    name: str
    sources: Mapping[str, Source]  # By role; the first is the main image.
    hints: Mapping[str, Any]
    from_table: Mapping[str, Any] = field(default_factory=dict)  # Those of the hints that its own row gave.


def plan_cases(
    exam: Exam, sources: Sequence[Source], known: Mapping[str, Any], table: Path | None, names_in_use: Mapping[str, str]
) -> list[PlannedCase]:
    """`known` holds what applies to every case. `names_in_use` gives earlier cases' main files."""
    own = rows_by_source(table, sources, partial(_hints_of_row, exam)) if table else {}
    rows = [own.get(source.paths[0], {}) for source in sources]
    cases = [
        PlannedCase(name, *exam.split(source, {**known, **row}), row)
        for name, source, row in zip(unique_names(sources, names_in_use), sources, rows, strict=True)
    ]
    return (_joined_by_study if exam.whole_study else _joined_by_subject)(exam, cases)


def folder_name(name: str) -> str:
    """A name that stays inside the results folder, and that every file system takes."""
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ") or "case"


def unique_names(sources: Sequence[Source], names_in_use: Mapping[str, str]) -> list[str]:
    """A file keeps the name that it got in an earlier run. Names differ in more than letter case."""
    earlier = {path: name for name, path in names_in_use.items()}
    taken = {folded(name) for name in (*names_in_use, "measurements.csv", "sources.csv")}
    names = []
    for source in sources:
        name = earlier.get(str(source.paths[0]))
        # A DICOM key stays the same wherever the files are moved, and differs for other files.
        if source.is_dicom:
            name = source.name
        if name is None:
            wanted = folder_name(source.name)
            candidates = (wanted if n == 1 else f"{wanted}-{n}" for n in count(1))
            name = next(one for one in candidates if folded(one) not in taken)
        taken.add(folded(name))
        names.append(name)
    return names


def _hints_of_row(exam: Exam, row: dict[str, str]) -> dict[str, Any]:
    row = {"role" if name == "site" else name: cell for name, cell in row.items()}
    options = {option.name for option in exam.options if option.name not in _NOT_FROM_A_TABLE}
    for name in row.keys() - options:
        for meant in get_close_matches(name, options, 1, 0.85):
            raise RadSegError(f"the column '{name}' is not known. Is it '{meant}'?")
    return read_options(exam.options, {name: row[name] for name in row.keys() & options})


def _joined_by_study(exam: Exam, cases: list[PlannedCase]) -> list[PlannedCase]:
    """The tagged sagittal series of one DICOM study, or one subject's tagged files, are one case.

    Its main image is the most forceful. A series that finds no free role stays a case of its own.
    """
    studies: dict[str, list[tuple[str, PlannedCase]]] = {}
    for case in cases:
        (role, source), *others = case.sources.items()
        tag = role if role != exam.roles[0] else source.manoeuvre if source.sagittal else None
        study = source.study or case.hints.get("subject")
        if tag and study and not others:
            studies.setdefault(study, []).append((tag, case))
    joined = {case.name: case for case in cases}
    for members in studies.values():
        by_role: dict[str, PlannedCase] = {}
        members.sort(
            key=lambda member: (
                not member[0].startswith("evacuation") if member[0].startswith(("strain", "evacuation")) else 2
            )
        )
        for tag, case in members:
            role = next((one for one in exam.roles if one.startswith(tag) and one not in by_role), "")
            if role:
                by_role[role] = joined.pop(case.name)
        joined[members[0][1].name] = _as_one(exam, by_role)
    return list(joined.values())


def _joined_by_subject(exam: Exam, cases: list[PlannedCase]) -> list[PlannedCase]:
    """An image of a further role joins the main images of the same subject and side."""
    groups: dict[tuple[str, Any], list[PlannedCase]] = {}
    for case in cases:
        if "subject" in case.hints:
            groups.setdefault((folded(case.hints["subject"]), case.hints.get("side")), []).append(case)
    joined = {case.name: case for case in cases}
    for group in groups.values():
        mains = [case for case in group if next(iter(case.sources)) == exam.roles[0]]
        others: dict[str, PlannedCase] = {}
        for other in (case for case in group if mains and case not in mains):
            role = next(iter(other.sources))
            if others.setdefault(role, joined.pop(other.name)) is not other:
                raise RadSegError(f"Subject {other.hints['subject']} has two {role} images of one side.")
        for main in mains if others else ():
            joined[main.name] = _as_one(exam, {exam.roles[0]: main, **others})
    return list(joined.values())


def _as_one(exam: Exam, by_role: Mapping[str, PlannedCase]) -> PlannedCase:
    """Named after the first. A scale stays with its own image; what a row says of the patient holds for all."""
    main = next(iter(by_role.values()))
    hints = {name: value for name, value in main.hints.items() if name != "mm_per_pixel"}
    shared: dict[str, Any] = {}
    for role, case in by_role.items():
        hints |= exam.about_image(
            role, **({"mm_per_pixel": case.hints.get("mm_per_pixel")} if case is main else case.hints)
        )
        for name, value in case.from_table.items():
            of_the_case = name not in ("role", "subject") and not exam.about_image(role, **{name: value})
            if of_the_case and shared.setdefault(name, value) != value:
                raise RadSegError(f"'{main.name}' and '{case.name}' are one case, but their rows differ in {name}.")
    sources = {role: next(iter(case.sources.values())) for role, case in by_role.items()}
    return PlannedCase(main.name, sources, read_options(exam.options, hints | shared))
