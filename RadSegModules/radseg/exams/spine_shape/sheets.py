"""A body's corners, outline and mask, which must agree whichever of them was made or edited."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from radseg.core.annotation import Contour, Point, Sheet
from radseg.core.from_labels import mask_of
from radseg.exams.lateral_film.protocol import CORNERS
from radseg.exams.spine_shape import outlines
from radseg.exams.spine_shape.anatomy import BODIES
from radseg.exams.spine_shape.body import Body
from radseg.geometry.contours import as_pairs
from radseg.imaging.grid import transform
from radseg.imaging.image import Image

_FREEDOM_FROM_CORNERS = 3.5  # Four clicks say nothing of how hollow the sides are.


def corner_names(level: str) -> list[str]:
    return [f"{level}_{corner}" for corner in CORNERS]


def in_plane(image: Image, lps: Any) -> np.ndarray:
    return image.to_plane(lps) @ (1, 1j)


def bodies_on(image: Image, sheet: Sheet) -> dict[str, Body]:
    dense = {level: sheet.contours[level].loops[0] for level in BODIES if level in sheet.contours}
    return {level: Body(in_plane(image, loop)) for level, loop in dense.items()}


def greys(image: Image) -> Callable[[np.ndarray], np.ndarray]:
    from scipy import ndimage

    def at(places: np.ndarray) -> np.ndarray:
        index = (places.imag / image.pixel_size[1], places.real / image.pixel_size[0])
        return ndimage.map_coordinates(image.planes[0], index, float, order=1, mode="nearest")

    return at


def body_sheet(image: Image, level: str, outline: np.ndarray, **origin: Any) -> Sheet:
    lps = image.from_plane(as_pairs(outline))
    corners = {name: Point(at, **origin) for name, at in zip(corner_names(level), lps[:: outlines.SIDE], strict=True)}
    mask = replace(mask_of(image, image.to_index(lps)[:, :2]), **origin)
    return Sheet(corners, {level: Contour((lps,), **origin)}, {level: mask})


def complete_edit(image: Image, before: Sheet, edits: Sheet) -> Sheet:
    after = before.under(edits)
    for level in BODIES:
        names = corner_names(level)
        placed = [after.points[name].lps for name in names if name in after.points]
        corners = in_plane(image, placed) if len(placed) == 4 else None
        if level in edits.masks and not edits.masks[level].voxels.any():
            edits = edits.under(Sheet(removed=frozenset(names)))
        elif corners is not None and (outline := _edited_outline(image, level, corners, before, edits)) is not None:
            whole = body_sheet(image, level, outline, placed_by="user")
            edits = edits.under(replace(whole, masks={level: edits.masks.get(level, whole.masks[level])}))
    return edits


def _edited_outline(image: Image, level: str, corners: np.ndarray, before: Sheet, edits: Sheet) -> np.ndarray | None:
    if level in edits.contours:
        loop = in_plane(image, edits.contours[level].loops[0])
        return loop if len(loop) == outlines.COUNT else outlines.through_sides(loop, corners)
    if level in edits.masks:
        from radseg.geometry.tracing import pieces, smooth_outline

        mask = edits.masks[level]
        loop = in_plane(
            image, transform(mask.index_to_lps, np.pad(smooth_outline(pieces(mask.voxels[0])[0]), ((0, 0), (0, 1))))
        )
        furthest = (loop[:, None] * (corners - corners.mean()).conj()).real.argmax(0)
        return outlines.through_sides(loop, loop[furthest])
    if not edits.points.keys() & corner_names(level):
        return None
    if level in before.contours:
        return outlines.with_corners_at(in_plane(image, before.contours[level].loops[0]), corners)
    return outlines.on_the_cortex(outlines.through_points(corners), greys(image), _FREEDOM_FROM_CORNERS)
