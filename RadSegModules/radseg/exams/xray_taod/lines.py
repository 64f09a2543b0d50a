"""The cranio-cervical measurements, as geometry."""

import math
from dataclasses import replace

from radseg.core.measurement import Measurement, grouped
from radseg.core.on_points import Corner, OnPoints
from radseg.geometry.lines import cross, dot, turn

DISLOCATION, ATLANTO_AXIAL = "atlanto-occipital dislocation", "atlanto-axial joint"
_C2_BODY = ("C2_anterior_superior", "C2_posterior_superior", "C2_posterior_inferior", "C2_anterior_inferior")
_C7_PLATE = ("C7_posterior_inferior", "C7_anterior_inferior")
_FORWARD = (
    ("C1_anterior_arch", "C1_posterior_arch"),
    ("basion", "opisthion"),
    ("hard_palate", "opisthion"),
    ("dens_anterior", "dens_posterior"),
    ("C2_anterior_inferior", "C2_posterior_inferior"),
)
_UP = (("dens_tip", "C2_posterior_inferior"), ("C2_posterior_superior", "C2_posterior_inferior"))


def measure_lines(points: OnPoints, upright: bool) -> dict[str, Measurement]:
    forward, up = points.direction(_FORWARD), points.direction(_UP)
    groups = {
        DISLOCATION: {
            "BDI": points.distance("basion", "dens_tip"),
            "BAI": points.offset("basion", "C2_posterior_superior", "C2_posterior_inferior", forward),
            "Powers": _powers(points),
        },
        ATLANTO_AXIAL: {"ADI": _adi(points), "SAC": points.distance("dens_posterior", "C1_posterior_arch")},
        "basilar invagination": {
            "McGregor": points.offset("dens_tip", "hard_palate", "occiput_lowest", up),
            "Chamberlain": points.offset("dens_tip", "hard_palate", "opisthion", up),
            "McRae": points.offset("dens_tip", "basion", "opisthion", up),
            "Wackenheim": points.offset("dens_tip", "clivus_upper", "basion", forward and -forward),
        },
        "alignment": {
            "C2_C7_Cobb": points.oriented(_cobb(points, forward or 1, up or 1j), forward, up),
            "C2_C7_SVA": points.oriented(_sva(points, forward or 1, upright), forward),
        },
    }
    return grouped(groups)


def _adi(points: OnPoints) -> Measurement:
    """Its points lie side by side and err together: on the validation films, by under half of what is summed."""
    found = points.distance("C1_anterior_arch", "dens_anterior")
    return replace(found, uncertainty=found.uncertainty / 2)


def _powers(points: OnPoints) -> Measurement:
    names = ("basion", "C1_posterior_arch", "opisthion", "C1_anterior_arch")
    return points.measure(names, "", lambda b, c, o, a: abs(b - c) / abs(o - a), lambda *_: [names[:2], names[2:]])


def _cobb(points: OnPoints, forward: complex, up: complex) -> Measurement:
    names = ("C2_posterior_inferior", "C2_anterior_inferior", *_C7_PLATE)
    handedness = math.copysign(1, cross(forward, up))

    def lines(back: complex, front: complex, low_back: complex, low_front: complex) -> list[tuple[Corner, ...]]:
        # The endplates meet far off the film, so C2's is carried down to C7's.
        return [(low_back + front - back, names[2], names[3]), names[:2]]

    return points.measure(names, "deg", lambda b2, f2, b7, f7: handedness * turn(f7 - b7, f2 - b2), lines)


def _sva(points: OnPoints, forward: complex, upright: bool) -> Measurement:
    if not upright:
        return Measurement(None, "mm", "The film is not known to be upright.")
    level = max((1, -1, 1j, -1j), key=lambda edge: dot(edge, forward))  # The film may lie on its side.

    def ahead(*places: complex) -> float:
        return dot(sum(places[:4]) / 4 - places[4], level)

    def lines(*places: complex) -> list[tuple[Corner, ...]]:
        plumb = places[4] + ahead(*places) * level
        return [("C7_posterior_superior", plumb), (sum(places[:4]) / 4, plumb)]

    return points.measure((*_C2_BODY, "C7_posterior_superior"), "mm", ahead, lines)
