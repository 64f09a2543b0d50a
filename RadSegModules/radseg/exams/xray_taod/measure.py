"""The film's numbers against their limits, and what asks for a review."""

from dataclasses import replace

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.measurement import Assessment, Measurement, Reading, Reference
from radseg.core.on_points import OnPoints
from radseg.exams.xray_taod import ranges
from radseg.exams.xray_taod.anatomy import FILM
from radseg.exams.xray_taod.lines import ATLANTO_AXIAL, DISLOCATION, measure_lines

_ADULT_AGE = 40
_ALWAYS = "Fractures and soft-tissue swelling are not assessed. Values within range do not exclude an injury."
_PLANES = {
    "detector": "Lengths are at the detector, as the limits are.",
    "unknown": "The scale is taken to be the detector's, as the limits are. If it is corrected, set the scale plane.",
    "patient": "Lengths are corrected for magnification, so the limits are divided by {:.3g}.",
}


def measure(case: Case, annotation: Annotation) -> Assessment:
    sheet, age = annotation[View(FILM)], case.patient("age")
    upright = case.hints.get("position", "upright" if case.image.header.upright else "") == "upright"
    plane, magnification, spread = _magnification(case)
    measurements, concerns = {}, []
    for name, found in measure_lines(OnPoints(case.image, sheet.points), upright).items():
        reference = ranges.reference_for(name, age, case.patient("sex"), upright)
        if found.unit == "mm" and found.value is not None and plane == "patient":
            reference = replace(reference, low=reference.low / magnification, high=reference.high / magnification)
            found = replace(found, uncertainty=found.uncertainty + spread * abs(found.value))
        found = found.compared(reference, age)
        if name == "ADI" and found.range == "outside" and case.patient("sex") is None:
            for_men = ranges.reference_for(name, age, "M", upright).high / magnification
            found = replace(found, range="borderline") if (found.value or 0) <= for_men else found
        measurements[name] = found
        if found.group in (DISLOCATION, ATLANTO_AXIAL):
            concerns += _concerns(name, found, reference)
            concerns += [doubt for n in found.rests_on if n in sheet.points and (doubt := sheet.points[n].doubt)]
    notes = (_PLANES[plane].format(magnification), _ALWAYS) if case.image.calibration else (_ALWAYS,)
    return Assessment(measurements, {View(FILM): Reading(measurements)}, {}, tuple(concerns), notes)


def _magnification(case: Case) -> tuple[str, float, float]:
    """Where the scale holds, what divides the limits, and that factor's relative uncertainty."""
    calibration = case.image.calibration
    stated = calibration.plane if calibration else "unknown"
    plane = case.hints.get("scale_plane") or {"film": "detector", "patient_calibrated": "patient"}.get(stated, stated)
    if plane != "patient":
        return plane, 1.0, 0.0
    if calibration and calibration.magnification:
        return plane, calibration.magnification, 0.0
    return plane, ranges.MAGNIFICATION, ranges.MAGNIFICATION_SPREAD


def _concerns(name: str, found: Measurement, reference: Reference) -> list[str]:
    if found.value is None:
        return [f"{name} is not measurable."]
    if found.range in ("outside", "borderline"):
        return [f"{name} is {found.text}: {found.range}."]
    # A missing verdict must not let a dislocation pass as `ok`.
    for_adults = reference.verdict(found.value, found.uncertainty, _ADULT_AGE)
    if found.range is None and for_adults in ("outside", "borderline"):
        return [f"{name} is {found.text}, which would be {for_adults} for an adult."]
    return []
