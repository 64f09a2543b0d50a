"""How far the outlines and points of two readings of one image lie apart."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from radseg.core.annotation import Mask
from radseg.core.findings import Findings
from radseg.imaging.grid import transform
from radseg.imaging.image import Image
from radseg.training.scores import dice, distance

DICE, IOU, HAUSDORFF, HAUSDORFF_95, SURFACE, POINT = SCORES = (
    "Dice", "IoU", "Hausdorff (mm)", "Hausdorff 95 % (mm)", "Mean surface distance (mm)", "Landmark error (mm)"
)  # fmt: skip


def marks_apart(first: Findings, reference: Findings) -> Iterator[tuple[str, str, float]]:
    """Each structure or landmark of the reference's reported frame, a score, and its value. NaN is a miss."""
    view = reference.view()
    image = min((one.case.images[view.role] for one in (reference, first)), key=lambda one: not one.calibration)
    found, flat = first.annotation[view], reference.exam.flat
    for name, truth in reference.annotation[view].masks.items():
        if truth.voxels.any():
            mask = found.masks.get(name)
            overlap = dice(mask, truth)
            yield from ((name, DICE, overlap), (name, IOU, overlap / (2 - overlap)))
            if image.calibration:
                distances = _surface_distances(mask, truth, image, flat) if mask and mask.voxels.any() else [np.nan] * 3
                yield from zip([name] * 3, (HAUSDORFF, HAUSDORFF_95, SURFACE), distances, strict=True)
    for name, point in reference.annotation[view].points.items() if image.calibration else ():
        yield name, POINT, distance(found.points.get(name), point, image)


def _surface_distances(first: Mask, second: Mask, image: Image, flat: bool) -> list[float]:
    """Between the centres of the border voxels, in both directions."""
    borders = [image.to_mm(_border(mask, flat)) for mask in (first, second)]
    each = [KDTree(other).query(own)[0] for own, other in (borders, borders[::-1])]
    both = np.concatenate(each)
    return [both.max(), max(np.percentile(one, 95) for one in each), both.mean()]


def _border(mask: Mask, flat: bool) -> np.ndarray:
    neighbours = ndimage.generate_binary_structure(3, 1)
    inner = ndimage.binary_erosion(mask.voxels, neighbours[1:2] if flat else neighbours)
    return transform(mask.index_to_lps, np.argwhere(mask.voxels & ~inner)[:, ::-1])
