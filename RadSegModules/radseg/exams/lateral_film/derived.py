"""What follows from the marks: the two landmarks that the labels lack, and where the skull says the basion is."""

import numpy as np

from radseg.exams.lateral_film.marking import Marking
from radseg.exams.lateral_film.sheets import UNSURE
from radseg.geometry.contours import resampled

_CLIVUS_MM = 10
_FINELY = 3000  # Places along an outline. With fewer, rounding errors make a point jump to the next.
# The basion's place, with the opisthion at 0 and the palate at 1, and its usual and greatest stray in training.
_BASION, _USUAL_STRAY, _GREATEST_STRAY = 0.413 + 0.032j, 0.033, 0.08


def add_derived_points(marking: Marking) -> None:
    points, per_pixel = marking.labels.points, (1, 1j) @ np.linalg.inv(marking.pose.axes)

    def around(point: str, outline: np.ndarray) -> np.ndarray:
        """Millimetres backward (real) and downward (imaginary) from a landmark."""
        # Not a matrix product: numpy's threads would wake for it, and then compete with torch's.
        return np.asarray(((outline - points[point]) * per_pixel).sum(1))

    def add(name: str, place: np.ndarray, like: str) -> None:
        points[name] = place
        marking.heat[name], marking.scatter[name] = marking.heat[like], marking.scatter[like]

    if "basion" in marking.labels.outlines:
        clivus = resampled(marking.labels.outlines["basion"], _FINELY)
        offsets = around("basion", clivus)
        reach = min(_CLIVUS_MM, 0.75 * np.abs(offsets).max())
        add("clivus_upper", clivus[np.argmax(offsets.real - 10 * np.abs(np.abs(offsets) - reach))], "basion")
    plate = ("C2_anterior_inferior", "C2_posterior_inferior")
    if "C2" in marking.labels.outlines and all(name in points for name in (*plate, "C2_posterior_superior")):
        axis = resampled(marking.labels.outlines["C2"], _FINELY)
        forward = around(plate[1], points[plate[0]][None])
        offsets = around("C2_posterior_superior", axis) / (forward / np.abs(forward))
        add("C2_anterior_superior", axis[np.argmax(offsets.real - 10 * np.abs(offsets.imag))], "C2_posterior_superior")


def check_the_basion(marking: Marking) -> None:
    """The skull is rigid, so a basion that has not moved with it is as uncertain as it is far off."""
    names = ("basion", "opisthion", "hard_palate")
    if all(marking.heat.get(name, 0) > UNSURE for name in names):
        places = np.linalg.solve(marking.pose.axes, np.transpose([marking.labels.points[name] for name in names]))
        basion, opisthion, palate = places.T @ (1, 1j)
        stray = abs((basion - opisthion) / (palate - opisthion) - _BASION)
        if stray > _GREATEST_STRAY:
            error = (stray / 1.5 + _USUAL_STRAY) * abs(palate - opisthion)
            marking.scatter["basion"] = max(marking.scatter["basion"], error)
