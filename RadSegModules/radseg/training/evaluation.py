"""The one evaluation: the product's own detect and measure, against labelled cases."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from radseg.core.annotation import Annotation
from radseg.core.case import Case
from radseg.core.exam import Exam
from radseg.core.findings import Findings
from radseg.errors import RadSegError
from radseg.training.scores import dice

_STATISTICS: dict[str, Callable[[np.ndarray], Any]] = {
    "mean": np.mean,
    "min": np.min,
    "median": np.median,
    "90 %": lambda values: np.percentile(values, 90),
    "max": np.max,
}


@dataclass(frozen=True)
class Trial:
    """A case and its labels. With no labels, the right result is anything but `ok`."""

    case: Case
    truth: Annotation = field(default_factory=Annotation)


def run_trial(exam: Exam, trial: Trial, hints: Mapping[str, Any]) -> tuple[Findings, dict[str, float]]:
    case = replace(trial.case, hints={**trial.case.hints, **hints})
    try:
        detected = exam.detect(case)
    except RadSegError as refusal:
        detected = Annotation(concerns=(str(refusal),))
    found = Findings(exam, case, detected)
    return found, {"ok": float(found.status == "ok"), **_scores(found, Findings(exam, case, trial.truth))}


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
        own = sheet.points.get(name)
        scores[f"distance/{name}"] = float(np.linalg.norm(own.lps - point.lps)) if own else np.nan
    for name, expected in truth.measurements.items():
        if expected.value is not None:
            measured = found.measurements.get(name)
            value = measured.value if measured else None
            error = np.nan if value is None else abs(value - expected.value)
            scores[f"error/{name}"] = error
            if expected.range and measured:
                scores[f"outside/{name}"] = float(measured.range == "outside")
                scores[f"falsely-within/{name}"] = float((expected.range, measured.range) == ("outside", "within"))
            if expected.unit in ("mm2", "mm3"):
                scores[f"percent/{name}"] = 100 * error / expected.value
    return scores
