"""The trials that the exam is evaluated on. Each fold is a group, for the model that left it out."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.from_labels import sheet_of
from radseg.exams.pelvic_mri.anatomy import CLICKS, PUBIC_BONE, UNTAGGED
from radseg.exams.pelvic_mri.maps import ORGAN_POINTS, PUBIC_POINTS
from radseg.exams.pelvic_mri.slices import FOLDS, entries, examples
from radseg.geometry.contours import resampled
from radseg.geometry.tracing import filled
from radseg.imaging.image import Calibration, Image
from radseg.imaging.labelled import Labels
from radseg.imaging.reading import read_image
from radseg.imaging.sources import only_source
from radseg.training.evaluation import Trial
from radseg.training.index import read_index

__all__ = ["examples", "trials"]
_Entry = dict[str, Any]


def trials(data: Path, _split: str) -> dict[str, Iterator[Trial]]:
    groups: dict[str, Iterator[Trial]] = {}
    for fold in range(FOLDS):
        own = [entry for entry in entries(data) if entry["fold"] == fold]
        groups[f"slices-{fold}"] = map(_slice, own)
        groups[f"clicked-{fold}"] = _clicked(own)
        groups[f"series-{fold}"] = map(_series, [entry for entry in own if "series" in entry])
        groups[f"straining-{fold}"] = _straining([entry for entry in own if entry["source"] == "men_t2"])
    return groups | {"wrong-kind": _wrong_kind(data)}


def _labels(entry: _Entry) -> Labels:
    """On the T1 series the coccygeal and organ points are inferred, so they are not scored."""
    labels, seen = Labels.read(entry["labels"]), (*PUBIC_POINTS, "promontory")
    points = {n: at for n, at in labels.points.items() if entry["source"] == "men_t2" or n in seen}
    return Labels(points, {PUBIC_BONE: labels.outlines[PUBIC_BONE]})


def _trial(name: str, image: Image, frames: list[Labels], k: int = 0) -> Trial:
    truth = {View(UNTAGGED, frame): sheet_of(image, labels, k) for frame, labels in enumerate(frames)}
    return Trial(Case(name, {UNTAGGED: image}), Annotation(truth))


def _slice(entry: _Entry) -> Trial:
    return _trial(entry["name"], read_image([entry["image"]]).plane(entry["labelled_slice"]), [_labels(entry)])


def _clicked(own: list[_Entry]) -> Iterator[Trial]:
    """With clicks that are about 3 mm off along each axis. A point that is out of view gets the nearest in view."""
    random = np.random.default_rng(0)
    for entry in own:
        trial, labels = _slice(entry), Labels.read(entry["labels"])
        image, sacrum = trial.case.image, labels.outlines["sacrum"]
        ends = [
            labels.points.get(n, sacrum[pick(sacrum[:, 1])])
            for n, pick in (("promontory", np.argmin), ("coccyx_tip", np.argmax))
        ]
        places = np.array([resampled(labels.outlines[PUBIC_BONE], 99).mean(0), *ends])
        places = (places + random.normal(0, 3, (3, 2)) / image.pixel_size).clip(
            0, np.array(image.planes.shape[:0:-1]) - 1
        )
        hints = {name: [*at, 0] for name, at in zip(CLICKS, places.tolist(), strict=True)}
        yield Trial(replace(trial.case, hints=hints), trial.truth)


def _series(entry: _Entry) -> Trial:
    return _trial(
        entry["name"], only_source(entry["series"]).read(), [_labels(entry)], entry["labelled_slice_in_series"]
    )


def _straining(own: list[_Entry]) -> Iterator[Trial]:
    for entry in own:
        image, random = _slice(entry).case.image, np.random.default_rng(0)
        for greatest_mm in (20, 40, 60):
            efforts = np.interp(range(16), (1, int(random.integers(9, 13)), 22), (0, 1, 0))
            pictures, frames = strained(image, Labels.read(entry["labels"]), efforts * greatest_mm)
            noise = random.normal(0, 0.015 * np.percentile(pictures, 99), pictures.shape)
            yield _trial(f"{entry['name']}-{greatest_mm}", replace(image, pixels=(pictures + noise)[:, None]), frames)


def strained(image: Image, labels: Labels, drops_mm: np.ndarray) -> tuple[np.ndarray, list[Labels]]:
    """Frames in which the soft tissue has flowed down, up to each drop, while the bones stay."""
    mm, room = image.pixel_size[0], round(70 / image.pixel_size[0])
    picture = np.pad(image.planes[0].astype(np.float32), ((0, room), (0, 0)))
    bones = np.any([filled(labels.outlines[name], picture.shape) for name in (PUBIC_BONE, "sacrum")], axis=0)
    speed = ndimage.gaussian_filter(np.clip(ndimage.distance_transform_edt(~bones) * mm / 14 - 0.2, 0, 1), 2 / mm)
    heading = np.array((0.35, 0.94))

    def flowed(places: np.ndarray, distance_mm: float) -> np.ndarray:
        for _ in range(20):
            local = ndimage.map_coordinates(speed, np.moveaxis(places[..., ::-1], -1, 0), order=1, mode="nearest")
            places = places + local[..., None] * heading * distance_mm / mm / 20
        return places

    coarse = np.moveaxis(np.mgrid[: picture.shape[0] + 3 : 3, : picture.shape[1] + 3 : 3][::-1], 0, -1).astype(float)
    pixels, pictures, frames = np.indices(picture.shape), [], []
    for drop in drops_mm:
        source = flowed(coarse, -drop)
        fine = [ndimage.map_coordinates(source[..., n], pixels / 3, order=1) for n in (1, 0)]
        pictures.append(ndimage.map_coordinates(picture, fine, order=1, mode="nearest"))
        moved = {name: flowed(labels.points[name][None], drop)[0] for name in ORGAN_POINTS if name in labels.points}
        wall = np.vstack((flowed(resampled(labels.outlines["bladder"], 200), drop), moved["bladder_base"]))
        frames.append(Labels(labels.points | moved | {"bladder_base": wall[wall[:, 1].argmax()]}))
    return np.array(pictures), frames


def _wrong_kind(data: Path) -> Iterator[Trial]:
    others = [entry["image"] for name in ("xray/lumbar", "xray/cervical") for entry in read_index(data / name)[:4]]
    images = {path.stem: Image.flat(read_image([path]).planes[0], Calibration((0.5, 0.5), "guess")) for path in others}
    images |= {
        name: only_source(data / f"files/{name}").read()
        for name in ("enhanced/mr_dynamic_knee.dcm", "enhanced/mr_6_slices.dcm")
    }
    yield from (Trial(Case(Path(name).stem, {UNTAGGED: image})) for name, image in images.items())
