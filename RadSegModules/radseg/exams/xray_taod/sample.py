"""The synthetic example."""

from radseg.exams.lateral_film.synthesis import synthetic_film
from radseg.imaging.image import Calibration, Header, Image


def sample() -> Image:
    film = synthetic_film(seed=3)
    scale = Calibration((film.mm_per_pixel,) * 2, "synthetic", "detector")
    return Image.flat(film.picture, scale, Header("DX", age=45, upright=True))
