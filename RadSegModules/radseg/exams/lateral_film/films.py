"""The labelled films, and the examples that the network is trained on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from radseg.exams.lateral_film.projection import NeckCT
from radseg.exams.lateral_film.protocol import bodies_of
from radseg.exams.lateral_film.synthesis import synthetic_film
from radseg.imaging.labelled import Labelled, Labels
from radseg.imaging.reading import read_image
from radseg.training.index import read_index
from radseg.training.pack import Example

TRAINING_CT, TEST_CT = "xray/neck_ct/siemens_weasis.nrrd", "xray/neck_ct/visible_female.nrrd"
PACKED_MM = 0.33
_LUMBAR_WIDTH = 0.8  # The source's figures are stretched to a square.
LUMBAR_DEPTH_MM = 25.0  # Lumbar films have no scale. This one shows a body half again a neck's size.


def read_films(data: Path, source: str, split: str) -> Iterator[tuple[dict[str, Any], Labelled]]:
    """Each film's entry, and the film with the source's own experts' points in place of the model's."""
    for entry in read_index(data / "xray" / source):
        if entry["split"] != split:
            continue
        labels = Labels.read(entry["labels"]) if entry["labels"] else Labels()
        experts = {name: np.array(at) for name, at in entry.get("expert_points", {}).items()}
        labels.points.update({n: at for n, at in experts.items() if "_anterior_" in n})
        labels.points.update({"hard_palate": experts["PNS"]} if "PNS" in experts else {})
        scale = entry.get("mm_per_pixel") or entry.get("assumed_mm_per_pixel") or 1.0
        film = Labelled(read_image([entry["image"]]).planes[0], scale, labels)
        if source == "lumbar":
            film = film.resized((_LUMBAR_WIDTH, 1))
            depths = [np.linalg.norm(body[3] - body[7]) for body in bodies_of(film.labels).values()]
            film = Labelled(film.picture, float(LUMBAR_DEPTH_MM / np.mean(depths)), film.labels)
        yield entry, film


def examples(data: Path, teacher: Path | None = None) -> Iterator[Example]:
    """With a `teacher`, it labels the cephalograms that have only the experts' points."""
    random = np.random.default_rng(0)
    for entry, film in read_films(data, "cephalograms", "train"):
        if entry["labels"]:
            yield _example(film.mirrored(), "labelled")
        elif teacher:
            from radseg.exams.lateral_film.self_labelling import self_labelled

            yield from (_example(one.mirrored(), "self-labelled") for one in self_labelled(film, teacher))
    for _, film in read_films(data, "lumbar", "train"):
        front, back = film.labels.outlines["L3"][[7, 3], 0]
        yield _example(film if front < back else film.mirrored(), "lumbar")
    neck = NeckCT(data / TRAINING_CT)
    yield from synthetic_examples(60)
    for number in range(36):
        skull_move, atlas_forward = random_injury(random, number % 3)
        yield _example(neck.lateral(skull_move, np.array((-atlas_forward, 0)), random), "ct")
    yield from (_example(neck.frontal(random), "other") for _ in range(10))
    others = [e for e in read_index(data / "nerve/other_nerves") if e["source_split"] == "train"]
    yield from (_example(Labelled(read_image([e["image"]]).planes[0], 0.4), "other") for e in others[::20])


def synthetic_examples(count: int = 12) -> Iterator[Example]:
    random = np.random.default_rng(1)
    for number in range(count):
        yield _example(synthetic_film(1000 + number, *random_injury(random, number % 3)), "synthetic")


def random_injury(random: np.random.Generator, kind: int) -> tuple[np.ndarray, float]:
    """How far the skull and C1 move: not at all (0), the skull (1), or C1 (2)."""
    heading = random.uniform(-np.pi / 2, np.pi / 2)
    move = np.array((np.sin(heading), -np.cos(heading))) * random.uniform(5, 20)
    return move * (kind == 1), random.uniform(3, 10) * (kind == 2)


def _example(film: Labelled, kind: str) -> Example:
    zoom = min(1.0, film.mm_per_pixel / PACKED_MM)
    return Example.of(film.resized((zoom, zoom)), kind=kind)
