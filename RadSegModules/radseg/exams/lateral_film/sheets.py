"""A film's marking as the points and masks of an annotation."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from radseg.core.annotation import Sheet
from radseg.errors import RadSegError
from radseg.exams.lateral_film.protocol import SKULL_POINTS
from radseg.imaging.image import Image

if TYPE_CHECKING:
    from radseg.exams.lateral_film.marking import Marking

_FAINT = (*SKULL_POINTS, "dens_tip", "clivus_upper")  # Under the shadows of the mastoid and the jaw.
UNSURE = 0.3
_SCALE_RATIOS = (0.5, 1.7)  # Of an average adult's neck: from an infant's to a much magnified one.


def the_film(image: Image) -> np.ndarray:
    if len(image.planes) > 1:
        raise RadSegError(f"The image has {len(image.planes)} frames or slices; this exam needs one film.")
    return np.asarray(image.planes[0])


def rated(sheet: Sheet, image: Image, marking: "Marking") -> Sheet:
    """With the model's confidence in each mark, and the error to expect of each point."""
    millimetre = float(np.linalg.norm(image.index_to_lps[:3, :2] @ marking.pose.axes[:, 0]))
    points = {}
    for name, point in sheet.points.items():
        heat = marking.heat[name]
        points[name] = replace(
            point,
            confidence=round(heat, 3),
            spread=expected_error(name, heat, marking.scatter[name]) * millimetre,
            doubt=f"The {name.replace('_', ' ')} is uncertain." if heat < UNSURE else None,
        )
    masks = {n: replace(m, confidence=round(marking.outline_confidence[n], 3)) for n, m in sheet.masks.items()}
    return Sheet(points, sheet.contours, masks)


def expected_error(name: str, heat: float, scatter: float) -> float:
    """The standard error along one axis in millimetres, fitted on the validation films."""
    return float(np.hypot((0.12 + 1.3 * (1 - heat)) * (1.9 if name in _FAINT else 1), scatter))


def scale_concerns(image: Image, marking: "Marking") -> tuple[str, ...]:
    ratio = np.linalg.norm(image.pixel_size * marking.pose.axes[:, 0])
    if image.calibration is None or _SCALE_RATIOS[0] <= ratio <= _SCALE_RATIOS[1]:
        return ()
    return (f"At this scale the neck is {ratio:.2g} times the usual size. Check the scale.",)
