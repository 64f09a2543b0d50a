"""The Cervical Spine X-ray Atlas (Ran et al. 2024) as a results folder of the shape exam.

Each film is a PNG with a LabelMe file of the same name, whose points are named like "C3 top left".
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from radseg.core.annotation import Annotation, Point, Sheet, View
from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.errors import RadSegError, explain
from radseg.exams.spine_shape.anatomy import FILM
from radseg.exams.spine_shape.exam import EXAM
from radseg.exams.spine_shape.sheets import complete_edit
from radseg.files import check_unused
from radseg.imaging.reading import reading
from radseg.imaging.sources import Source
from radseg.study.case_files import write_case
from radseg.study.case_folder import CaseFolder
from radseg.study.jobs import Outcome
from radseg.study.planning import PlannedCase, plan_cases
from radseg.study.results_folder import ResultsFolder
from radseg.study.review import review_of

_CORNER = re.compile(r"(C[2-7]) (top|bottom) (left|right)")


def import_csxa(folder: Path, results: ResultsFolder, table: Path | None) -> tuple[int, Iterator[Outcome]]:
    """The number of films, and each one's outcome as it is imported."""
    labels = {path.stem: path for path in folder.rglob("*.json")}
    films = [Source(path.stem, [path.resolve()]) for path in sorted(folder.rglob("*.png")) if path.stem in labels]
    if not films:
        raise RadSegError(f"{folder} holds no PNG film with a JSON file of the same name.")
    check_unused(results.path)
    cases = plan_cases(EXAM, films, {}, table, {})
    results.add_cases(cases)
    return len(cases), (_imported(case, labels[case.sources[FILM].name], results.path) for case in cases)


def _imported(planned: PlannedCase, labels: Path, out: Path) -> Outcome:
    try:
        case = Case(planned.name, {FILM: planned.sources[FILM].read()}, planned.hints)
        points = {name: Point(case.image.to_lps((*at, 0)), placed_by="user") for name, at in _corners(labels).items()}
        edits = Annotation({View(FILM): complete_edit(case.image, Sheet(), Sheet(points))})
        findings = Findings(EXAM, case, edits=edits)
        review = review_of(findings, "the CSXA data set")
        write_case(CaseFolder(out / case.name), findings, {"pixels": case.fingerprints(), "review": review})
    except Exception as error:
        return Outcome(planned.name, "refused", [explain(error)])
    return Outcome(case.name, findings.status, findings.notes)


def _corners(path: Path) -> dict[str, np.ndarray]:
    """The films face left, so of an endplate's two points the one further left is in front, whatever its name."""
    plates: dict[tuple[str, str], list[tuple[float, float]]] = {}
    with reading(path.name):
        for shape in json.loads(path.read_bytes())["shapes"]:
            if named := _CORNER.fullmatch(shape["label"].strip()):
                plates.setdefault((named[1], "superior" if named[2] == "top" else "inferior"), []).append(
                    shape["points"][0]
                )
        if not plates or any(len(points) != 2 for points in plates.values()):
            raise RadSegError("it does not have two points on each endplate")
    return {
        f"{level}_{side}_{plate}": np.array(at) - 0.5  # LabelMe counts from the first pixel's corner.
        for (level, plate), points in plates.items()
        for side, at in zip(("anterior", "posterior"), sorted(points), strict=True)
    }
