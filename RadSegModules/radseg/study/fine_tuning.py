"""A model that has also learnt from a results folder's accepted and corrected cases."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from radseg.core.exam import Exam
from radseg.core.findings import Findings
from radseg.errors import RadSegError
from radseg.export.tables import decision_of
from radseg.study.case_folder import CaseFolder, findings_of
from radseg.study.results_folder import ResultsFolder, with_sources
from radseg.study.review import is_endorsed
from radseg.training.evaluation import Trial, run_trial
from radseg.training.pack import Pack
from radseg.training.recipe import Recipe

_HELD_OUT, _FEWEST_SUBJECTS = 0.2, 3
_STEPS = 800
_SCORES = {"Dice": "dice/", "Landmark error": "distance/", "Share that is ok": "ok"}


def for_fine_tuning(recipe: Recipe) -> Recipe:
    """Short enough for a laptop, and gentle enough to keep what the model knows."""
    batch_size = max(2, recipe.batch_size // 8)
    return replace(recipe, steps=_STEPS, batch_size=batch_size, learning_rate=recipe.learning_rate / 4)


class ReviewedCases:
    """A fifth of the subjects is held out, the same ones each time."""

    def __init__(self, exam: Exam, results: ResultsFolder) -> None:
        results.check_measured()
        self._exam, self._results = exam, results
        subjects: dict[str, list[str]] = {}
        for stored in results.all_stored():
            findings = findings_of(stored)
            usable = findings and findings.exam is exam and decision_of(stored) != "rejected"
            if findings and usable and (is_endorsed(stored) or findings.corrected):
                subjects.setdefault(stored["subject"] or stored["case"], []).append(stored["case"])
        if len(subjects) < _FEWEST_SUBJECTS:
            raise RadSegError(
                f"{results.path} has accepted or corrected {exam.name} cases of {len(subjects)} subjects, "
                f"and fine-tuning needs {_FEWEST_SUBJECTS} or more. Review some first."
            )
        order = sorted(subjects, key=lambda subject: hashlib.sha256(subject.encode()).digest())
        count = max(1, round(_HELD_OUT * len(order)))
        self.held_out, self.to_learn = (
            [n for s in part for n in subjects[s]] for part in (order[:count], order[count:])
        )

    def pack(self, model: Path) -> Pack:
        lessons = self._exam.part("lessons")
        own = [example for findings in self._read(self.to_learn) for example in lessons.examples_of(findings, model)]
        if not own:
            raise RadSegError("None of the cases has enough marked to learn from.")
        return Pack(self._exam.name, [*own, *lessons.synthetic_examples()])

    def scores(self, model: Path) -> dict[str, float]:
        """Means over the held-out cases."""
        rows = [
            run_trial(self._exam, Trial(findings.case, findings.annotation), {"model": model})[1]
            for findings in self._read(self.held_out)
        ]
        return mean_scores(rows)

    def _read(self, names: Sequence[str]) -> Iterator[Findings]:
        sources = self._results.sources()
        for folder in (CaseFolder(self._results.path / name) for name in names):
            if findings := findings_of(folder.stored()):
                yield with_sources(findings, folder, sources)


def mean_scores(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    columns = {t: [v for row in rows for n, v in row.items() if n.startswith(start)] for t, start in _SCORES.items()}
    means = {title: float(np.nanmean(values)) for title, values in columns.items() if not np.isnan(values).all()}
    return means | {"Landmarks missed": float(np.isnan(columns["Landmark error"]).sum())}
