"""Saving a synthetic image as DICOM, the one format that carries its scale, modality and age."""

from pathlib import Path

import numpy as np
from pydicom import Dataset, uid

from radseg.files import replacing
from radseg.imaging.image import Image


def write_synthetic_dicom(image: Image, path: Path) -> None:
    """The same pixels give the same UIDs, and so the same case name."""
    dataset = Dataset()
    dataset.PatientName, dataset.PatientID = "Synthetic", "SYNTHETIC"
    dataset.ImageType = ["DERIVED", "SECONDARY"]
    dataset.ImageComments = "Synthetic image made by RadSeg. It shows no person."
    dataset.Modality = image.header.modality
    if image.header.age is not None:
        dataset.PatientAge = f"{round(image.header.age):03d}Y"
    for tag in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        setattr(dataset, tag, uid.generate_uid(entropy_srcs=[tag, image.fingerprint()]))
    dataset.SeriesDescription = "Synthetic" + " upright" * image.header.upright
    planes = image.planes
    dataset.set_pixel_data(
        planes[0] if len(planes) == 1 else planes, "MONOCHROME2", 8 * planes.itemsize, generate_instance_uid=False
    )
    across, down = np.round(image.pixel_size, 8).tolist()
    if image.header.modality == "US":
        dataset.SOPClassUID = uid.UltrasoundMultiFrameImageStorage
        dataset.SequenceOfUltrasoundRegions = [_region(dataset, across, down)]
    else:
        dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
        dataset.ImagerPixelSpacing = [down, across]
    with replacing(path) as draft:
        dataset.save_as(draft, enforce_file_format=True)


def _region(dataset: Dataset, across: float, down: float) -> Dataset:
    region = Dataset()
    region.RegionSpatialFormat = region.RegionDataType = 1
    region.RegionFlags = region.RegionLocationMinX0 = region.RegionLocationMinY0 = 0
    region.RegionLocationMaxX1, region.RegionLocationMaxY1 = dataset.Columns - 1, dataset.Rows - 1
    region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = 3
    region.PhysicalDeltaX, region.PhysicalDeltaY = across / 10, down / 10
    return region
