"""A real training ear, labelled by an earlier model."""

from pathlib import Path

import numpy as np
import torch

from radseg.exams.temporal_bone import tissues
from radseg.exams.temporal_bone.frames import CLASSES, MODEL
from radseg.exams.temporal_bone.scan import Scan
from radseg.exams.temporal_bone.segmenting import segment_ear
from radseg.imaging.grid import regridded
from radseg.imaging.image import Image
from radseg.inference.model import load_model
from radseg.training.pack import Example


@torch.inference_mode()
def self_labelled(image: Image, pose: np.ndarray, teacher: Path) -> Example:
    model = load_model(MODEL, {"model": teacher})
    ear = segment_ear(Scan(image, model), model, pose)
    assert ear is not None
    grid, codes = ear.fit.pose @ tissues.STORED, np.zeros(tissues.STORED_SHAPE, np.uint8)
    for name in ear.parts:
        codes[ear.fields[name].mask(grid).on_grid(grid, codes.shape)] = CLASSES.index(name)
    units = regridded(image.pixels[0], image.index_to_lps, ear.fit.pose @ tissues.REAL, tissues.REAL_SHAPE, 3)
    return Example({"tissues": codes, "ct": units // 10 * 10}, {"kind": "real"})
