"""Points from heat maps, as (x, y) finer than a cell."""

import numpy as np

_REACH = 3


def peak(heat: np.ndarray, near: np.ndarray | None = None, within: float = 2) -> tuple[np.ndarray, float]:
    """The highest spot, anywhere or `within` some cells of `near`, and its height."""
    size = np.array(heat.shape[::-1])
    low, high = np.zeros(2, int), size
    if near is not None:
        low = np.clip(np.round(near - within), 0, size - 1).astype(int)
        high = np.clip(np.round(near + within) + 1, 1, size).astype(int)
    part = heat[low[1] : high[1], low[0] : high[0]]
    top = low + np.unravel_index(part.argmax(), part.shape)[::-1]
    height = float(heat[top[1], top[0]])
    low, high = np.maximum(top - _REACH, 0), np.minimum(top + _REACH + 1, size)
    weights = (heat[low[1] : high[1], low[0] : high[0]] - 0.2 * height).clip(0) + 1e-12
    rows, columns = np.indices(weights.shape)
    return low + np.array(((weights * columns).sum(), (weights * rows).sum())) / weights.sum(), height


def all_peaks(heat: np.ndarray, least: float, apart: int = 2) -> np.ndarray:
    from scipy import ndimage

    tops = (heat >= least) & (heat == ndimage.maximum_filter(heat, 2 * apart + 1))
    return np.argwhere(tops)[:, ::-1]
