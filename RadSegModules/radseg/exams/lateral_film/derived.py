"""The two landmarks that the labels lack, read off the outlines."""

import numpy as np

from radseg.exams.lateral_film.marking import Marking
from radseg.geometry.contours import resampled

_CLIVUS_MM = 10


def add_derived_points(marking: Marking) -> None:
    points, axes = marking.labels.points, marking.pose.axes

    def around(point: str, outline: np.ndarray) -> np.ndarray:
        """Millimetres backward (real) and downward (imaginary) from a landmark."""
        return np.asarray(np.linalg.solve(axes, (outline - points[point]).T).T @ (1, 1j))

    def add(name: str, place: np.ndarray, like: str) -> None:
        points[name] = place
        marking.heat[name], marking.scatter[name] = marking.heat[like], marking.scatter[like]

    if "basion" in marking.labels.outlines:
        clivus = resampled(marking.labels.outlines["basion"], 200)
        offsets = around("basion", clivus)
        reach = min(_CLIVUS_MM, 0.75 * np.abs(offsets).max())
        add("clivus_upper", clivus[np.argmax(offsets.real - 10 * np.abs(np.abs(offsets) - reach))], "basion")
    plate = ("C2_anterior_inferior", "C2_posterior_inferior")
    if "C2" in marking.labels.outlines and all(name in points for name in (*plate, "C2_posterior_superior")):
        axis = resampled(marking.labels.outlines["C2"], 300)
        forward = around(plate[1], points[plate[0]][None])
        offsets = around("C2_posterior_superior", axis) / (forward / np.abs(forward))
        add("C2_anterior_superior", axis[np.argmax(offsets.real - 10 * np.abs(offsets.imag))], "C2_posterior_superior")
