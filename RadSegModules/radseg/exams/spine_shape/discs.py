"""What lies between two bodies. An endplate is its back and its front corner."""

from bisect import bisect_left

import numpy as np

from radseg.geometry.lines import cross, dot, unit


def disc_height(upper_back: complex, upper_front: complex, lower_back: complex, lower_front: complex) -> float:
    """The mean gap at the front and the back, across the line that bisects the endplates."""
    bisector = unit(unit(upper_front - upper_back) + unit(lower_front - lower_back))
    return abs(cross(bisector, upper_front + upper_back - lower_front - lower_back)) / 2


def slip(upper_back: complex, lower_back: complex, lower_front: complex) -> float:
    """Positive when the upper body lies forward."""
    return dot(upper_back - lower_back, unit(lower_front - lower_back))


def meyerding_grade(percent: float) -> int:
    """Of a forward slip. 0 is under 5 %."""
    return 0 if percent < 5 else 1 + bisect_left((25, 50, 75, 100), round(percent, 6))


def genant_grade(smallest_ratio: float) -> int:
    loss = round(100 * (1 - smallest_ratio), 6)
    return 0 if loss < 20 else 1 + bisect_left((25, 40), loss)


def spacing(upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """Long's spacing: from the curve midway between two endplates to the bone, where they face each other."""
    along = unit(complex(upper[-1] - upper[0] + lower[-1] - lower[0]))
    upper, lower = upper / along, lower / along
    x = np.linspace(max(upper[0].real, lower[0].real), min(upper[-1].real, lower[-1].real), 20)
    middle = x + 0.5j * sum(np.interp(x, plate.real, plate.imag) for plate in (upper, lower))
    dense = np.concatenate([np.interp(np.linspace(0, len(p) - 1, 200), np.arange(len(p)), p) for p in (upper, lower)])
    return np.abs(middle[:, None] - dense).min(1)
