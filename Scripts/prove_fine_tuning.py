#!/usr/bin/env python3
"""How much of what a shifted domain costs the nerve model is won back by fine-tuning on ten corrected cases.

The domain is simulated from the real test wrists: a coarse, grainy, washed-out scanner, whose users
outline the nerve with its sheath. The labels stand in for the corrections.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from scipy import ndimage

from radseg.cli.main import main as radseg
from radseg.core.annotation import Annotation, Mask, Sheet, View
from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.exams.median_nerve.anatomy import INLET, NERVE
from radseg.exams.median_nerve.exam import EXAM
from radseg.imaging.image import Image
from radseg.study.case_files import write_case
from radseg.study.case_folder import CaseFolder
from radseg.study.results_folder import ResultsFolder
from radseg.training.evaluation import Trial, run_trial
from radseg.training.index import read_index

CORRECTED = 10


def shifted(trial: Trial, random: np.random.Generator) -> Trial:
    image = trial.case.image
    mask = trial.truth[View(INLET)].masks[NERVE].on_grid(image.index_to_lps, image.pixels.shape[1:])[0]
    speckle = ndimage.gaussian_filter(random.normal(size=mask.shape), (2, 5))
    greys = ndimage.gaussian_filter(image.planes[0] / 255, (2, 4)) * np.exp(0.25 * speckle / speckle.std())
    coarse = Image.flat((255 * greys.clip(0, 1) ** 0.45).astype(np.uint8)[::2, ::2].copy())
    with_sheath = Mask((ndimage.distance_transform_edt(~mask) <= 4)[None, ::2, ::2], np.eye(4), placed_by="user")
    return Trial(Case(trial.case.name, {INLET: coarse}), Annotation({View(INLET): Sheet(masks={NERVE: with_sheath})}))


def mean_dice(trials: Sequence[Trial], model: Path | None = None) -> float:
    return float(np.mean([run_trial(EXAM, trial, {"model": model})[1][f"dice/{NERVE}"] for trial in trials]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, random = parser.parse_args().data, np.random.default_rng(0)
    patients = {entry["name"]: entry["patient"] for entry in read_index(data / "nerve/carpal_inlet")}
    wrists = sorted(EXAM.part("dataset").trials(data, "test")["wrists"], key=lambda one: patients[one.case.name])
    seen = {patients[one.case.name] for one in wrists[:CORRECTED]}
    others = [one for one in wrists if patients[one.case.name] not in seen]
    with tempfile.TemporaryDirectory() as folder:
        results, model = ResultsFolder(Path(folder, "results")), Path(folder, "tuned.safetensors")
        for trial in (shifted(one, random) for one in wrists[:CORRECTED]):
            case = replace(trial.case, hints={"subject": str(patients[trial.case.name])})
            Pillow.fromarray(case.image.planes[0]).save(path := Path(folder, f"{case.name}.png"))
            results.add_sources({case.name: {INLET: [path]}})
            corrected = Findings(EXAM, case, EXAM.detect(case), trial.truth)
            write_case(CaseFolder(results.path / case.name), corrected, {"pixels": case.fingerprints()})
        start = time.perf_counter()
        radseg(["train", EXAM.name, "--data", str(results.path), "--from", "bundled", "--out", str(model)])
        minutes, elsewhere = (time.perf_counter() - start) / 60, [shifted(one, random) for one in others]
        home, before, after = mean_dice(others), mean_dice(elsewhere), mean_dice(elsewhere, model)
    print(
        f"Dice on {len(others)} other wrists: {home:.3f} unshifted; shifted, {before:.3f} before and {after:.3f} after"
    )
    print(f"That closes {(after - before) / (home - before):.0%} of the gap, in {minutes:.1f} minutes.")


if __name__ == "__main__":
    main()
