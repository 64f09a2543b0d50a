"""The reference lines and the distances to them, in one frame. Descent is positive below a line."""

import math
from dataclasses import replace

from radseg.core.measurement import Measurement, Reference, grouped
from radseg.core.on_points import OnPoints
from radseg.exams.pelvic_mri.anatomy import PCL_ENDS
from radseg.geometry.lines import cross, turn

PUBIS, TOP, JUNCTION = "pubis_inferior", "pubis_superior", "anorectal_junction"
ORGANS = ("bladder_base", "cervix")
_OBSTETRIC = "obstetric textbook figures"
_CONJUGATES = {
    "true_conjugate": (TOP, Reference("about 110 mm", _OBSTETRIC)),
    "obstetric_conjugate": ("pubis_posterior", Reference("about 105 mm; narrow under 100", _OBSTETRIC)),
    "diagonal_conjugate": (PUBIS, Reference("about 125 mm; narrow under 115", _OBSTETRIC)),
}
_ANGLE = Reference(
    "healthy means: 100° at rest, 70° on squeeze, 120° on evacuation", "Tirumanisetty 2018, Neurogastroenterol Motil"
)


def below(at: dict[str, complex], start: str, end: str) -> complex | None:
    """The way down from a line that runs backward, told from the anatomy so that a mirror changes nothing."""
    behind = next((at[name] for name in (*PCL_ENDS, "promontory") if name in at), None)
    if behind is None or not {PUBIS, TOP, start, end} <= at.keys():
        return None
    return 1j * math.copysign(1, cross(behind - at[PUBIS], at[PUBIS] - at[TOP])) * (at[end] - at[start])


def measure_lines(points: OnPoints, pcl_end: str) -> dict[str, Measurement]:
    def descent(name: str, start: str = PUBIS, end: str = pcl_end) -> Measurement:
        return points.offset(name, start, end, below(points.at, start, end))

    groups = {
        "reference lines": {
            "PCL": replace(
                points.distance(PUBIS, pcl_end),
                reference=Reference(f"to the {pcl_end.replace('_', ' ')}", "your choice"),
            ),
            **{f"PCL_to_{end}": points.distance(PUBIS, end) for end in PCL_ENDS if end != pcl_end},
            "MPL": points.measure(
                (TOP, PUBIS), "mm", lambda t, i: abs(t - i), lambda t, i: [(TOP, PUBIS), (PUBIS, 2.5 * i - 1.5 * t)]
            ),
            "H": points.distance(PUBIS, JUNCTION),
            "M": descent(JUNCTION),
        },
        "descent": {
            **{f"{name}_descent": descent(name) for name in ORGANS},
            f"{JUNCTION}_descent": replace(descent(JUNCTION), drawings=()),
            **{f"{name}_below_H": replace(descent(name, PUBIS, JUNCTION), drawings=()) for name in ORGANS},
            **{f"{name}_below_MPL": replace(descent(name, TOP, PUBIS), drawings=()) for name in (*ORGANS, JUNCTION)},
        },
        "conjugates": {
            n: replace(points.distance("promontory", end), reference=usual) for n, (end, usual) in _CONJUGATES.items()
        },
        "from your own points": {
            "enterocele": _assessed(descent("peritoneum_lowest"), points),
            "rectocele_depth": _assessed(
                points.offset(
                    "rectocele", "anal_front_upper", "anal_front_lower", points.direction([(PUBIS, JUNCTION)])
                ),
                points,
            ),
            "anorectal_angle": replace(_assessed(_anorectal_angle(points), points), reference=_ANGLE),
        },
    }
    return grouped(groups)


def _anorectal_angle(points: OnPoints) -> Measurement:
    names = ("rectal_wall", JUNCTION, "anal_canal")
    return points.measure(names, "deg", lambda wall, at, canal: abs(turn(wall - at, canal - at)), lambda *_: [names])


def _assessed(found: Measurement, points: OnPoints) -> Measurement:
    missing = [name.replace("_", " ") for name in found.rests_on if name not in points.at]
    return replace(found, reason=f"Not assessed. Place: {', '.join(missing)}.") if missing else found
