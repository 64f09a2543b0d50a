"""Closed outlines in a plane, as [n, 2] arrays whose last point joins the first."""

import numpy as np


def as_pairs(points: np.ndarray) -> np.ndarray:
    """Complex numbers as [..., 2]."""
    return np.stack((points.real, points.imag), -1)


def signed_area(loop: np.ndarray) -> float:
    x, y = (loop - loop[0]).T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def area(loop: np.ndarray) -> float:
    return abs(signed_area(loop))


def perimeter(loop: np.ndarray) -> float:
    return float(np.linalg.norm(np.roll(loop, -1, 0) - loop, axis=1).sum())


def rectangle_axes(loop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The long and the short centre line, each [2, 2], of the least-area enclosing rectangle."""
    from scipy.spatial import ConvexHull

    hull = loop[ConvexHull(loop).vertices] @ (1, 1j)
    edges = np.roll(hull, -1) - hull
    turns = edges / np.abs(edges)  # One side of that rectangle lies along an edge of the hull.
    turned = hull / turns[:, None]
    low = turned.real.min(1) + 1j * turned.imag.min(1)
    size = turned.real.max(1) + 1j * turned.imag.max(1) - low
    best = np.argmin(size.real * size.imag)
    centre = (low[best] + size[best] / 2) * turns[best]
    sides = sorted((size[best].real * turns[best], 1j * size[best].imag * turns[best]), key=abs)
    lines = []
    for side in sides:
        rightward_or_down = max(side.real, side.imag, key=abs) > 0
        ends = centre + np.array((-0.5, 0.5)) * (side if rightward_or_down else -side)
        lines.append(as_pairs(ends))
    return lines[1], lines[0]


def resampled(loop: np.ndarray, count: int) -> np.ndarray:
    """`count` points at even steps along the outline, from its first point."""
    closed = np.vstack((loop, loop[:1]))
    along = np.append(0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum())
    wanted = np.linspace(0, along[-1], count, endpoint=False)
    return np.column_stack([np.interp(wanted, along, axis) for axis in closed.T])


def centroid(loop: np.ndarray) -> np.ndarray:
    here, following = loop - loop[0], np.roll(loop, -1, 0) - loop[0]
    weights = here[:, 0] * following[:, 1] - here[:, 1] * following[:, 0]
    return np.asarray(loop[0] + weights @ (here + following) / (3 * weights.sum()))


def solidity(loop: np.ndarray) -> float:
    from scipy.spatial import ConvexHull

    return float(area(loop) / ConvexHull(loop).volume)
