"""Saving a synthetic image as DICOM, the one format that carries its scale, modality and age."""

from pathlib import Path

import numpy as np
from pydicom import Dataset, uid

from radseg.files import replacing
from radseg.imaging.grid import spacing_of
from radseg.imaging.image import Image

_CLASSES = {
    "US": uid.UltrasoundImageStorage,
    "DX": uid.DigitalXRayImageStorageForPresentation,
    "CT": uid.CTImageStorage,
    "MR": uid.MRImageStorage,
}


def write_synthetic_dicom(image: Image, folder: Path, name: str) -> Path:
    """A file, or for several planes a folder of files. The same pixels give the same UIDs, and so the same case."""
    count, entropy = len(image.planes), image.fingerprint()
    for number in range(count):
        dataset = _dataset(image.plane(number), entropy, number)
        with replacing(folder / (f"{name}/{number:03d}.dcm" if count > 1 else f"{name}.dcm")) as draft:
            dataset.save_as(draft, enforce_file_format=True)
    return folder / (name if count > 1 else f"{name}.dcm")


def _dataset(plane: Image, entropy: str, number: int) -> Dataset:
    dataset, header = Dataset(), plane.header
    dataset.PatientName, dataset.PatientID, dataset.PatientSex = "Synthetic", "SYNTHETIC", header.sex
    dataset.PatientAge = None if header.age is None else f"{round(header.age):03d}Y"
    dataset.ImageType, dataset.ImageComments = ["DERIVED", "SECONDARY"], "Made by RadSeg. It shows no person."
    dataset.SeriesDescription = " ".join(filter(None, ("Synthetic", "upright" * header.upright, header.manoeuvre)))
    dataset.Modality, dataset.SOPClassUID, dataset.InstanceNumber = (
        header.modality,
        _CLASSES[str(header.modality)],
        number + 1,
    )
    for tag, more in (("StudyInstanceUID", ""), ("SeriesInstanceUID", ""), ("SOPInstanceUID", str(number))):
        setattr(dataset, tag, uid.generate_uid(entropy_srcs=[tag, entropy, more]))
    dataset.set_pixel_data(plane.planes[0], "MONOCHROME2", 8 * plane.pixels.itemsize, generate_instance_uid=False)
    across, down = np.round(plane.pixel_size, 8).tolist()
    if header.oriented:
        dataset.FrameOfReferenceUID = uid.generate_uid(entropy_srcs=["FrameOfReferenceUID", entropy])
        cosines = plane.index_to_lps[:3, :3] / spacing_of(plane.index_to_lps)
        dataset.PixelSpacing, dataset.ImagePositionPatient = [down, across], plane.index_to_lps[:3, 3].round(6).tolist()
        dataset.ImageOrientationPatient = cosines[:, :2].T.round(8).ravel().tolist()
    elif header.modality == "US":
        dataset.SequenceOfUltrasoundRegions = [_region(dataset, across, down)]
    else:
        dataset.ImagerPixelSpacing = [down, across]
    return dataset


def _region(dataset: Dataset, across: float, down: float) -> Dataset:
    region = Dataset()
    region.RegionSpatialFormat = region.RegionDataType = 1
    region.RegionFlags = region.RegionLocationMinX0 = region.RegionLocationMinY0 = 0
    region.RegionLocationMaxX1, region.RegionLocationMaxY1 = dataset.Columns - 1, dataset.Rows - 1
    region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = 3
    region.PhysicalDeltaX, region.PhysicalDeltaY = across / 10, down / 10
    return region
