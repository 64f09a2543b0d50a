"""The labelled ultrasound: examples to train on, and trials to evaluate on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageOps

from radseg.core.annotation import Annotation, Mask, Sheet, View
from radseg.core.case import Case
from radseg.exams.median_nerve.anatomy import INLET, NERVE
from radseg.exams.median_nerve.lessons import synthetic_examples
from radseg.imaging.image import Calibration, Image
from radseg.imaging.reading import read_image
from radseg.training.evaluation import Trial
from radseg.training.index import read_index
from radseg.training.pack import Example

_MM_PER_PIXEL = 0.062  # An estimate: the wrists show no ruler. Errors in per cent do not need it.
_MUSCLE_SUBJECTS = {"train": ("S1", "S2", "S3", "S10", "S11"), "validation": ("S4",), "test": ("S5", "S8", "S9")}


def examples(data: Path, _teacher: Path | None = None) -> Iterator[Example]:
    """The validation wrists are among them, now that the settings are chosen."""

    def example(picture: np.ndarray, mask: np.ndarray, kind: str, at_wrist: bool) -> Example:
        # Six bits halve the pack, and are plenty for pictures that are not measured.
        picture = picture if kind == "wrist" else picture & 0xFC
        return Example({"picture": picture, "mask": mask}, {"kind": kind, "at_wrist": at_wrist})

    for _, picture, mask in (*_wrists(data, "train"), *_wrists(data, "validation")):
        yield example(picture, mask, "wrist", True)
    for entry in read_index(data / "nerve/other_nerves"):
        if entry["source_split"] == "train":
            nerves = _pixels(entry["mask"]) == 1
            yield example(_pixels(entry["image"]), nerves, "other_nerve", False)
    for entry in _muscles(data, "train"):
        picture = _pixels(entry["image"])
        yield example(picture, np.zeros(picture.shape, bool), "muscle", False)
    yield from synthetic_examples(100)


def trials(data: Path, split: str) -> dict[str, Iterator[Trial]]:
    wrists = list(_wrists(data, split))
    random = np.random.default_rng(1)
    return {
        "wrists": (_trial(*wrist) for wrist in wrists),
        "other-scanner": (_as_on_another_scanner(*wrist, random) for wrist in wrists),
        "muscle": (_trial(e["name"], _like_a_wrist(e["image"])) for e in _muscles(data, split)),
        "cropped-away": (trial for wrist in wrists for trial in _without_the_nerve(*wrist)),
    }


def _pixels(path: Path) -> np.ndarray:
    return np.asarray(read_image([path]).planes[0])


def _wrists(data: Path, split: str) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    for entry in read_index(data / "nerve/carpal_inlet"):
        if entry["split"] == split:
            yield entry["name"], _pixels(entry["image"]), _pixels(entry["mask"]) > 0


def _muscles(data: Path, split: str) -> list[dict[str, Any]]:
    return [e for e in read_index(data / "nerve/muscle") if e["subject"] in _MUSCLE_SUBJECTS[split]]


def _trial(name: str, picture: np.ndarray, mask: np.ndarray | None = None, zoom: float = 1) -> Trial:
    image = Image.flat(picture, Calibration((_MM_PER_PIXEL / zoom,) * 2, "estimate"))
    masks = {} if mask is None else {NERVE: Mask(mask[None], image.index_to_lps).cropped()}
    return Trial(Case(name, {INLET: image}), Annotation({View(INLET): Sheet(masks=masks)}))


def _as_on_another_scanner(name: str, picture: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> Trial:
    """Set deeper, rescaled, changed in gamma, mirrored, and framed in black with text."""
    above = int(np.flatnonzero(mask.any(1))[0]) - 8
    rows = np.arange(len(picture))
    # The skin stays on top, and the fat under it is repeated back and forth.
    fat = np.pad(rows[12:above], (0, int(random.integers(40, 160)) * 2), "reflect")
    rows = np.concatenate((rows[:12], fat[: len(fat) // 2 + above // 2], rows[above:]))
    zoom, gamma = np.exp(random.uniform(np.log((0.6, 0.6)), np.log((1.6, 1.6))))
    size = (round(picture.shape[1] * zoom), round(len(rows) * zoom))
    left, top, right, bottom = (int(n) for n in random.integers(30, 160, 4) * zoom)
    layers = [
        ImageOps.expand(
            ImageOps.mirror(Pillow.fromarray(layer.astype(np.uint8)).resize(size, Pillow.Resampling.BILINEAR)),
            (left, top, right, bottom),
        )
        for layer in (255 * (picture[rows] / 255) ** gamma, 255 * mask[rows])
    ]
    pen = ImageDraw.Draw(layers[0])
    pen.text((4, 2), "MSK  L18-4  MI 0.9  TIS 0.1  32 Hz", fill=255, font_size=14 * zoom)
    pen.text((2, top), "2D\nGn 54\nDR 65\nP Med", fill=220, font_size=10 * zoom)
    return _trial(name, np.array(layers[0]), np.array(layers[1]) > 127, zoom)


def _like_a_wrist(path: Path) -> np.ndarray:
    """The wrists' size. Their lossless storage is matched by not compressing again."""
    return np.array(Pillow.fromarray(_pixels(path)).resize((606, 468), Pillow.Resampling.LANCZOS))


def _without_the_nerve(name: str, picture: np.ndarray, mask: np.ndarray) -> Iterator[Trial]:
    rows, columns = (np.flatnonzero(mask.any(axis)) for axis in (1, 0))
    yield _trial(f"{name}-below", picture[rows[-1] + 10 :])
    beside = max(picture[:, : max(columns[0] - 10, 0)], picture[:, columns[-1] + 10 :], key=np.size)
    yield _trial(f"{name}-beside", beside)
