"""`radseg run`, `radseg measure` and `radseg import`."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from radseg.core.exam import Exam
from radseg.errors import RadSegError
from radseg.exams.catalogue import find_exam
from radseg.imaging.sources import only_source
from radseg.inference.model_files import check_model
from radseg.study.batch import Batch
from radseg.study.case_folder import FINDINGS, CaseFolder
from radseg.study.jobs import Outcome
from radseg.study.one_case import measure_case
from radseg.study.planning import plan_cases
from radseg.study.results_folder import ResultsFolder
from radseg.study.survey import survey_for


def run(call: Namespace) -> int:
    exam, results = find_exam(call.exam), ResultsFolder(call.out.resolve())
    for path in (*call.inputs, *(Path(file) for _, file in call.others)):
        if not path.exists():
            raise RadSegError(f"{path} does not exist.")
    others = {role: only_source(Path(file)) for role, file in call.others}
    survey = survey_for(exam, call.inputs, others.values())
    for path, reason in survey.skipped.items():
        print(f"Skipped {path}: {reason}", file=sys.stderr)
    sources = survey.sources
    if others and len(sources) > 1:
        raise RadSegError("--with adds an image to one case. For several cases, give roles in --cases.")
    cases = plan_cases(exam, sources, _known(exam, call) | others, call.cases, results.names_in_use())
    results.add_cases(cases)
    batch = Batch(exam.name, results.path, call.scene)
    outcomes = batch.on_cluster(cases, call.scheduler) if call.scheduler else batch.locally(cases, call.jobs)
    return _report(outcomes, len(cases), results)


def measure(call: Namespace) -> int:
    folder = call.folder.resolve()
    one_case = (folder / FINDINGS).exists()
    results = ResultsFolder(folder.parent if one_case else folder)
    cases, sources = [CaseFolder(folder)] if one_case else results.cases(), results.sources()
    if not cases:
        raise RadSegError(f"{call.folder} holds no results of `radseg run`.")
    outcomes = (measure_case(case, sources.get(case.path.name, {})) for case in cases)
    return _report(outcomes, len(cases), results)


def import_set(call: Namespace) -> int:
    from radseg.study.csxa import import_csxa

    results = ResultsFolder(call.out.resolve())
    count, outcomes = import_csxa(call.folder, results, call.cases)
    return _report(outcomes, count, results)


def _known(exam: Exam, call: Namespace) -> dict[str, Any]:
    """What the call says of every case. A wrong model or device is a wrong call, not a refusal."""
    known = {name: getattr(call, name) for name in ("mm_per_pixel", "age", "method", "model", "device")}
    known = {name: value for name, value in known.items() if value is not None} | dict(call.options)
    for role, _ in call.others:
        if role not in exam.roles:
            raise RadSegError(f"'{role}' is not a role. Use {', '.join(exam.roles)}.")
    hints = exam.split(None, known)[1]
    if call.model:
        known["model"] = call.model.resolve()  # A cluster's workers start elsewhere.
        check_model(exam.model_name(hints), hints)
    if call.device not in ("auto", "cpu") and not call.scheduler:
        from radseg.inference.device import choose_device

        choose_device(call.device)
    return known


def _report(outcomes: Iterable[Outcome], count: int, results: ResultsFolder) -> int:
    statuses: Counter[str] = Counter()
    try:
        for outcome in tqdm(outcomes, total=count, unit="case", disable=None):
            statuses[outcome.status] += 1
            if outcome.status != "ok":
                tqdm.write(f"{outcome.case}: {outcome.status}. {outcome.notes[0]}", sys.stderr)
    finally:
        results.write_measurements()
    tally = ", ".join(f"{number} {status}" for status, number in statuses.items())
    print(f"{tally}. The numbers are in {results.path / 'measurements.csv'}")
    return 1 if statuses["refused"] else 0
