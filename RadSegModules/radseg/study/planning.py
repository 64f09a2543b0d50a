"""From the inputs of a run to its cases: their names, their images and what is known of each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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


def plan_cases(
    exam: Exam, sources: Sequence[Source], known: Mapping[str, Any], table: Path | None, names_in_use: Mapping[str, str]
) -> list[PlannedCase]:
    """`known` holds what applies to every case. `names_in_use` gives earlier cases' main files."""
    own = rows_by_source(table, sources, partial(_hints_of_row, exam)) if table else {}
    cases = [
        PlannedCase(name, *exam.split(source, {**known, **own.get(source.paths[0], {})}))
        for name, source in zip(unique_names(sources, names_in_use), sources, strict=True)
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
        sources: dict[str, Source] = {}
        hints: dict[str, Any] = {}
        members.sort(
            key=lambda member: (
                not member[0].startswith("evacuation") if member[0].startswith(("strain", "evacuation")) else 2
            )
        )
        for tag, case in members:
            role = next((one for one in exam.roles if one.startswith(tag) and one not in sources), "")
            if role:
                sources[role] = next(iter(joined.pop(case.name).sources.values()))
                hints |= exam.about_image(role, **case.hints)
        main = members[0][1]
        joined[main.name] = PlannedCase(main.name, sources, {**main.hints, **hints})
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
        for other in (case for case in group if mains and case not in mains):
            (role, source), *_ = other.sources.items()
            of_image = exam.about_image(role, **other.hints)
            for main in (joined[case.name] for case in mains):
                if role in main.sources:
                    raise RadSegError(f"Subject {main.hints['subject']} has two {role} images of one side.")
                joined[main.name] = replace(
                    main, sources={**main.sources, role: source}, hints={**main.hints, **of_image}
                )
            del joined[other.name]
    return list(joined.values())
