"""What fine-tuning learns from: a user's cases, and synthetic ones so that little is forgotten."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from radseg.core.findings import Findings
from radseg.exams.median_nerve.anatomy import INLET, NERVE
from radseg.exams.median_nerve.detect import scan_box
from radseg.exams.median_nerve.synthesis import synthetic_scan
from radseg.imaging.grid import shifted
from radseg.training.from_findings import as_bytes, views_to_learn
from radseg.training.pack import Example

_WIDTH = 606


def examples_of(findings: Findings, _model: Path) -> Iterator[Example]:
    for view in views_to_learn(findings):
        image, nerve = findings.case.images[view.role], findings.annotation[view].masks.get(NERVE)
        (left, top, right, bottom), plane = scan_box(image), image.plane(view.frame)
        picture = as_bytes(plane.planes[0, top:bottom, left:right], 99.95)
        grid = shifted(plane.index_to_lps, (left, top, 0))
        mask = nerve.on_grid(grid, (1, *picture.shape))[0] if nerve else np.zeros(picture.shape, bool)
        extent = image.pixel_size * picture.shape[::-1]
        size = tuple((extent * _WIDTH / extent.max()).round().astype(int))
        picture, inside = (
            np.array(Pillow.fromarray(layer).resize(size, Pillow.Resampling.BILINEAR))
            for layer in (picture, mask * np.uint8(255))
        )
        kind = "muscle" if not mask.any() else "wrist" if view.role == INLET else "other_nerve"
        yield Example({"picture": picture, "mask": inside > 127}, {"kind": kind, "at_wrist": kind == "wrist"})


def synthetic_examples(count: int = 20) -> Iterator[Example]:
    random = np.random.default_rng(0)
    for number in range(count):
        forearm, bifid, empty = number % 10 < 3, number % 10 in (3, 4), number % 10 == 9
        area = None if empty else random.uniform(5, 12 if forearm else 22)
        picture, mask = synthetic_scan(1000 + number, area, bifid=bifid, forearm=forearm)
        yield Example({"picture": picture & 0xFC, "mask": mask}, {"kind": "synthetic", "at_wrist": not forearm})
