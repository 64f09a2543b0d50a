"""Hu's first four invariant moments, of the filled polygon."""

import numpy as np


def hu_moments(outlines: np.ndarray) -> np.ndarray:
    """In complex form they are |c11|, |c20|², |c30|² and |c21|², which Green's theorem gives from the sides."""
    nodes, weights = np.polynomial.legendre.leggauss(3)

    def moment(points: np.ndarray, p: int, q: int) -> np.ndarray:
        steps = (np.roll(points, -1, 1) - points)[..., None]
        z = points[..., None] + steps * (nodes + 1) / 2
        return (z**p * z.conj() ** (q + 1) * steps * weights).sum((1, 2)) / (4j * (q + 1))

    area = moment(outlines, 0, 0).real
    centred = (outlines - (moment(outlines, 1, 0) / area)[:, None]) / np.sqrt(np.abs(area))[:, None]
    c11, c20, c30, c21 = (np.abs(moment(centred, *order)) for order in ((1, 1), (2, 0), (3, 0), (2, 1)))
    return np.column_stack((c11, c20**2, c30**2, c21**2))
