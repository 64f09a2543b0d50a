"""Two readings of a study, paired case by case."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from radseg.core.findings import Findings
from radseg.errors import RadSegError
from radseg.export.tables import decision_of
from radseg.imaging.sources import Source
from radseg.study.agreement import statistics
from radseg.study.agreement.overlap import marks_apart
from radseg.study.agreement.readings import read_readings
from radseg.study.agreement.statistics import Estimate
from radseg.study.case_folder import findings_of
from radseg.study.results_folder import ResultsFolder


@dataclass
class Comparison:
    """By case: each measurement's (first, reference) `values`, and each mark's `scores`. NaN is a miss."""

    units: dict[str, str] = field(default_factory=dict)
    values: dict[str, dict[str, tuple[float, float]]] = field(default_factory=lambda: defaultdict(dict))
    scores: dict[tuple[str, str], dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    left_out: dict[str, str] = field(default_factory=dict)
    cases: int = 0

    def add_values(self, stored: Mapping[str, Any], reference: Mapping[str, float]) -> None:
        self.cases += 1
        own = _values(stored)
        for name, value in reference.items():
            self.values[name][stored["case"]] = (own.get(name, np.nan), value)

    def pairs(self, measurement: str) -> np.ndarray:
        pairs = np.array(list(self.values[measurement].values()))
        return pairs[~np.isnan(pairs[:, 0])]

    def agreement(self, measurement: str) -> dict[str, Estimate]:
        pairs = self.pairs(measurement)
        differences = pairs[:, 0] - pairs[:, 1]
        lower, upper = statistics.limits_of_agreement(differences)
        return {
            "Bias": statistics.mean(differences),
            "Lower limit": lower,
            "Upper limit": upper,
            "ICC": statistics.icc(pairs),
            "Spearman": statistics.spearman(pairs),
        }

    def found(self, mark: str, score: str) -> np.ndarray:
        scores = np.array(list(self.scores.get((mark, score), {}).values()))
        return scores[~np.isnan(scores)]

    def rows(self) -> Iterator[dict[str, Any]]:
        """Every statistic, with the number of cases that it is of and of those that the first reading missed."""

        def row(name: str, statistic: str, estimate: Estimate, count: int, total: int) -> dict[str, Any]:
            numbers = {
                key: None if np.isnan(value) else round(float(value), 5) for key, value in estimate._asdict().items()
            }
            return {"name": name, "statistic": statistic, **numbers, "n": count, "missed": total - count}

        for name, by_case in self.values.items():
            for statistic, estimate in self.agreement(name).items():
                yield row(name, statistic, estimate, len(self.pairs(name)), len(by_case))
        for (name, score), scores in self.scores.items():
            yield row(name, score, statistics.mean(found := self.found(name, score)), len(found), len(scores))


def compare(first: ResultsFolder, reference: Path) -> Comparison:
    """`reference` is a results folder, or a table of manual readings."""
    first.check_measured()
    comparison = _with_folder(first, ResultsFolder(reference)) if reference.is_dir() else _with_table(first, reference)
    if not comparison.cases:
        raise RadSegError(f"{first.path} and {reference} have no case in common.")
    return comparison


def _with_folder(first: ResultsFolder, reference: ResultsFolder) -> Comparison:
    reference.check_measured()
    comparison, names = Comparison(), first.case_names()
    comparison.left_out = dict.fromkeys(sorted(names ^ reference.case_names()), "in one folder only")
    for theirs in (stored for stored in reference.all_stored() if stored["case"] in names):
        ours, truth = first.stored_of(name := theirs["case"]), findings_of(theirs)
        if truth is None or decision_of(theirs) == "rejected":
            comparison.left_out[name] = "refused or rejected in the reference"
        elif "state" in ours and any(ours[key] != theirs[key] for key in ("exam", "pixels", "role")):
            comparison.left_out[name] = "another image or exam under the same name"
        else:
            comparison.units |= _units(theirs)
            comparison.add_values(ours, _values(theirs))
            found = findings_of(ours) if decision_of(ours) != "rejected" else None
            for mark, score, value in marks_apart(found or Findings(truth.exam, truth.case), truth):
                comparison.scores[mark, score][name] = value
    return comparison


def _with_table(first: ResultsFolder, table: Path) -> Comparison:
    comparison, sources = Comparison(), first.sources()
    for stored in first.all_stored():
        comparison.units |= _units(stored)
    cases = [Source(n, next(iter(sources.get(n, {}).values()), [Path(n)])) for n in sorted(first.case_names())]
    for name, readings in read_readings(table, cases, comparison.units).items():
        if readings:
            comparison.add_values(first.stored_of(name), readings)
        else:
            comparison.left_out[name] = "without a manual reading"
    return comparison


def _values(stored: Mapping[str, Any]) -> dict[str, float]:
    measurements = {} if decision_of(stored) == "rejected" else stored["measurements"]
    return {name: found["value"] for name, found in measurements.items() if found["value"] is not None}


def _units(stored: Mapping[str, Any]) -> dict[str, str]:
    return {name: found["unit"] for name, found in stored["measurements"].items()}
