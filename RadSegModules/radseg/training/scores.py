"""How far a result is from a reference."""

import numpy as np

from radseg.core.annotation import Mask, Point
from radseg.imaging.image import Image


def dice(found: Mask | None, truth: Mask) -> float:
    """On the truth's grid. A missed structure scores 0."""
    if found is None:
        return 0.0
    total = found.part_of(truth.index_to_lps)[1].sum() + truth.voxels.sum()
    shared = found.on_grid(truth.index_to_lps, truth.voxels.shape) & truth.voxels
    return float(2 * shared.sum() / total) if total else 1.0


def distance(found: Point | None, truth: Point, image: Image) -> float:
    """In millimetres. A missed point scores NaN."""
    return float(np.linalg.norm(image.to_mm(found.lps) - image.to_mm(truth.lps))) if found else np.nan
