"""Outlines made comparable. Many at once are [shape, point] arrays of complex numbers."""

import numpy as np

from radseg.exams.spine_shape.outlines import through_points

TEMPLATE = through_points(
    np.array((-0.55 - 0.45j, -0.41j, 0.55 - 0.47j, 0.5, 0.55 + 0.45j, 0.37j, -0.55 + 0.5j, -0.48))
)


def normalised(outlines: np.ndarray) -> np.ndarray:
    """Running one way round, so that a mirrored film matches; centred, upright, and of perimeter 1."""
    outlines = outlines - outlines.mean(1, keepdims=True)
    enclosed = (outlines.conj() * np.roll(outlines, -1, 1)).imag.sum(1, keepdims=True)
    outlines = np.where(enclosed < 0, outlines.conj(), outlines)
    turn = (outlines[:, ::8].conj() * TEMPLATE[::8]).sum(1, keepdims=True)
    return outlines * turn / np.abs(turn) / np.abs(sides(outlines)).sum(1, keepdims=True)


def sides(outlines: np.ndarray) -> np.ndarray:
    return np.roll(outlines, -1, 1) - outlines


def turns(outlines: np.ndarray) -> np.ndarray:
    """The signed turn at each point, in radians."""
    steps = sides(outlines)
    return np.angle(steps * np.roll(steps, 1, 1).conj())


def arc_lengths(outlines: np.ndarray) -> np.ndarray:
    """Of each point from the first, as a share of the perimeter."""
    lengths = np.abs(sides(outlines))
    return (lengths.cumsum(1) - lengths) / lengths.sum(1, keepdims=True)


def evenly(outlines: np.ndarray, count: int) -> np.ndarray:
    # One interpolation serves all, with each outline on its own stretch of the axis.
    starts = 2 * np.arange(len(outlines))[:, None]
    along = np.column_stack((arc_lengths(outlines), np.ones(len(outlines)))) + starts
    return np.interp(
        np.arange(count) / count + starts, along.ravel(), np.column_stack((outlines, outlines[:, 0])).ravel()
    )


def procrustes_distance(query: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Between matched points. A mirror image is another shape."""
    query, others = query - query.mean(), others - others.mean(1, keepdims=True)
    overlap = np.abs(others @ query.conj()) ** 2 / np.vdot(query, query).real / (others.real**2 + others.imag**2).sum(1)
    return np.sqrt(np.maximum(1 - overlap, 0))
