"""What DICOM tags say of scale and patient, taken from the tags and never from a loader."""

import hashlib
import re
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.tag import Tag
from pydicom.uid import (
    ExplicitVRBigEndian,
    ExplicitVRLittleEndian,
    ImplicitVRLittleEndian,
    SecondaryCaptureImageStorage,
)

from radseg.imaging.image import Calibration, Header
from radseg.imaging.manoeuvres import manoeuvre_in

_PROJECTIONS = {"CR", "DX", "MG", "RF", "XA"}
_GROUPS = ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence")
_GROUP_TAGS = tuple(map(Tag, _GROUPS))
_YEARS_PER = {"D": 1 / 365.25, "W": 7 / 365.25, "M": 1 / 12, "Y": 1}


def open_dicom(path: Path, *, pixels: bool = True) -> Dataset:
    dataset = pydicom.dcmread(path, force=True, stop_before_pixels=not pixels, defer_size="64 KB" if pixels else None)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, little_endian = dataset.original_encoding
        explicit = ExplicitVRLittleEndian if little_endian else ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian if implicit else explicit
    return dataset


def frame_group(dataset: Dataset, frame: int, sequence: str) -> Dataset:
    """Where one frame's tags of a kind stand: in an enhanced file's groups, or at the top."""
    if dataset.keys().isdisjoint(_GROUP_TAGS):  # Far quicker than asking by name, for each file of a series.
        return dataset
    own, shared = (getattr(dataset, name, None) or [] for name in _GROUPS)
    return next((groups[sequence][0] for groups in (*own[frame : frame + 1], *shared) if groups.get(sequence)), dataset)


def has_position(dataset: Dataset) -> bool:
    return bool(
        frame_group(dataset, 0, "PlanePositionSequence").get("ImagePositionPatient")
        and frame_group(dataset, 0, "PlaneOrientationSequence").get("ImageOrientationPatient")
        and dataset.get("Modality") not in _PROJECTIONS
    )


def placement_of(dataset: Dataset, frame: int) -> tuple[np.ndarray, np.ndarray]:
    """The first pixel's LPS, and the unit vectors along a row and down a column."""
    position = frame_group(dataset, frame, "PlanePositionSequence").ImagePositionPatient
    cosines = frame_group(dataset, frame, "PlaneOrientationSequence").ImageOrientationPatient
    return np.array(position, float), np.array(cosines, float).reshape(2, 3)


def is_sagittal(dataset: Dataset) -> bool:
    return has_position(dataset) and abs(np.cross(*placement_of(dataset, 0)[1])[0]) > 0.8


def calibration_of(dataset: Dataset) -> Calibration | None:
    if dataset.get("SequenceOfUltrasoundRegions"):
        return _ultrasound_scale(dataset)[0]
    spacing = _spacing(frame_group(dataset, 0, "PixelMeasuresSequence"), "PixelSpacing")
    if spacing and has_position(dataset):
        captured = str(dataset.get("SOPClassUID")).startswith(SecondaryCaptureImageStorage)
        return Calibration(spacing, "PixelSpacing", "unknown" if captured else "patient")
    imager = _spacing(dataset, "ImagerPixelSpacing")
    scanned = _spacing(dataset, "NominalScannedPixelSpacing")
    uncorrected = imager or scanned
    plane = "detector" if imager else "film" if scanned else "unknown"
    if spacing and (uncorrected or spacing != (1, 1)):  # Converters write 1 for "unknown".
        differs = uncorrected and not np.allclose(spacing, uncorrected, rtol=1e-3)
        if differs or dataset.get("PixelSpacingCalibrationType"):
            factor = uncorrected[0] / spacing[0] if uncorrected else None
            return Calibration(spacing, "PixelSpacing", "patient_calibrated", factor)
        return Calibration(spacing, "PixelSpacing", plane)
    if uncorrected:
        tag = "ImagerPixelSpacing" if imager else "NominalScannedPixelSpacing"
        return Calibration(uncorrected, tag, plane)
    return None


