"""Slices at their true positions, as one regular grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from radseg.errors import RadSegError
from radseg.imaging.limits import check_size

_SAME_POSITION_MM = 0.02


@dataclass(frozen=True, eq=False)
class Slice:
    pixels: np.ndarray
    position: np.ndarray  # LPS of the first pixel's centre
    axes: np.ndarray  # unit vectors along a row and down a column
    thickness: float


def stack_slices(
    slices: Sequence[Slice], mm_per_pixel: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """[frame, k, j, i] pixels, their index-to-LPS matrix, and notes on what was resampled.

    Slices at one position become frames, in the order given.
    """
    axes = slices[0].axes
    if not all(np.allclose(one.axes, axes, atol=1e-3) for one in slices):
        raise RadSegError("its images differ in orientation, as a localiser's do")
    basis = np.array((*axes, np.cross(*axes)))
    stacks = _by_position(slices, basis[2])
    origin = stacks[0][0].position
    offsets = (np.array([stack[0].position for stack in stacks]) - origin) @ basis.T
    shifts, heights = offsets[:, :2] / mm_per_pixel, offsets[:, 2]
    pixels = np.array([[one.pixels for one in frame] for frame in zip(*stacks, strict=True)])
    gaps = np.diff(heights)
    gap = float(gaps.mean()) if len(gaps) else slices[0].thickness
    notes = []
    if np.abs(shifts).max() > 0.25:
        pixels, start = _aligned(pixels, shifts)
        origin = origin + (start * mm_per_pixel) @ axes
        notes.append("The gantry was tilted, so the slices were resampled.")
    if np.abs(heights - gap * np.arange(len(heights))).max() > 0.1 * gap:
        pixels, gap = _evenly_spaced(pixels, heights)
        notes.append(f"Slices lie {gaps.min():.2f} to {gaps.max():.2f} mm apart and were resampled.")
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = basis.T * (*mm_per_pixel, gap), origin
    return pixels, matrix, notes


def _by_position(slices: Sequence[Slice], normal: np.ndarray) -> list[list[Slice]]:
    heights = np.array([one.position @ normal for one in slices])
    order = np.argsort(heights)
    groups = np.split(order, np.flatnonzero(np.diff(heights[order]) > _SAME_POSITION_MM) + 1)
    if len({len(group) for group in groups}) > 1:
        raise RadSegError("some slice positions are repeated and others are not")
    return [[slices[number] for number in sorted(group)] for group in groups]


def _aligned(pixels: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move each slice by its (x, y) shift within a grid that holds them all."""
    from scipy import ndimage

    start = np.floor(shifts.min(0).round(2))
    columns, rows = (np.ceil(shifts.max(0).round(2) - start) + pixels.shape[:1:-1]).astype(int)
    check_size(int(columns), int(rows), *pixels.shape[:2])
    aligned = np.empty((*pixels.shape[:2], rows, columns), pixels.dtype)
    outside = float(pixels.min())
    for frame, k in np.ndindex(pixels.shape[:2]):
        offset = (start - shifts[k])[::-1].round(3)
        target = aligned[frame, k]
        ndimage.affine_transform(pixels[frame, k], np.eye(2), offset, None, target, 1, cval=outside)
    return aligned, start


def _evenly_spaced(pixels: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, float]:
    count = round(heights[-1] / np.percentile(np.diff(heights), 25)) + 1
    frames, _, rows, columns = pixels.shape
    check_size(columns, rows, frames, count)
    places = np.interp(np.linspace(0, heights[-1], count), heights, np.arange(len(heights)))
    even = np.empty((frames, count, rows, columns), pixels.dtype)
    for k, place in enumerate(places):
        below = min(int(place), len(heights) - 2)
        mixed = pixels[:, below] * (below + 1 - place) + pixels[:, below + 1] * (place - below)
        even[:, k] = mixed if pixels.dtype.kind == "f" else mixed.round()
    return even, float(heights[-1] / (count - 1))
