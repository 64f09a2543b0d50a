"""The synthetic example: a short straining loop."""

import numpy as np

from radseg.exams.pelvic_mri.synthesis import synthetic_slice
from radseg.imaging.image import Calibration, Header, Image

_EFFORT = (0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1, 0.85, 0.7)
_GREATEST_DESCENT = np.array((40, 30, 20))


def sample() -> Image:
    frames = [synthetic_slice(2, (effort * _GREATEST_DESCENT).tolist()) for effort in _EFFORT]
    scale = Calibration((frames[0].mm_per_pixel,) * 2, "synthetic")
    header = Header("MR", age=60, sex="F", manoeuvre="strain", oriented=True)
    sagittal = np.array(((0, 0, -1, 0), (1, 0, 0, 0), (0, -1, 0, 0), (0, 0, 0, 1.0)))
    return Image(np.array([frame.picture[None] for frame in frames]), sagittal, scale, header)
