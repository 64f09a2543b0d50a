"""The one evaluation: the product's own detect and measure, against labelled cases."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from radseg.core.annotation import Annotation
from radseg.core.case import Case
from radseg.core.exam import Exam
from radseg.core.findings import Findings
from radseg.errors import RadSegError
from radseg.training.scores import dice, distance

_STATISTICS: dict[str, Callable[[np.ndarray], Any]] = {
    "mean": np.mean,
    "min": np.min,
    "median": np.median,
    "90 %": lambda values: np.percentile(values, 90),
    "max": np.max,
}


@dataclass(frozen=True, eq=False)
class Trial:
    """A case and its labels. With no labels, the right result is anything but `ok`."""

    case: Case
    truth: Annotation = field(default_factory=Annotation)
    before: "Trial | None" = None  # The same case before something in it was moved.


def run_trial(exam: Exam, trial: Trial, hints: Mapping[str, Any]) -> tuple[Findings, dict[str, float]]:
    """`change/` scores say how well a value follows a move, whatever the label's own error."""
    known = tuple(hints.items())
    before = _signed_errors(*_found_and_true(exam, trial.before, known)) if trial.before else {}
    found, truth = _found_and_true(exam, trial, known)
    changes = {
        f"change/{n}": abs(error - before[n]) for n, error in _signed_errors(found, truth).items() if n in before
    }
    return found, {"ok": float(found.status == "ok"), **_scores(found, truth), **changes}


@lru_cache(maxsize=3)
def _found_and_true(exam: Exam, trial: Trial, hints: tuple[tuple[str, Any], ...]) -> tuple[Findings, Findings]:
    case = replace(trial.case, hints={**trial.case.hints, **dict(hints)})
    try:
        detected = exam.detect(case)
    except RadSegError as refusal:
        detected = Annotation(concerns=(str(refusal),))
    return Findings(exam, case, detected), Findings(exam, case, trial.truth)


def _signed_errors(found: Findings, truth: Findings) -> dict[str, float]:
    values = {name: one.value for name, one in found.measurements.items() if one.value is not None}
    return {n: values.get(n, np.nan) - one.value for n, one in truth.measurements.items() if one.value is not None}


def summary(rows: Iterable[Mapping[str, float]]) -> dict[str, dict[str, float]]:
    """Each score's statistics. NaN stands for what was labelled and not found."""
    columns: dict[str, list[float]] = {}
    for row in rows:
        for name, value in row.items():
            columns.setdefault(name, []).append(value)
    result = {}
    for name, column in columns.items():
        values = np.array(column)[~np.isnan(column)]
        result[name] = {"n": len(column), "missed": len(column) - len(values)} | {
            statistic: float(of(values)) if len(values) else np.nan for statistic, of in _STATISTICS.items()
        }
    return result


def _scores(found: Findings, truth: Findings) -> dict[str, float]:
    scores: dict[str, float] = {}
    view = truth.view()
    sheet, labels = found.annotation[view], truth.annotation[view]
    for name, mask in labels.masks.items():
        scores[f"dice/{name}"] = dice(sheet.masks.get(name), mask)
    for name, point in labels.points.items():
        scores[f"distance/{name}"] = distance(sheet.points.get(name), point, truth.case.image)
    for name, error in _signed_errors(found, truth).items():
        expected, measured = truth.measurements[name], found.measurements.get(name)
        scores[f"error/{name}"] = abs(error)
        if expected.range and measured:
            scores[f"outside/{name}"] = float(measured.range == "outside")
            scores[f"falsely-within/{name}"] = float((expected.range, measured.range) == ("outside", "within"))
        if expected.unit in ("mm2", "mm3") and expected.value:
            scores[f"percent/{name}"] = 100 * abs(error) / expected.value
    return scores
