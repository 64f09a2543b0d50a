"""The DICOM frames that an image was read from, for results to refer to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset

from radseg.errors import RadSegError
from radseg.imaging.dicom import open_series
from radseg.imaging.dicom_tags import placement_of
from radseg.imaging.grid import spacing_of, transform
from radseg.imaging.image import Image
from radseg.imaging.reading import kind_of

# DICOM wants these present, if empty. Anonymisers remove them.
_PRESENT = (
    "PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate",
    "StudyTime", "ReferringPhysicianName",
)  # fmt: skip
_UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")


@dataclass(frozen=True, eq=False)
class SourceFrame:
    dataset: Dataset
    number: int  # Within its file, from 0.
    time: int  # The frame of the image that it is part of.
    index_to_lps: np.ndarray

    @property
    def numbers(self) -> list[int] | None:
        """As a reference counts it: from 1, and not at all in a file of one frame."""
        return [self.number + 1] if int(self.dataset.get("NumberOfFrames") or 1) > 1 else None

    def pixels_at(self, lps: np.ndarray) -> np.ndarray | None:
        """In DICOM's count, from the first pixel's corner. None unless all lie on this frame."""
        index = transform(np.linalg.inv(self.index_to_lps), lps) + 0.5
        inside = (index >= (0, 0, 0.45)) & (index <= (self.dataset.Columns, self.dataset.Rows, 0.55))
        return index[:, :2] if inside.all() else None


def source_frames(paths: Sequence[Path], image: Image) -> list[SourceFrame]:
    """In the order of the files and their frames."""
    if kind_of(paths[0]) != "dicom":
        raise RadSegError("Its image is not DICOM, so a DICOM result has nothing to refer to.")
    frames: list[SourceFrame] = []
    seen_at: Counter[float] = Counter()
    for dataset in open_series(paths, pixels=False):
        if not all(dataset.get(uid) for uid in (*_UIDS, *["FrameOfReferenceUID"] * image.header.oriented)):
            raise RadSegError("Its image lacks the UIDs that a DICOM result refers to.")
        dataset.decode()
        dataset.SpecificCharacterSet = "ISO_IR 192"  # The results take it over, and need more than ASCII.
        for tag in _PRESENT:
            setattr(dataset, tag, dataset.get(tag))
        if image.header.oriented and not dataset.get("SliceThickness"):
            dataset.SliceThickness = round(float(spacing_of(image.index_to_lps)[2]), 4)
        for number in range(int(dataset.get("NumberOfFrames") or 1)):
            grid = image.index_to_lps.copy()
            if image.header.oriented:
                grid[:3, 3] = placement_of(dataset, number)[0]
            height = round(float(image.to_index(grid[:3, 3])[2]), 1)
            frames.append(SourceFrame(dataset, number, seen_at[height], grid))
            seen_at[height] += 1
    return frames
