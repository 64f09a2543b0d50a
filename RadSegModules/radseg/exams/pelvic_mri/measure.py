"""A study's numbers: the main image's lines, rest against strain, and the grades."""

from dataclasses import replace

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.measurement import Assessment, Measurement, ReadingsOnDemand
from radseg.exams.pelvic_mri.grades import GRADES
from radseg.exams.pelvic_mri.lines import JUNCTION, ORGANS, PUBIS
from radseg.exams.pelvic_mri.series import Series

_COMPARED = ("H", "M", *(f"{name}_descent" for name in (*ORGANS, JUNCTION)))
_NOT_VALIDATED = "Grading has not been validated on real prolapse. Weak effort hides a prolapse."


def measure(case: Case, annotation: Annotation) -> Assessment:
    study = {role: Series(case, annotation, role) for role in case.images}
    main, efforts = study[case.role], [series for series in study.values() if series.shows_effort]
    measurements = dict(main.reading(main.reported_frame).measurements)
    measurements |= _rest_and_strain(list(study.values()), efforts) | _grades(case, efforts)
    concerns = [
        point.doubt for series in study.values() for frame in series.points for point in frame.values() if point.doubt
    ]
    if (
        any(
            not {PUBIS, JUNCTION, ORGANS[0]} <= series.points[series.reported_frame].keys() for series in study.values()
        )
        or measurements["PCL"].value is None
    ):
        concerns.append("The PCL or a descent is not measurable. Place the missing points, or give the scale.")
    views = [View(role, frame) for role, series in study.items() for frame in range(len(series.points))]
    return Assessment(
        measurements,
        ReadingsOnDemand(views, lambda view: study[view.role].reading(view.frame)),
        {role: series.reported_frame for role, series in study.items()},
        tuple(dict.fromkeys(concerns)),
        (_NOT_VALIDATED,) * bool(efforts),
        {role: series.curves for role, series in study.items() if case.images[role].calibration},
    )


def _greatest(efforts: list[Series], name: str) -> Measurement:
    """Each compartment is taken at its own greatest descent, in whichever series and frame that is."""
    places = [
        (value, n, frame) for n, series in enumerate(efforts) for frame, value in series.values.get(name, {}).items()
    ]
    _, number, frame = max(places, default=(0, 0, efforts[0].reported_frame))
    return replace(efforts[number].reading(frame).measurements[name], drawings=())


def _rest_and_strain(study: list[Series], efforts: list[Series]) -> dict[str, Measurement]:
    if not efforts:
        return {}
    at_rest = next((s for s in study if s.manoeuvre == "rest"), next((s for s in efforts if len(s.points) > 1), None))
    found = {}
    if len(efforts[0].points) > 1:
        found["strain_frame"] = Measurement(efforts[0].reported_frame)
    if at_rest and len(at_rest.points) > 1:
        found["rest_frame"] = Measurement(at_rest.rest_frame)
    for name in _COMPARED:
        found[f"strain_{name}"] = strained = _greatest(efforts, name)
        if at_rest:
            found[f"rest_{name}"] = resting = replace(
                at_rest.reading(at_rest.rest_frame).measurements[name], drawings=()
            )
            found[f"{name}_change"] = _change(resting, strained)
    return {name: replace(one, group="rest and greatest strain") for name, one in found.items()}


def _change(before: Measurement, after: Measurement) -> Measurement:
    if before.value is None or after.value is None:
        return replace(after, value=None, reason=before.reason or after.reason)
    provisional, edited = before.provisional or after.provisional, before.edited or after.edited
    return replace(after, value=after.value - before.value, provisional=provisional, edited=edited)


def _grades(case: Case, efforts: list[Series]) -> dict[str, Measurement]:
    age, reason = case.patient("age"), None
    if case.patient("sex") == "M" or (age is not None and age < 18):
        reason = "The scales are for adult women."
    elif not efforts:
        reason = "A grade needs an image at strain or evacuation."
    return {
        grade: replace(
            Measurement(None, reason=reason) if reason else scale.grade(_greatest(efforts, name)), group="grades"
        )
        for grade, (name, scale) in GRADES.items()
    }
