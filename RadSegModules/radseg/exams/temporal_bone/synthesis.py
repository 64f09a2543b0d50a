"""A drawn temporal bone around the mean labyrinth, in the ear's own frame."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from radseg.exams.temporal_bone import tissues
from radseg.exams.temporal_bone.frames import CLASSES, box
from radseg.exams.temporal_bone.shape_model import bundled_shape_model
from radseg.imaging.grid import shifted, transform
from radseg.imaging.image import Image

_MM, _SHAPE = 0.25, (152, 160, 200)
_GRID = box(np.array((0, 1.0, -3.0)), _MM, _SHAPE)
_Knots = Sequence[tuple[float, float, float, float]]  # x, y, z and radius along a tube.

# fmt: off
_SHAPES: list[tuple[int | str, _Knots]] = [
    (tissues.BONE, [(-20, 8, -4, 17), (-7, 4, -3, 13.5), (4, -1, -3, 10.5), (17, -10, -6, 7)]),
    (tissues.BONE, [(-3, 2, 3, 7), (11, 2, -0.5, 6.5)]),
    (tissues.AIR, [(-13, 9, 2, 4.5), (-10.5, 2, 2.5, 3), (-8, -3.5, 1, 3.2), (-6, -4.5, -4.5, 3.4), (1, -11, -7, 1.5)]),
    (tissues.AIR, [(-8, -4, -6, 3.5), (-28, -3, -7, 4)]),
    (0, [(3, -6, -17, 2.7), (4, -8, -10, 2.6), (18, -16, -7, 2.6)]),
    (0, [(4, 5, -13, 4.5), (4, 5, -24, 5)]),
    ("internal_acoustic_meatus", [(4.2, -0.9, 0.3, 1.5), (8, 0.3, 0.5, 2.4), (13, 1.2, 0.8, 2.8)]),
    (0, [(16.5, 2, 1, 4), (22, 4, 1, 6)]),
    ("facial_nerve", [(2.6, -2, 1.7, 0.5), (0, -5.3, 1.6, 0.8), (-3.2, -1.8, -0.7, 0.65), (-5.6, 2, -2.6, 0.75),
                      (-6.3, 3.5, -7, 0.8), (-6.5, 4, -19, 0.9)]),
    ("malleus", [(-6.9, -4.7, 1.4, 1.25), (-6.5, -4.8, -1, 0.6), (-5.2, -4.2, -5.2, 0.35)]),
    ("incus", [(-9.6, -0.4, -0.2, 0.4), (-8.1, -2.9, 0.9, 1.25), (-5.6, -2.2, -3, 0.35)]),
]
# fmt: on


@cache
def synthetic_ear() -> Image:
    """A right ear's tissues."""
    codes, random = np.zeros(_SHAPE, np.uint8), np.random.default_rng(0)
    for tissue, knots in _SHAPES[:2]:
        _draw(codes, int(tissue), knots)
    cells = ndimage.gaussian_filter(random.normal(size=_SHAPE).astype(np.float32), 3) > -0.005
    mastoid = np.zeros_like(codes)
    _draw(mastoid, 1, [(-19, 9, -4, 11)] * 2)
    codes[cells & (mastoid > 0)] = tissues.AIR
    for tissue, knots in _SHAPES[2:]:
        _draw(codes, CLASSES.index(tissue) if isinstance(tissue, str) else tissue, knots)
    _draw_labyrinth(codes)
    return Image(tissues.with_capsule(codes, _MM)[None], _GRID)


def _around(low: np.ndarray, high: np.ndarray) -> tuple[tuple[slice, ...], np.ndarray]:
    """The voxels between two corners, and their places."""
    start, stop = (transform(np.linalg.inv(_GRID), at).round().clip(0, _SHAPE[::-1]).astype(int) for at in (low, high))
    indices = np.moveaxis(np.indices((stop - start)[::-1])[::-1], 0, -1)
    return tuple(map(slice, start[::-1], stop[::-1])), transform(shifted(_GRID, start), indices)


def _draw(codes: np.ndarray, code: int, knots: _Knots) -> None:
    for start, end in zip(np.array(knots), np.array(knots[1:]), strict=False):
        reach, step = max(start[3], end[3]) + 0.5, end[:3] - start[:3]
        voxels, places = _around(np.minimum(start, end)[:3] - reach, np.maximum(start, end)[:3] + reach)
        along = ((places - start[:3]) @ step / (step @ step + 1e-9)).clip(0, 1)
        inside = np.linalg.norm(places - start[:3] - along[..., None] * step, axis=-1) < start[3] + along * (
            end[3] - start[3]
        )
        codes[voxels][inside] = code


def _draw_labyrinth(codes: np.ndarray) -> None:
    shape = bundled_shape_model()
    voxels, places = _around(shape.mean.min(0) - 2, shape.mean.max(0) + 2)
    distances, nearest = KDTree(shape.mean).query(places, 5)
    heights = ((places[..., None, :] - shape.mean[nearest]) * shape.normals[nearest]).sum(-1)
    inside = ((heights / (distances + 0.1) ** 3).sum(-1) < 0) & (distances[..., 0] < 1.7)
    codes[voxels][(distances[..., 0] < 1.2) & np.isin(codes[voxels], (0, tissues.AIR))] = tissues.BONE
    codes[voxels][inside] = shape.parts[nearest[..., 0]][inside]
