"""The grid that the segments lie on, and the cuts that a picture shows."""

from collections.abc import Iterator

import numpy as np

from radseg.core.annotation import Sheet
from radseg.core.exam import Cut
from radseg.exams.temporal_bone.frames import SIDES
from radseg.exams.temporal_bone.planes import Plane, named_planes, plane_of
from radseg.imaging.grid import shifted, spacing_of
from radseg.imaging.image import Image

_MARGIN_MM = 6
_CUT_PIXELS, _CUT_MM = 300, 0.1


def segment_grid(image: Image, detected: Sheet) -> tuple[np.ndarray, tuple[int, ...]]:
    """Fine, and only around the ears: a whole head at that size would take a gigabyte."""
    if not detected.masks:
        return image.index_to_lps, image.pixels.shape[1:]
    grid = next(iter(detected.masks.values())).index_to_lps
    boxes = [mask.part_of(grid) for mask in detected.masks.values()]
    margin = np.ceil(_MARGIN_MM / spacing_of(grid)).astype(int)
    low = np.min([start for start, _ in boxes], axis=0) - margin
    high = np.max([start + voxels.shape[::-1] for start, voxels in boxes], axis=0) + margin
    return shifted(grid, low), tuple((high - low)[::-1].tolist())


def cuts(image: Image, sheet: Sheet, _frame: int) -> Iterator[Cut]:
    planes = named_planes(sheet)
    for side in SIDES:
        own = {}
        if (vestibule := plane_of(sheet.masks.get(f"{side}_vestibule"))) and (
            incus := plane_of(sheet.masks.get(f"{side}_incus"))
        ):
            own["axial"] = Plane(np.append(vestibule.centre[:2], incus.centre[2] + 0.5), np.array((0, 0, 1.0)))
        own |= {name: planes[side, name] for name in ("cochlear", "Pöschl") if (side, name) in planes}
        for name, plane in own.items():
            right, up = plane.axes
            grid = np.eye(4)
            grid[:3, :3] = np.column_stack((right, -up, np.cross(right, -up))) * _CUT_MM
            grid[:3, 3] = plane.centre - (right - up) * _CUT_MM * _CUT_PIXELS / 2
            yield Cut(f"{side}, {name}", image.resampled(grid, (1, _CUT_PIXELS, _CUT_PIXELS)))
