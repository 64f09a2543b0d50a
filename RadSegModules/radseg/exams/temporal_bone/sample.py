"""The synthetic example: a targeted scan of a right ear."""

import numpy as np

from radseg.exams.temporal_bone.simulation import densities, scan
from radseg.exams.temporal_bone.synthesis import synthetic_ear
from radseg.imaging.image import Image


def sample() -> Image:
    ear, random = synthetic_ear(), np.random.default_rng(0)
    return scan(densities(ear.pixels[0], random), ear.index_to_lps, (0.35, 0.35, 0.5), random)
