"""Each body's heights and osteophytes, and each disc's height and slip."""

from collections.abc import Callable
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from radseg.core.annotation import Annotation, Contour, Point, Sheet, View
from radseg.core.case import Case
from radseg.core.measurement import Assessment, Measurement, Reading, Reference
from radseg.core.on_points import OnPoints
from radseg.exams.lateral_film.protocol import CORNERS
from radseg.exams.spine_shape import discs
from radseg.exams.spine_shape.anatomy import BODIES, DISCS, FILM
from radseg.exams.spine_shape.body import Body
from radseg.exams.spine_shape.sheets import in_plane
from radseg.imaging.image import Image

_GRADED = ("L1", "L2", "L3", "L4")
_GENANT = Reference("1: 20 to 25 % lost, 2: to 40 %, 3: more; from ratios alone", "Genant 1993, J Bone Miner Res")
_MEYERDING = Reference(
    "1: 5 to 25 % forward, 2: to 50 %, 3: to 75 %, 4: to 100 %", "Meyerding 1932, Surg Gynecol Obstet"
)
_BODIES: WeakKeyDictionary[Image, WeakKeyDictionary[Contour, Body]] = WeakKeyDictionary()


def measure(case: Case, annotation: Annotation) -> Assessment:
    image, sheet = case.image, annotation[View(FILM)]
    known = _BODIES.setdefault(image, WeakKeyDictionary())  # A drag changes one body.
    contours = {level: sheet.contours[level] for level in BODIES if level in sheet.contours}
    bodies = {level: known.setdefault(one, Body(in_plane(image, one.loops[0]))) for level, one in contours.items()}
    derived = {
        name: point for level, body in bodies.items() for name, point in _derived(image, sheet, level, body).items()
    }
    points = OnPoints(image, {**sheet.points, **derived})
    measurements: dict[str, Measurement] = {}
    for upper, lower in DISCS:
        found = _between(points, upper, lower) | (
            _of_body(points, lower, bodies[lower], contours[lower]) if lower in bodies else {}
        )
        if upper == "L1" and upper in bodies:
            found = _of_body(points, upper, bodies[upper], contours[upper]) | found
        measurements |= found
    measurements |= _height_losses(points, measurements, bodies, case.patient("age"))
    if image.calibration is None:
        measurements = {name: found.without_a_scale() for name, found in measurements.items()}
    concerns = (
        [contour.doubt for contour in contours.values() if contour.doubt] if bodies else ["No vertebra is outlined."]
    )
    return Assessment(measurements, {View(FILM): Reading(measurements, derived)}, {}, tuple(concerns))


def _derived(image: Image, sheet: Sheet, level: str, body: Body) -> dict[str, Point]:
    """With the two front corners, which are the osteophytes' tips, these are the nine points."""
    contour = sheet.contours[level]
    places = {f"{corner}_spur_free": at for corner, at in zip(CORNERS, body.spur_free, strict=True)} | body.middles
    lps = image.from_plane([(at.real, at.imag) for at in places.values()])
    return {
        f"{level}_{name}": Point(at, placed_by=contour.placed_by, confidence=contour.confidence, doubt=contour.doubt)
        for name, at in zip(places, lps, strict=True)
    }


def _corner(points: OnPoints, level: str, corner: str) -> str:
    """C2 and S1 have no outline to take the spurs off."""
    name = f"{level}_{corner}"
    return f"{name}_spur_free" if f"{name}_spur_free" in points.at else name


def _of_body(points: OnPoints, level: str, body: Body, contour: Contour) -> dict[str, Measurement]:
    def height(wall: str) -> tuple[str, str]:
        return _corner(points, level, f"{wall}_superior"), _corner(points, level, f"{wall}_inferior")

    def over_posterior(ends: tuple[str, str]) -> Measurement:
        return points.measure((*ends, *height("posterior")), "", lambda a, b, c, d: abs(a - b) / abs(c - d))

    middle = (f"{level}_superior_middle", f"{level}_inferior_middle")
    shape = Measurement(None, rests_on=(level,), provisional=bool(contour.doubt), edited=contour.placed_by == "user")
    found = {
        "anterior_height": points.distance(*height("anterior")),
        "middle_height": points.distance(*middle),
        "posterior_height": points.distance(*height("posterior")),
        "wedge_ratio": over_posterior(height("anterior")),
        "biconcave_ratio": over_posterior(middle),
        "solidity": replace(shape, value=body.solidity),
    }
    for name, corner in (("upper", 0), ("lower", 3)):
        found[f"{name}_spur"] = replace(shape, value=body.protrusions[corner], unit="mm")
        found[f"{name}_spur_ratio"] = replace(shape, value=body.protrusions[corner] / body.depth)
        found[f"{name}_corner_radius"] = replace(shape, value=body.sharpness(corner))
        found[f"{name}_corner_opening"] = replace(shape, value=100 * body.opened_away(corner), unit="%")
    return {f"{level}_{name}": replace(one, group=level) for name, one in found.items()}


def _between(points: OnPoints, upper: str, lower: str) -> dict[str, Measurement]:
    names = [
        _corner(points, level, f"{wall}_{plate}")
        for level, plate in ((upper, "inferior"), (lower, "superior"))
        for wall in ("posterior", "anterior")
    ]
    if not set(names) <= points.at.keys():
        return {}

    def of_plates(unit: str, value: Callable[..., float]) -> Measurement:
        return points.measure(names, unit, value)

    percent = of_plates("%", lambda a, _, c, d: 100 * discs.slip(a, c, d) / abs(d - c))
    found = {
        "disc_height": of_plates("mm", discs.disc_height),
        "disc_ratio": of_plates("", lambda a, b, c, d: 2 * discs.disc_height(a, b, c, d) / (abs(b - a) + abs(d - c))),
        "slip": of_plates("mm", lambda a, _, c, d: discs.slip(a, c, d)),
        "slip_percent": percent,
        "Meyerding_grade": _graded(percent, discs.meyerding_grade, _MEYERDING),
    }
    return {f"{upper}_{lower}_{name}": replace(one, group=f"{upper} to {lower}") for name, one in found.items()}


def _height_losses(
    points: OnPoints, found: dict[str, Measurement], bodies: dict[str, Body], age: float | None
) -> dict[str, Measurement]:
    losses = {}
    for level in bodies:
        column = [
            level,
            *(other for pair in DISCS if level in pair for other in pair if other != level and other in bodies),
        ]
        ends = [_corner(points, one, f"posterior_{plate}") for one in column for plate in ("superior", "inferior")]
        crush = (
            points.measure(ends, "", _crush)
            if len(column) > 1
            else Measurement(None, reason="It has no outlined neighbour.")
        )
        losses[f"{level}_crush_ratio"] = crush
        if level in _GRADED and (age is None or age >= 18):
            ratios = (crush, found[f"{level}_wedge_ratio"], found[f"{level}_biconcave_ratio"])
            smallest = min(ratios, key=lambda one: np.inf if one.value is None else one.value)
            losses[f"{level}_Genant_grade"] = _graded(smallest, discs.genant_grade, _GENANT)
    return {name: replace(one, group="height loss") for name, one in losses.items()}


def _crush(*ends: complex) -> float:
    own, *others = (abs(top - bottom) for top, bottom in zip(ends[::2], ends[1::2], strict=True))
    return own * len(others) / sum(others)


def _graded(found: Measurement, grade: Callable[[float], int], reference: Reference) -> Measurement:
    value = None if found.value is None else grade(found.value)
    return replace(found, value=value, unit="", uncertainty=0.0, reference=reference)
