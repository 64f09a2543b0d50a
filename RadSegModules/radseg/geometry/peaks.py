"""Points from heat maps, as (x, y) finer than a cell."""

import numpy as np

from radseg.imaging.grid import box_around

_REACH = 3
_CELLS = np.arange(2.0 * _REACH + 1)


def peak(heat: np.ndarray, near: np.ndarray | None = None, within: float = 2) -> tuple[np.ndarray, float]:
    """The highest spot, anywhere or `within` some cells of `near`, and its height."""
    left, top, part = 0, 0, heat
    if near is not None:
        (left, right), (top, bottom) = (
            (min(max(round(at - within), 0), side - 1), max(round(at + within) + 1, 1))
            for at, side in zip(near.tolist(), heat.shape[::-1], strict=True)
        )
        part = heat[top:bottom, left:right]
    row, column = divmod(int(part.argmax()), part.shape[1])
    x, y, height = left + column, top + row, float(part[row, column])
    left, top = max(x - _REACH, 0), max(y - _REACH, 0)
    weights = np.maximum(heat[top : y + _REACH + 1, left : x + _REACH + 1] - 0.2 * height, 0) + 1e-12
    across, down = weights.sum(0), weights.sum(1)
    return np.array((across @ _CELLS[: len(across)], down @ _CELLS[: len(down)])) / across.sum() + (left, top), height


def all_peaks(heat: np.ndarray, least: float, apart: int = 2) -> np.ndarray:
    from scipy import ndimage

    box, corner = box_around(heat >= least)
    tops = (heat[box] >= least) & (heat[box] == ndimage.maximum_filter(heat[box], 2 * apart + 1))
    return np.asarray(corner + np.argwhere(tops)[:, ::-1])
