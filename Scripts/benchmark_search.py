#!/usr/bin/env python3
"""The shape search's precision on real vertebrae, and its speed in a large collection."""

import argparse
from pathlib import Path

import numpy as np

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.exams.lateral_film.films import read_films
from radseg.exams.spine_shape.dataset import trial_of
from radseg.exams.spine_shape.exam import EXAM
from radseg.exams.spine_shape.sheets import bodies_on
from radseg.retrieval.descriptors import WHOLE
from radseg.retrieval.shapes import normalised
from timing.search import TOP, report_search

Outlines = dict[tuple[str, str, str], np.ndarray]  # By source, film and level.


def real_outlines(data: Path) -> tuple[Outlines, Outlines, Outlines]:
    """The labelled ones; the model's on films that it did not train on; and its on mirrored, rescaled copies."""
    labelled: Outlines = {}
    found: Outlines = {}
    twins: Outlines = {}

    def keep(outlines: Outlines, source: str, case: Case, annotation: Annotation) -> None:
        bodies = bodies_on(case.image, annotation[View(case.role)])
        outlines.update({(source, case.name, level): body.outline for level, body in bodies.items()})

    for source in ("cephalograms", "cervical", "lumbar"):
        for split in ("train", "validation", "test"):
            for entry, film in (pair for pair in read_films(data, source, split) if pair[0]["labels"]):
                trial, twin = (
                    trial_of(entry["name"], film),
                    trial_of(entry["name"], film.mirrored().resized((0.8, 0.8))),
                )
                keep(labelled, source, trial.case, trial.truth)
                if split != "train":
                    keep(found, source, trial.case, EXAM.detect(trial.case))
                    keep(twins, source, twin.case, EXAM.detect(twin.case))
    return labelled, found, twins


def rankings(descriptor: str, queries: list[np.ndarray], others: list[np.ndarray]) -> np.ndarray:
    chosen = WHOLE[descriptor]
    own, theirs = (chosen.of(normalised(np.array(outlines))).astype(np.float32) for outlines in (queries, others))
    return np.array([chosen.distance(one, theirs).argsort() for one in own])


def precision(descriptor: str, outlines: list[np.ndarray], truths: list[np.ndarray]) -> float:
    ours, right = (rankings(name, o, o)[:, 1 : TOP + 1] for name, o in ((descriptor, outlines), ("procrustes", truths)))
    return float(np.mean([len(np.intersect1d(a, b)) for a, b in zip(ours, right, strict=True)]) / TOP)


def report_accuracy(data: Path, labelled: Outlines, found: Outlines, twins: Outlines) -> None:
    keys, every = [key for key in found if key in labelled], list(labelled.values())
    print(f"Precision at {TOP}: {len(labelled)} labelled outlines, and {len(keys)} automatic ones")
    for name in (name for name in WHOLE if name != "procrustes"):
        automatic = precision(name, [found[key] for key in keys], [labelled[key] for key in keys])
        print(f"  {name:10}{precision(name, every, every):7.1%}{automatic:7.1%}")
    names = [*found, *twins]
    nearest = rankings("points", list(found.values()), [*found.values(), *twins.values()])[:, 1:4]
    hits = [key in [names[n] for n in row] for key, row in zip(found, nearest, strict=True)]
    print(f"The twin is among the first 3: {np.mean(hits):.1%} of {len(hits)}")
    for source in ("cervical", "lumbar"):
        films = {entry["name"] for entry, _ in read_films(data, source, "test")}
        tested = [key for key in labelled if key[0] == source and key[1] in films]
        errors = {k: np.sqrt(np.mean(np.abs(found[k] - labelled[k]) ** 2)) if k in found else np.inf for k in tested}
        print(f"Root-mean-square outline error, {source}, in mm (a lumbar body is taken as 25 deep):")
        for film in sorted(films):
            print(f"  {film:14}", *(f"{error:5.2f}" for key, error in errors.items() if key[1] == film))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--shapes", type=int, default=100_000)
    call = parser.parse_args()
    labelled, found, twins = real_outlines(call.data)
    report_accuracy(call.data, labelled, found, twins)
    report_search(list(found.values()), call.shapes)


if __name__ == "__main__":
    main()
