"""A user's findings on one slice, as a labelled picture."""

from collections.abc import Iterator

import numpy as np

from radseg.core.annotation import Mask, View
from radseg.core.findings import Findings
from radseg.geometry.tracing import pieces, smooth_outline
from radseg.imaging.image import Image
from radseg.imaging.labelled import Labelled, Labels

_MOST_FRAMES = 4


def views_to_learn(findings: Findings) -> Iterator[View]:
    """The frames that the user has seen: the reported one, and those with corrections."""
    for role in findings.case.images:
        edits = findings.edits.sheets.items()
        corrected = [v for v, sheet in edits if v.role == role and any(m.placed_by == "user" for _, m in sheet.marks())]
        yield from list(dict.fromkeys((findings.view(role), *corrected)))[:_MOST_FRAMES]


def labels_of(findings: Findings, view: View, image: Image) -> Labels:
    points = {name: image.to_index(point.lps)[:2] for name, point in findings.landmarks(view).items()}
    masks = findings.annotation[view].masks.items()
    return Labels(points, {name: _outline(image, mask) for name, mask in masks if mask.volume})


def as_bytes(plane: np.ndarray, white: float = 99.8) -> np.ndarray:
    """`white` is a percentile."""
    return np.interp(plane, np.percentile(plane, (100 - white, white)), (0, 255)).astype(np.uint8)


def upright(
    plane: np.ndarray, labels: Labels, mm: np.ndarray, front: np.ndarray, down: np.ndarray, least_mm: float
) -> Labelled:
    """Facing left with the head up, in square pixels. `mm` is a pixel's width and height; the directions are rough."""
    zoom = mm / max(least_mm, mm.min())
    one = Labelled(as_bytes(plane), float(mm[1]), labels).resized((zoom[0], zoom[1]))
    if abs(front[1] * down[0]) > abs(front[0] * down[1]):
        one, front, down = one.transposed(), front[::-1], down[::-1]
    one = one.mirrored() if front[0] > 0 else one
    return one.transposed().mirrored().transposed() if down[1] < 0 else one


def _outline(image: Image, mask: Mask) -> np.ndarray:
    start, voxels = mask.part_of(image.index_to_lps)
    return smooth_outline(pieces(voxels[voxels.sum((1, 2)).argmax()])[0]) + start[:2]
