"""Dislocations for testing. A thin-plate spline makes them, where training cuts and pastes."""

import numpy as np
from scipy import ndimage
from scipy.interpolate import RBFInterpolator

from radseg.exams.lateral_film.protocol import ATLAS_POINTS, SKULL_OUTLINES, SKULL_POINTS
from radseg.geometry.contours import resampled
from radseg.imaging.labelled import Labelled

_COARSE = 3  # The spline is worked out at every third pixel.


def with_moved_parts(film: Labelled, move_mm: np.ndarray, *, with_atlas: bool) -> Labelled:
    """Move the skull, with or without C1, on a film that faces left."""
    move, per_mm = move_mm / film.mm_per_pixel, 1 / film.mm_per_pixel
    moving = (*SKULL_POINTS, *SKULL_OUTLINES, *((*ATLAS_POINTS, "C1") if with_atlas else ()))
    labels, basion = film.labels, film.labels.points["basion"]
    pins = {name: resampled(outline, 14) for name, outline in labels.outlines.items()}
    atlas, front, back = (pins["C1"], labels.points["C1_anterior_arch"][0], labels.points["C1_posterior_arch"][0])
    pins["C1"] = atlas[(atlas[:, 0] < front) | (atlas[:, 0] > back - 4 * per_mm)]  # Not over the dens.
    vault = basion + per_mm * np.array([(x, y) for x in range(-110, 111, 20) for y in (-25, -60, -120)])
    chest = basion + per_mm * np.array([(x, y) for x in (-10, 30, 70) for y in (60, 130)])
    named = [*pins.items(), *((name, at[None]) for name, at in labels.points.items())]
    moved = np.vstack([vault, *(at for name, at in named if name in moving)]) + move
    still = np.vstack([chest, *(at for name, at in named if name not in moving)])
    back_to_source = np.vstack((np.tile(-move, (len(moved), 1)), np.zeros_like(still)))
    spline = RBFInterpolator(np.vstack((moved, still)), back_to_source, smoothing=3.0)
    shape = np.array(film.picture.shape)
    coarse = np.moveaxis(np.indices(shape // _COARSE + 2)[::-1] * _COARSE, 0, -1)
    field = spline(coarse.reshape(-1, 2)).reshape(coarse.shape)
    pixels = np.indices(film.picture.shape)
    source = [pixels[n] + ndimage.map_coordinates(field[..., 1 - n], pixels / _COARSE, order=1) for n in (0, 1)]
    picture = ndimage.map_coordinates(film.picture, source, order=1, mode="nearest")
    return Labelled(picture, film.mm_per_pixel, labels.moved(lambda at: at + move, moving))
