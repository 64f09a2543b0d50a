"""Volumes, the cochlea's size and duct length, the canals' angles and the meatus's diameter."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from radseg.core.annotation import Annotation, Sheet, View
from radseg.core.case import Case
from radseg.core.measurement import Assessment, Drawing, Measurement, Reading, Reference
from radseg.exams.temporal_bone.anatomy import DIAMETERS, HEAD, PARTS
from radseg.exams.temporal_bone.frames import CANALS, SIDES
from radseg.exams.temporal_bone.planes import plane_of
from radseg.geometry.fitting import angle_between_planes

_SERIES, _CANAL_SOURCE = "one small series", "Della Santina 2005, JARO"
_MEATUS = Reference("about 4 to 8 mm; under 2 is stenosis", "Erkoç 2012, Folia Morphol")
_ESCUDE, _ALEXIADES = "Escudé 2006, Audiol Neurootol", "Alexiades 2015, Otol Neurotol"
_TYPICAL = {
    "A": Reference("typically 8.75 ± 0.31 mm", _SERIES),
    "B": Reference("typically 6.53 ± 0.35 mm", _SERIES),
    "H": Reference("from the floor of the basal turn; protocols differ", "no limit"),
    "meatus_width": _MEATUS,
    "meatus_height": _MEATUS,
    "superior_posterior_angle": Reference("typically 86 ± 4°, folded below 90", _CANAL_SOURCE),
    "superior_lateral_angle": Reference("typically 90.6 ± 6.2°, folded below 90", _CANAL_SOURCE),
    "posterior_lateral_angle": Reference("typically 90.4 ± 4.9°, folded below 90", _CANAL_SOURCE),
}
_DUCT_LENGTHS: dict[str, tuple[Callable[[float], float], Reference]] = {
    "duct_length_Alexiades": (lambda a: 4.16 * a - 4, Reference("organ of Corti: 4.16 A - 4", _ALEXIADES)),
    "two_turn_length_Alexiades": (lambda a: 3.65 * (a - 1), Reference("first two turns: 3.65 (A - 1)", _ALEXIADES)),
    "duct_length_Escude": (lambda a: 2.62 * a * math.log1p(900 / 235), Reference("lateral wall to 900°", _ESCUDE)),
}
_NOTES = (
    "A closed canal does not exclude a dehiscence.",
    "A, and what follows from it, is provisional until you confirm the round window.",
)


def measure(case: Case, annotation: Annotation) -> Assessment:
    sheet, measurements = annotation[View(HEAD)], {}
    sides = [side for side in SIDES if any(name.startswith(side) for name, _ in sheet.marks())]
    for side in sides:
        own = {name: _diameter(sheet, side, *ends) for name, ends in DIAMETERS.items()}
        own |= _from_a(own["A"], case.hints.get("electrode_length"), annotation.facts.get(f"{side}_abnormal", False))
        own |= _angles(sheet, side) | {f"{name}_volume": _volume(sheet, f"{side}_{name}") for name in PARTS}
        for name, found in own.items():
            measurements[f"{side}_{name}"] = replace(
                found, group=f"{side} ear", reference=_TYPICAL.get(name, found.reference)
            )
    for name in PARTS if len(sides) == 2 else ():
        measurements[f"{name}_difference"] = _difference(*(measurements[f"{side}_{name}_volume"] for side in SIDES))
    provisional = any(found.provisional for found in measurements.values())
    concerns = () if sides else ("No ear is marked.",)
    return Assessment(measurements, {View(HEAD): Reading(measurements)}, {}, concerns, _NOTES[: 1 + provisional])


def _diameter(sheet: Sheet, side: str, *ends: str) -> Measurement:
    names = tuple(f"{side}_{end}" for end in ends)
    if not set(names) <= sheet.points.keys():
        return Measurement(None, "mm", "Its ends are not placed.", names)
    first, second = points = [sheet.points[name] for name in names]
    return Measurement(
        float(np.linalg.norm(first.lps - second.lps)),
        "mm",
        rests_on=names,
        drawings=(Drawing(np.array((first.lps, second.lps)), names),),
        uncertainty=sum(point.spread for point in points if not point.confirmed),
        provisional=any(point.doubt for point in points),
        edited=any(point.placed_by == "user" for point in points),
    )


def _from_a(a: Measurement, electrode_mm: float | None, abnormal: bool) -> dict[str, Measurement]:
    def derived(formula: Callable[[float], float], reference: Reference, unit: str = "mm") -> Measurement:
        if abnormal or not a.value:
            reason = "The formula holds only for a normally formed cochlea." if abnormal else "A is not measured."
            return Measurement(None, unit, reason, a.rests_on)
        value = formula(a.value)
        error = abs(formula(a.value + a.uncertainty) - value)
        return replace(a, value=value, unit=unit, drawings=(), uncertainty=error, reference=reference)

    found = {name: derived(*formula) for name, formula in _DUCT_LENGTHS.items()}
    if electrode_mm:
        reference = Reference(f"for {electrode_mm:g} mm along the lateral wall", _ESCUDE)
        angle = derived(lambda size: 235 * math.expm1(min(electrode_mm / (2.62 * size), 9)), reference, "deg")
        too_long = replace(angle, value=None, reason="The electrode is longer than this duct.")
        found["insertion_angle"] = too_long if (angle.value or 0) > 900 else angle
    return found


def _volume(sheet: Sheet, name: str) -> Measurement:
    mask = sheet.masks.get(name)
    if mask is None or not mask.volume:
        return Measurement(None, "mm3", "It was not found.", (name,))
    return Measurement(
        mask.volume, "mm3", rests_on=(name,), provisional=bool(mask.doubt), edited=mask.placed_by == "user"
    )


def _angles(sheet: Sheet, side: str) -> dict[str, Measurement]:
    angles = {}
    for pair in combinations(CANALS, 2):
        names = tuple(f"{side}_{canal}" for canal in pair)
        first, second = (plane_of(sheet.masks.get(name)) for name in names)
        found = Measurement(None, "deg", "A canal is missing or incomplete.", names)
        if first and second and not any(sheet.masks[name].doubt for name in names):
            edited = any(sheet.masks[name].placed_by == "user" for name in names)
            found = replace(found, value=angle_between_planes(first.normal, second.normal), reason=None, edited=edited)
        angles["_".join(canal.removesuffix("_canal") for canal in pair) + "_angle"] = found
    return angles


def _difference(left: Measurement, right: Measurement) -> Measurement:
    both = Measurement(None, "%", rests_on=left.rests_on + right.rests_on, group="left minus right, of their mean")
    if left.value is None or right.value is None:
        return replace(both, reason="It was found on one side at most.")
    value = 200 * (left.value - right.value) / (left.value + right.value)
    return replace(
        both, value=value, provisional=left.provisional or right.provisional, edited=left.edited or right.edited
    )
