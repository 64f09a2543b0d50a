"""`radseg run` and `radseg measure`."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from radseg.core.exam import Exam
from radseg.errors import RadSegError
from radseg.exams.catalogue import find_exam
from radseg.imaging.sources import Source, find_sources, only_source
from radseg.study.batch import run_cases
from radseg.study.case_folder import FINDINGS, CaseFolder
from radseg.study.one_case import Outcome, measure_case
from radseg.study.planning import plan_cases
from radseg.study.results_folder import ResultsFolder


def run(call: Namespace) -> int:
    exam, results = find_exam(call.exam), ResultsFolder(call.out.resolve())
    for path in (*call.inputs, *(Path(file) for _, file in call.others)):
        if not path.exists():
            raise RadSegError(f"{path} does not exist.")
    others = {role: only_source(Path(file)) for role, file in call.others}
    sources = _sources(exam, call.inputs, others.values())
    if others and len(sources) > 1:
        raise RadSegError("--with adds an image to one case. For several cases, give roles in --cases.")
    cases = plan_cases(exam, sources, _known(exam, call) | others, call.cases, results.names_in_use())
    results.add_sources(cases)
    outcomes = run_cases(exam.name, cases, results.path, jobs=call.jobs, with_scene=call.scene)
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


def _sources(exam: Exam, inputs: list[Path], others: Collection[Source]) -> list[Source]:
    """Earlier results among the inputs are not inputs. Nor are an export's other series, beside one that suits."""
    survey = find_sources(inputs, leave_out=lambda path: (path.parent / FINDINGS).exists())
    sources, named = [source for source in survey.sources if source not in others], {path.resolve() for path in inputs}
    unsuited = [
        one for one in sources if (one.localiser or not exam.suits(one.modality)) and not named & set(one.paths)
    ]
    if len(unsuited) < len(sources):
        survey.skipped |= {
            one.paths[0]: f"It is {'a localiser' if one.localiser else one.modality}." for one in unsuited
        }
        sources = [source for source in sources if source.paths[0] not in survey.skipped]
    for path, reason in survey.skipped.items():
        print(f"Skipped {path}: {reason}", file=sys.stderr)
    if not sources:
        raise RadSegError(f"No image was found in {', '.join(map(str, inputs))}.")
    return sources


def _known(exam: Exam, call: Namespace) -> dict[str, Any]:
    """What the call says of every case. A wrong model or device is a wrong call, not a refusal."""
    known = {name: getattr(call, name) for name in ("mm_per_pixel", "age", "method", "model", "device")}
    known = {name: value for name, value in known.items() if value is not None} | dict(call.options)
    for role, _ in call.others:
        if role not in exam.roles:
            raise RadSegError(f"'{role}' is not a role. Use {', '.join(exam.roles)}.")
    hints = exam.split(None, known)[1]
    if call.model or call.device not in ("auto", "cpu"):
        from radseg.inference.model import load_model

        load_model(exam.model or exam.name, hints)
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
