"""The trials that the exam is evaluated on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.from_labels import sheet_of
from radseg.exams.lateral_film.films import TEST_CT, TRAINING_CT, examples, random_injury, read_films
from radseg.exams.lateral_film.projection import NeckCT
from radseg.exams.lateral_film.protocol import with_corners
from radseg.exams.xray_taod.anatomy import FILM
from radseg.exams.xray_taod.moved_parts import with_moved_parts
from radseg.imaging.image import Calibration, Image
from radseg.imaging.labelled import Labelled
from radseg.imaging.reading import read_image
from radseg.training.clutter import clutter
from radseg.training.evaluation import Trial
from radseg.training.index import read_index

__all__ = ["examples", "trials"]
_SKULL, _ATLAS = 1, 2
_Named = list[tuple[str, Labelled]]


def trials(data: Path, split: str) -> dict[str, Iterator[Trial]]:
    def named(source: str) -> _Named:
        return [(entry["name"], film) for entry, film in read_films(data, source, split)]

    cephalograms, cervical = named("cephalograms"), named("cervical")
    labelled = [(name, film.mirrored()) for name, film in cephalograms if film.labels.outlines] + cervical
    neck = data / (TEST_CT if split == "test" else TRAINING_CT)
    return {
        "cephalograms": (_trial(*one) for one in cephalograms),
        "cervical": (_trial(*one) for one in cervical),
        "skull-moved": _injured(labelled, _SKULL),
        "atlas-moved": _injured(labelled, _ATLAS),
        "ct-skull-moved": _from_ct(neck, _SKULL),
        "ct-atlas-moved": _from_ct(neck, _ATLAS),
        "cluttered": _cluttered(labelled),
        "copies": _copies(labelled),
        "wrong-kind": _wrong_kind(data, neck, named("lumbar"), split),
    }


def _trial(name: str, film: Labelled, before: Trial | None = None) -> Trial:
    image = Image.flat(film.picture, Calibration((film.mm_per_pixel,) * 2, "data set", "detector"))
    sheet = sheet_of(image, with_corners(film.labels))
    return Trial(Case(name, {FILM: image}, {"age": 40}), Annotation({View(FILM): sheet}), before)


def _injured(films: _Named, kind: int) -> Iterator[Trial]:
    random = np.random.default_rng(kind)
    for name, film in films:
        before = _trial(name, film)
        for number in range(4 if kind == _SKULL else 2):
            skull, forward = random_injury(random, kind)
            moved = with_moved_parts(film, skull - (forward, 0), with_atlas=kind == _ATLAS)
            yield _trial(f"{name}-{number}", moved, before)


def _from_ct(path: Path, kind: int) -> Iterator[Trial]:
    neck, random = NeckCT(path), np.random.default_rng(10 + kind)
    before = _trial("ct", neck.lateral(np.zeros(2), np.zeros(2), np.random.default_rng(0)))
    for number in range(20):
        skull, forward = random_injury(random, kind)
        yield _trial(f"ct-{number}", neck.lateral(skull, np.array((-forward, 0)), random), before)


def _cluttered(films: _Named) -> Iterator[Trial]:
    random = np.random.default_rng(99)
    for name, film in films:
        added = clutter((film.picture.shape[0], film.picture.shape[1]), random) / 255
        picture = (film.picture + added * (255 - film.picture)).astype(np.uint8)
        yield _trial(name, Labelled(picture, film.mm_per_pixel, film.labels))


def _copies(films: _Named) -> Iterator[Trial]:
    """Here the reference is the model's own result on the original."""
    from radseg.exams.xray_taod.exam import EXAM

    for name, film in films:
        original = _trial(name, film).case
        found = EXAM.detect(original)[View(FILM)].points
        own = Labelled(film.picture, film.mm_per_pixel)
        own.labels.points.update({n: original.image.to_index(point.lps)[:2] for n, point in found.items()})
        width = film.picture.shape[1]
        turned = own.labels.moved(lambda at, last=width - 1: np.array((at[1], last - at[0])))  # type: ignore[misc]
        yield _trial(f"{name}-mirrored", own.mirrored())
        yield _trial(f"{name}-turned", Labelled(np.rot90(own.picture), own.mm_per_pixel, turned))
        yield _trial(f"{name}-smaller", own.resized((0.75, 0.75)))
        yield _trial(f"{name}-larger", own.resized((2.3, 2.3)))
        yield _trial(
            f"{name}-16-bit", Labelled(own.picture.astype(np.uint16) * 200 + 900, own.mm_per_pixel, own.labels)
        )


def _wrong_kind(data: Path, neck: Path, lumbar: _Named, split: str) -> Iterator[Trial]:
    yield _trial("frontal", NeckCT(neck).frontal(np.random.default_rng(0)))
    yield from (_trial(name, Labelled(film.picture, film.mm_per_pixel)) for name, film in lumbar)
    for entry in read_index(data / "nerve/carpal_inlet"):
        if entry["split"] == split:
            yield _trial(entry["name"], Labelled(read_image([entry["image"]]).planes[0], 0.25))
