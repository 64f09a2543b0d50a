"""What fine-tuning learns from: a user's ears, and the synthetic one so that little is forgotten."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import torch

from radseg.core.annotation import Mask
from radseg.core.findings import Findings
from radseg.exams.temporal_bone import tissues
from radseg.exams.temporal_bone.frames import CLASSES, MODEL, SIDES, box
from radseg.exams.temporal_bone.scan import Scan
from radseg.exams.temporal_bone.shape_model import bundled_shape_model
from radseg.exams.temporal_bone.synthesis import synthetic_ear
from radseg.imaging.grid import regridded, transform
from radseg.inference.model import load_model
from radseg.training.pack import Example


def examples_of(findings: Findings, model: Path) -> Iterator[Example]:
    marked = findings.annotation[findings.view()].masks
    scan = Scan(findings.case.image, load_model(MODEL, {"model": model}))
    for side in SIDES:
        masks = {name: marked[f"{side}_{name}"] for name in CLASSES if f"{side}_{name}" in marked}
        if vestibule := masks.get("vestibule"):
            around = box(transform(vestibule.index_to_lps, np.zeros(3)), 0.25, (160,) * 3)
            if fit := bundled_shape_model().fit(_codes(masks, around, (160,) * 3), around, mirrored=side == "left"):
                with torch.inference_mode():
                    units = scan.on(fit.pose @ tissues.REAL, tissues.REAL_SHAPE)[0, 0].cpu().numpy()
                codes = _codes(masks, fit.pose @ tissues.STORED, tissues.STORED_SHAPE)
                yield Example({"tissues": codes, "ct": (units // 10 * 10).astype(np.int16)}, {"kind": "real"})


def synthetic_examples() -> Iterator[Example]:
    ear = synthetic_ear()
    stored = regridded(ear.pixels[0], ear.index_to_lps, tissues.STORED, tissues.STORED_SHAPE, 0)
    yield Example({"tissues": stored}, {"kind": "simulated"})
    yield Example({"moves": np.zeros((1, 3, 2, 2, 2))}, {"kind": "shapes"})


def _codes(masks: Mapping[str, Mask], grid: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    codes = np.zeros(shape, np.uint8)
    for name, mask in masks.items():
        codes[mask.on_grid(grid, shape)] = CLASSES.index(name)
    return codes