def header_of(dataset: Dataset) -> Header:
    _, field_of_view, notes = _ultrasound_scale(dataset)
    frame_time = dataset.get("FrameTime")
    return Header(
        modality=dataset.get("Modality") or None,
        age=_age(dataset),
        sex=dataset.PatientSex if dataset.get("PatientSex") in ("F", "M") else None,
        subject=_subject(dataset),
        manoeuvre=manoeuvre_of(dataset),
        slice_thickness=float(frame_group(dataset, 0, "PixelMeasuresSequence").get("SliceThickness") or 0) or None,
        frame_seconds=float(frame_time) / 1000 if frame_time else None,
        field_of_view=field_of_view,
        oriented=has_position(dataset),
        upright=_is_upright(dataset),
        notes=notes,
    )


def _spacing(dataset: Dataset, tag: str) -> tuple[float, float] | None:
    values = np.atleast_1d(np.array(dataset.get(tag) or (), float))
    if len(values) != 2 or not (np.isfinite(values) & (values > 0)).all():
        return None
    return float(values[1]), float(values[0])  # The tag has the rows' spacing first.


def _ultrasound_scale(dataset: Dataset) -> tuple[Calibration | None, list[int] | None, list[str]]:
    flat, centimetres = 1, 3
    regions = [
        region
        for region in dataset.get("SequenceOfUltrasoundRegions") or []
        if region.get("RegionSpatialFormat") == flat
        and region.get("PhysicalUnitsXDirection") == centimetres
        and region.get("PhysicalUnitsYDirection") == centimetres
        and region.get("PhysicalDeltaX")
        and region.get("PhysicalDeltaY")
    ]
    if not regions:
        return None, None, []
    corners = ("MinX0", "MinY0", "MaxX1", "MaxY1")
    boxes = np.array([[r.get(f"RegionLocation{c}") or 0 for c in corners] for r in regions])
    box = [*boxes[:, :2].min(0).tolist(), *boxes[:, 2:].max(0).tolist()]
    scales = 10 * np.abs([(r.PhysicalDeltaX, r.PhysicalDeltaY) for r in regions])
    if box[2] > dataset.Columns or box[3] > dataset.Rows:
        return None, None, ["The header's scale is for a larger picture, so it is not used."]
    if not np.allclose(scales, scales[0], rtol=5e-3):
        return None, box, ["The picture has regions with different scales, so none is used."]
    across, down = scales[0].tolist()
    return Calibration((across, down), "SequenceOfUltrasoundRegions"), box, []


def _age(dataset: Dataset) -> float | None:
    stated = re.fullmatch(r"(\d+)([DWMY])", str(dataset.get("PatientAge") or "").strip())
    if stated:  # Anonymisers write 000Y.
        return int(stated[1]) * _YEARS_PER[stated[2]] or None
    try:
        born, seen = (datetime.strptime(str(dataset.get(tag)), "%Y%m%d") for tag in ("PatientBirthDate", "StudyDate"))
    except ValueError:
        return None
    # Whole years, since a finer age and the study's date give the birth date away.
    years = seen.year - born.year - ((seen.month, seen.day) < (born.month, born.day))
    is_placeholder = born.year <= 1900 or seen <= born
    return None if is_placeholder else years


def _is_upright(dataset: Dataset) -> bool:
    meanings: list[Any] = [dataset.get(tag) for tag in ("SeriesDescription", "ProtocolName")]
    meanings += [code.get("CodeMeaning") for code in dataset.get("PatientOrientationCodeSequence", [])]
    words = r"(?<![-\w])(erect|upright|standing)\b"
    return any(re.search(words, str(meaning), re.IGNORECASE) for meaning in meanings)


def manoeuvre_of(dataset: Dataset) -> str | None:
    """Free text can hold a name, so only its meaning is kept."""
    text = " ".join(str(dataset.get(tag) or "") for tag in ("SeriesDescription", "ProtocolName"))
    return manoeuvre_in(text)


def _subject(dataset: Dataset) -> str | None:
    identity = [str(dataset.get(t) or "") for t in ("PatientID", "PatientName", "PatientBirthDate")]
    return _slow_digest("\\".join(identity)) if any(identity) else None


@lru_cache(maxsize=256)
def _slow_digest(identity: str) -> str:
    """Slow on purpose: IDs are few enough to try them all against a quick hash."""
    return "subject-" + hashlib.pbkdf2_hmac("sha256", identity.encode(), b"RadSeg", 50_000).hex()[:12]
