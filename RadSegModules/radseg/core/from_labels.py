"""Labels in the pixels of one slice, as a sheet of an annotation."""

import numpy as np

from radseg.core.annotation import Mask, Point, Sheet
from radseg.imaging.grid import shifted
from radseg.imaging.image import Image
from radseg.imaging.labelled import Labels


def sheet_of(image: Image, labels: Labels, k: int = 0) -> Sheet:
    points = {name: Point(image.to_lps((*at, k))) for name, at in labels.points.items()}
    return Sheet(points, masks={name: mask_of(image, loop, k) for name, loop in labels.outlines.items()})


def mask_of(image: Image, outline: np.ndarray, k: int = 0) -> Mask:
    from radseg.geometry.tracing import filled  # It brings in scipy, which Slicer need not load at its start.

    low = np.floor(outline.min(0)).clip(0).astype(int)
    size = (np.minimum(np.ceil(outline.max(0)) + 1, image.pixels.shape[:1:-1]) - low).clip(1).astype(int)
    return Mask(filled(outline - low, size[::-1])[None], shifted(image.index_to_lps, (*low, k))).cropped()
