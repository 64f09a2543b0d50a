"""A case's measurements as a DICOM measurement report (TID 1500)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from highdicom import UID, sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from radseg.core.findings import DISCLAIMER, Findings
from radseg.core.measurement import Measurement
from radseg.export.dicom_seg import new_series
from radseg.export.dicom_sources import SourceFrame
from radseg.export.wording import explanation, label, remarks, review_text
from radseg.version import __version__

_OURS = "99RADSEG"
_UNITS = {"": "no units", "mm": "mm", "mm2": "mm2", "mm3": "mm3", "deg": "degree", "%": "percent"}


def report_of(
    findings: Findings, stored: Mapping[str, Any], frames: Sequence[SourceFrame], evidence: Sequence[Dataset]
) -> sr.ComprehensiveSR:
    """`frames` are the main image's. `evidence` holds every file that the results refer to."""
    shown = [frame for frame in frames if frame.time == findings.view().frame] or frames
    measured = {name: found for name, found in findings.measurements.items() if found.value is not None}
    device = sr.DeviceObserverIdentifyingAttributes(UID(), "RadSeg", model_name=f"{__version__} {stored['model']}")
    report = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device)),
        Code("363679005", "SCT", "Imaging procedure"),
        [*(_group(name, found, shown) for name, found in measured.items()), _summary(findings, stored, shown)],
    )
    return sr.ComprehensiveSR(evidence, report, is_complete=True, **new_series("measurements", 902))


def _group(name: str, found: Measurement, frames: Sequence[SourceFrame]) -> sr.MeasurementsAndQualitativeEvaluations:
    assert found.value is not None
    lines = list(_lines(found, frames))
    value = sr.Measurement(
        Code(name, _OURS, label(name)),
        float(round(found.value, 4)),
        Code(found.unit or "1", "UCUM", _UNITS[found.unit]),
        referenced_coordinates=lines[:1] or None,
    )
    group = sr.MeasurementsAndQualitativeEvaluations(sr.TrackingIdentifier(UID(), name), measurements=[value])
    return _with_comments(group, remarks(found), explanation(found))


def _summary(
    findings: Findings, stored: Mapping[str, Any], frames: Sequence[SourceFrame]
) -> sr.MeasurementsAndQualitativeEvaluations:
    status = sr.QualitativeEvaluation(
        Code("status", _OURS, "Status"), Code(findings.status, _OURS, label(findings.status))
    )
    group = sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(UID(), findings.exam.title),
        qualitative_evaluations=[status],
        source_images=[_reference(sr.SourceImageForMeasurementGroup, frames[len(frames) // 2])],
    )
    missing = [f"{label(n)}: {m.text}. {m.reason}" for n, m in findings.measurements.items() if m.value is None]
    return _with_comments(group, *findings.notes, *missing, review_text(stored), DISCLAIMER)


def _lines(found: Measurement, frames: Sequence[SourceFrame]) -> Iterator[sr.CoordinatesForMeasurement]:
    """A line that is oblique to the slices, as in an ear, lies on no image."""
    for drawing in found.drawings[:1]:
        for frame in frames:
            if (pixels := frame.pixels_at(drawing.points)) is not None:
                yield sr.CoordinatesForMeasurement("POLYLINE", pixels, _reference(sr.SourceImageForRegion, frame))


def _reference(kind: Any, frame: SourceFrame) -> Any:
    return kind(frame.dataset.SOPClassUID, frame.dataset.SOPInstanceUID, frame.numbers)


def _with_comments(group: Any, *comments: str) -> Any:
    group[0].ContentSequence.extend(sr.TextContentItem(codes.DCM.Comment, c, "CONTAINS") for c in comments if c)
    return group
