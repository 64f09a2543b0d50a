"""The synthetic example."""

from radseg.exams.median_nerve.synthesis import MM_PER_PIXEL, synthetic_scan
from radseg.imaging.image import Calibration, Header, Image


def sample() -> Image:
    picture, _ = synthetic_scan(seed=7, area=9.0)
    return Image.flat(picture, Calibration((MM_PER_PIXEL,) * 2, "synthetic"), Header("US", age=45))
