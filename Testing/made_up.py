"""Synthetic images and files for the tests."""

from functools import cache

import numpy as np
from PIL import Image as Pillow
from pydicom import Dataset, uid

from radseg.core.annotation import Annotation, Point, Sheet, View
from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.exams.lateral_film.synthesis import synthetic_film
from radseg.exams.median_nerve.synthesis import MM_PER_PIXEL, synthetic_scan
from radseg.exams.spine_shape.outlines import through_points
from radseg.imaging.image import Calibration, Header, Image
from radseg.retrieval.shapes import TEMPLATE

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


film = cache(synthetic_film)


def radiograph(labelled):
    return Image.flat(labelled.picture, Calibration((labelled.mm_per_pixel,) * 2, "test", "detector"))


def findings_of(exam, points, mm_per_pixel=1.0, spread=0.0, role=None, **known):
    """Findings for points that are given in millimetres, as complex numbers."""
    image = Image(np.zeros((1, 1, 40, 40)), calibration=Calibration((mm_per_pixel,) * 2, "test", "detector"))
    marks = {n: Point(np.array((at.real, at.imag, 0)) / mm_per_pixel, spread) for n, at in points.items()}
    view = View(role or exam.roles[0])
    return Findings(exam, Case("a", {view.role: image}, known), Annotation({view: Sheet(marks)}))


@cache
def vertebrae(count):
    """Dense outlines in millimetres, facing left."""
    random = np.random.default_rng(0)
    eight = 14 * TEMPLATE[::8] + random.normal(0, 0.4, (count, 8, 2)) @ (1, 1j)
    return np.array([through_points(one) for one in eight]) + random.normal(0, 0.03, (count, 64, 2)) @ (1, 1j)
