"""The case's numbers: one frame for each site, and the sites compared."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.measurement import Assessment, Measurement, Reading
from radseg.errors import RadSegError
from radseg.exams.median_nerve import ranges
from radseg.exams.median_nerve.anatomy import FOREARM, INLET, NERVE, PRONATOR, SECOND_BRANCH
from radseg.exams.median_nerve.shape import NOT_FOUND, read_frame

_SWEEP_SPREAD = 0.25  # Of the median, between the 10th and the 90th percentile.


@dataclass
class _Site:
    readings: list[Reading]
    frame: int = 0
    measurements: dict[str, Measurement] = field(default_factory=dict)
    concerns: list[str] = field(default_factory=list)

    @cached_property
    def curve(self) -> dict[int, float]:
        areas = (reading.measurements["CSA"].value for reading in self.readings)
        return {frame: area for frame, area in enumerate(areas) if area is not None}

    @property
    def bifid(self) -> bool:
        return f"{SECOND_BRANCH}D1" in self.measurements


def measure(case: Case, annotation: Annotation) -> Assessment:
    sites = {role: _measure_site(case, annotation, role) for role in case.images}
    age = case.patient("age")
    if INLET in sites:
        at_inlet = sites[INLET].measurements
        at_inlet["CSA"] = at_inlet["CSA"].compared(ranges.INLET_CSA, age)
    measurements: dict[str, Measurement] = {}
    concerns, notes = [], []
    for role, site in sites.items():
        prefix, label = ("", "") if role == case.role else (f"{role}_", f"{role.capitalize()}: ")
        measurements |= {prefix + name: found for name, found in site.measurements.items()}
        concerns += [label + concern for concern in site.concerns]
        if site.bifid:
            notes.append(f"{label}The nerve is bifid. CSA and perimeter cover both branches.")
    measurements |= _between_sites(sites, age)
    readings = {
        View(role, frame): reading for role, site in sites.items() for frame, reading in enumerate(site.readings)
    }
    frames = {role: site.frame for role, site in sites.items()}
    curves = {role: {"CSA": site.curve} for role, site in sites.items() if len(site.curve) > 1}
    return Assessment(measurements, readings, frames, tuple(concerns), tuple(notes), curves)


def _measure_site(case: Case, annotation: Annotation, role: str) -> _Site:
    image, picked = case.images[role], case.hint("frame", role)
    count = len(image.planes)
    site = _Site([read_frame(image, annotation[View(role, frame)]) for frame in range(count)])
    if picked is not None and picked >= count:
        raise RadSegError(f"There is no frame {picked}: the frames are 0 to {count - 1}.")
    over_frames = _report_median(site, role, picked) if count > 1 else {}
    site.measurements = {**site.readings[site.frame].measurements, **over_frames}
    nerve, size = annotation[View(role, site.frame)].masks.get(NERVE), site.measurements["CSA"]
    if size.reason == NOT_FOUND:
        site.concerns.append(f"{NOT_FOUND} If it is in the picture, click on it.")
    elif nerve and nerve.doubt:
        site.concerns.append(f"{nerve.doubt} Check it, then confirm or correct it.")
    smallest, largest = ranges.PLAUSIBLE_CSA
    if size.value is not None and not smallest <= size.value <= largest:
        site.concerns.append(f"A CSA of {size.text} is implausible. Check the scale and outline.")
    return site


def _report_median(site: _Site, role: str, picked: int | None) -> dict[str, Measurement]:
    """Choose the frame with the median area, so that the numbers and the drawing are one frame's."""
    sizes = {frame: one.size for frame, one in enumerate(site.readings) if one.size}
    confident = [frame for frame in sizes if site.readings[frame].confident]
    counted = sorted(confident or sizes, key=sizes.__getitem__)
    site.frame = picked if picked is not None else counted[(len(counted) - 1) // 2] if counted else 0
    result = {"confident_frames": Measurement(len(confident))}
    if not counted:
        return result
    low, first, median, third, high = np.percentile([sizes[f] for f in counted], (10, 25, 50, 75, 90))
    own = replace(site.readings[counted[0]].measurements["CSA"], uncertainty=0.0)
    for name, value in (("CSA_median", median), ("CSA_IQR", third - first)):
        result[name] = own if own.value is None else replace(own, value=float(value))
    if picked is None and high - low > _SWEEP_SPREAD * median:
        site.concerns.append(f"The area changes along the loop, as in a sweep. Pick the {role} frame.")
    if picked is None and role == INLET and 0 < len(confident) < len(site.readings) / 2:
        site.concerns.append("Under half of the frames have a confident outline. Pick the inlet frame.")
    return result


def _between_sites(sites: dict[str, _Site], age: float | None) -> dict[str, Measurement]:
    result = {}
    for role, name in ((FOREARM, "wrist_to_forearm_ratio"), (PRONATOR, "CSA_difference")):
        if INLET not in sites or role not in sites:
            continue
        wrist, above = (sites[site].measurements["CSA"] for site in (INLET, role))
        both = Measurement(
            None,
            "" if role == FOREARM else "mm2",
            rests_on=(NERVE,),
            provisional=wrist.provisional or above.provisional,
            edited=wrist.edited or above.edited,
        )
        if wrist.value is None or above.value is None:
            # Even the ratio needs both scales: the depth setting can differ between the images.
            lacking, why = (INLET, wrist.reason) if wrist.value is None else (role, above.reason)
            result[name] = replace(both, reason=f"{lacking.capitalize()}: {why}")
        elif role == FOREARM:
            ratio = wrist.value / above.value
            error = ratio * np.hypot(wrist.uncertainty / wrist.value, above.uncertainty / above.value)
            found = replace(both, value=ratio, uncertainty=float(error))
            result[name] = found.compared(ranges.WRIST_TO_FOREARM, age)
        else:
            error = np.hypot(wrist.uncertainty, above.uncertainty)
            found = replace(both, value=wrist.value - above.value, uncertainty=float(error))
            limit = ranges.BIFID_DIFFERENCE if sites[INLET].bifid else ranges.DIFFERENCE
            result[name] = found.compared(limit, age)
    return result
