"""Synthetic images and files for the tests."""

from functools import cache

import numpy as np
from PIL import Image as Pillow
from pydicom import Dataset, uid

from radseg.exams.median_nerve.synthesis import MM_PER_PIXEL, synthetic_scan
from radseg.imaging.image import Calibration, Header, Image

scan = cache(synthetic_scan)


def ultrasound(pixels):
    return Image.flat(np.asarray(pixels), Calibration((MM_PER_PIXEL,) * 2, "test"), Header("US"))


def true_area(mask):
    return mask.sum() * MM_PER_PIXEL**2


def wrist_png(path, seed=1, area=10.0, **kind):
    path.parent.mkdir(parents=True, exist_ok=True)
    Pillow.fromarray(scan(seed, area, **kind)[0]).save(path)
    return path


def dicom(path, pixels, photometric="MONOCHROME2", **tags):
    dataset = Dataset()
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    dataset.set_pixel_data(pixels, photometric, 8 * pixels.itemsize)
    dataset.update(tags)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def region(box, cm_per_pixel):
    one = Dataset()
    one.RegionSpatialFormat = one.RegionDataType = 1
    one.PhysicalUnitsXDirection = one.PhysicalUnitsYDirection = 3
    one.PhysicalDeltaX, one.PhysicalDeltaY = cm_per_pixel
    for corner, value in zip(("MinX0", "MinY0", "MaxX1", "MaxY1"), box, strict=True):
        setattr(one, f"RegionLocation{corner}", value)
    return one
