"""A body's dense outline: `SIDE` points along each side, from the upper front corner backwards.

Points are complex numbers, in a plane with square pixels.
"""

from collections.abc import Callable

import numpy as np

SIDE = 16
COUNT = 4 * SIDE
_REACH = 0.045  # Of the body's depth: how far the active contour may leave its start.
_OFFSETS = np.linspace(-1, 1, 13)
_STIFFNESS, _PULL = 5.0, 0.5


def through_sides(loop: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Any closed line as a dense outline, split at its points nearest to the four corners."""
    at = np.abs(loop[:, None] - corners).argmin(0)
    if (at[1] - at[0]) % len(loop) > (at[3] - at[0]) % len(loop):
        loop, at = loop[::-1], len(loop) - 1 - at
    sides = []
    for start, end in zip(at, np.roll(at, -1), strict=True):
        side = np.roll(loop, -start)[: (end - start) % len(loop) + 1]
        along = np.append(0, np.abs(np.diff(side)).cumsum())
        sides.append(np.interp(np.arange(SIDE) / SIDE * along[-1], along, side))
    return np.concatenate(sides)


def through_points(points: np.ndarray) -> np.ndarray:
    """From four corners, or from eight points with the sides' middles between them."""
    per_point = COUNT // len(points)
    return np.interp(np.arange(COUNT), np.arange(len(points) + 1) * per_point, np.append(points, points[0]))


def with_corners_at(outline: np.ndarray, corners: np.ndarray) -> np.ndarray:
    return outline + through_points(corners - outline[::SIDE])


def on_the_cortex(outline: np.ndarray, grey_at: Callable[[np.ndarray], np.ndarray], freedom: float = 1) -> np.ndarray:
    """An active contour: each side moves to where the bone's brightness ends, smoothly, between its corners."""
    along = np.roll(outline, -1) - np.roll(outline, 1)
    outward = 1j * along / (np.abs(along) + 1e-9)
    outward *= np.sign((outward * (outline - outline.mean()).conj()).real.sum())
    depth = abs(outline[SIDE + SIDE // 2] - outline[-SIDE // 2])
    places = outline[:, None] + outward[:, None] * _OFFSETS * _REACH * freedom * depth
    step = outward[:, None] * 0.03 * depth
    edges = sum(
        grey_at(places + aside * along[:, None] - step) - grey_at(places + aside * along[:, None] + step)
        for aside in (-0.25, 0, 0.25)
    )
    costs = _PULL * _OFFSETS**2 / freedom - edges / (np.abs(edges).mean() + 1e-9) / 2
    costs[::SIDE] = np.where(_OFFSETS == 0, 0, 1e6)
    bending = _STIFFNESS * np.subtract.outer(_OFFSETS, _OFFSETS) ** 2
    total, choices = costs[0], []
    for cost in np.roll(costs, -1, 0):
        choices.append((total + bending).argmin(1))
        total = (total + bending).min(1) + cost
    path = [int(total.argmin())]
    for choice in choices[::-1]:
        path.append(int(choice[path[-1]]))
    chosen = _OFFSETS[path[:0:-1]]
    chosen = np.where(np.arange(COUNT) % SIDE, (np.roll(chosen, 1) + 2 * chosen + np.roll(chosen, -1)) / 4, 0)
    return outline + outward * chosen * _REACH * freedom * depth
