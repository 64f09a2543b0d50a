#!/usr/bin/env python3
"""The papers' methods beside RadSeg's, in each paper's own measures.

MODELS holds the files that the commands in docs/methods.md train, named EXAM-ARCHITECTURE.safetensors.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from radseg.core.findings import Findings
from radseg.exams.catalogue import find_exam
from radseg.exams.temporal_bone.frames import CLASSES
from radseg.training.evaluation import Trial, run_trial
from radseg.training.scores import dice, distance

Pairs = Sequence[tuple[Findings, Findings]]  # What was found, and the labels.
_EAR_PARTS = tuple(name for name in CLASSES[1:-2] if name != "common_crus")


def mean_dice(pairs: Pairs, names: tuple[str, ...]) -> float:
    masks = ((found.annotation[truth.view()].masks, truth.annotation[truth.view()].masks) for found, truth in pairs)
    return float(
        np.mean([dice(own.get(n), one) for own, labels in masks for n, one in labels.items() if n.endswith(names)])
    )


def pixel_measures(pairs: Pairs) -> dict[str, float]:
    """Of all labelled structures together, averaged over the images."""
    rows = []
    for found, truth in pairs:
        image, labels = truth.case.image, truth.annotation[truth.view()].masks
        ours, right = (np.zeros(image.pixels.shape[1:], bool) for _ in range(2))
        for pixels, masks in ((ours, found.annotation[truth.view()].masks), (right, labels)):
            for name in labels.keys() & masks.keys():
                pixels |= masks[name].on_grid(image.index_to_lps, pixels.shape)
        shared, either = (ours & right).sum(), (ours | right).sum()
        rows.append(
            (
                shared / max(ours.sum(), 1),
                ours[right].mean(),
                1 - ours[~right].mean(),
                2 * shared / (shared + either),
                shared / either,
                (ours == right).mean(),
            )
        )
    return dict(zip(("precision", "recall", "specificity", "Dice", "IoU", "accuracy"), np.mean(rows, 0), strict=True))


def of_the_nerve(pairs: Pairs) -> dict[str, float]:
    areas = np.array([[one.measurements["CSA"].value or 0 for one in pair] for pair in pairs])
    return pixel_measures(pairs) | {"area bias": -np.diff(areas).mean(), "area r": stats.spearmanr(areas).statistic}


def of_the_film(pairs: Pairs) -> dict[str, float]:
    return pixel_measures(pairs) | {"C2-C5": mean_dice(pairs, ("C2", "C3", "C4", "C5"))}


def of_the_outlines(pairs: Pairs) -> dict[str, float]:
    errors = []
    for found, truth in pairs:
        ours, right = (one.annotation[truth.view()].contours for one in (found, truth))
        each = [
            ours[n].loops[0] - right[n].loops[0] if n in ours else np.full((64, 3), np.inf) for n in right if n != "C7"
        ]
        errors.append(np.sqrt(np.square(each).sum(-1).mean()))
    return {"under 3 mm": np.less(errors, 3).mean(), "median mm": np.median(errors)}


def of_the_pubis(pairs: Pairs) -> dict[str, float]:
    def error(name: str) -> float:
        both = ([one.annotation[truth.view()].points.get(name) for one in (found, truth)] for found, truth in pairs)
        images = (truth.case.image for _, truth in pairs)
        return float(
            np.nanmean([distance(own, right, on) for (own, right), on in zip(both, images, strict=True) if right])
        )

    return {name: error(name) for name in ("pubis_superior", "pubis_inferior", "promontory")} | {
        "Dice": mean_dice(pairs, ("pubic_bone",))
    }


def report(
    title: str, exam: str, runs: Iterator[tuple[Trial, Mapping[str, Any]]], scores: Callable[[Pairs], dict[str, float]]
) -> None:
    pairs, seconds = [], []
    for trial, hints in runs:
        if any(sheet.masks for sheet in trial.truth.sheets.values()):
            start = time.process_time()
            found = run_trial(find_exam(exam), trial, hints)[0]
            seconds.append(time.process_time() - start)
            pairs.append((found, Findings(found.exam, trial.case, trial.truth)))
    figures = ", ".join(f"{name} {value:.3f}" for name, value in scores(pairs).items())
    print(f"{title:32} n {len(pairs)}, {np.median(seconds):.2f} core seconds, {figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--only", nargs="+", metavar="EXAM")
    call = parser.parse_args()

    def runs(exam: str, group: str, **hints: Any) -> Iterator[tuple[Trial, Mapping[str, Any]]]:
        return ((trial, hints) for trial in find_exam(exam).part("dataset").trials(call.data, "test")[group])

    def wanted(exam: str) -> bool:
        return exam in (call.only or [exam])

    for exam, group, scores in (
        ("median-nerve", "wrists", of_the_nerve),
        ("xray-taod", "cephalograms", of_the_film),
        ("temporal-bone", "simulated", lambda pairs: {"Dice": mean_dice(pairs, _EAR_PARTS)}),
    ):
        for model in [None, *sorted(call.models.glob(f"{exam}-*.safetensors"))] * wanted(exam):
            report(model.stem if model else f"{exam}, bundled", exam, runs(exam, group, model=model), scores)
    for method in ["network", "shape-model"] * wanted("spine-shape"):
        report(f"spine-shape, {method}", "spine-shape", runs("spine-shape", "cervical", method=method), of_the_outlines)
    for method in ["network", "texture"] * wanted("pelvic-mri"):
        models = [call.models / f"pelvic-mri-{method}-{fold}.safetensors" for fold in range(3)]
        folds = (runs("pelvic-mri", f"clicked-{n}", method=method, model=model) for n, model in enumerate(models))
        report(f"pelvic-mri, {method}", "pelvic-mri", chain(*folds), of_the_pubis)


if __name__ == "__main__":
    main()
