"""How results are put into words, alike in the panel, the scene and pictures."""

from collections.abc import Mapping
from typing import Any

from radseg.core.measurement import Measurement, unit_text
from radseg.imaging.image import Calibration

CURVE_COLOURS = ((30, 160, 230), (230, 110, 160), (70, 180, 90))
_PLANES = {
    "detector": ", at the detector",
    "film": ", on the film",
    "patient_calibrated": ", corrected for magnification",
}


def label(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def remarks(measurement: Measurement) -> str:
    if measurement.value is None:
        return ""
    flags = ("provisional",) * measurement.provisional + ("edited",) * measurement.edited
    return ", ".join(filter(None, (measurement.range, *flags)))


def explanation(measurement: Measurement) -> str:
    reference = measurement.reference
    return measurement.reason or (f"{reference.text}; {reference.source}" if reference else "")


def scale_text(calibration: Calibration | None) -> str:
    if calibration is None:
        return "None: lengths and areas need one."
    sizes = " x ".join(dict.fromkeys(f"{size:.4g}" for size in calibration.mm_per_pixel))
    return f"{sizes} mm per pixel ({calibration.source}{_PLANES.get(calibration.plane, '')})"


def titled(name: str, unit: str) -> str:
    return label(name) + f" ({unit_text(unit).strip()})" * bool(unit)


def review_text(findings: Mapping[str, Any]) -> str:
    review = findings.get("review")
    if not review:
        return "Not reviewed."
    return f"{label(review['decision'])} by {review['by']} on {review['at'][:16].replace('T', ' ')} UTC."
