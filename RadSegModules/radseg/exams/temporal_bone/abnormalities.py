"""Abnormal ears, simulated in a normal ear's densities."""

import numpy as np
from scipy import ndimage

from radseg.exams.temporal_bone.frames import LABYRINTH
from radseg.imaging.grid import box_around, spacing_of
from radseg.imaging.image import Image

KINDS = ("ossified", "partly-ossified", "incomplete-partition", "electrode")


def with_abnormality(units: np.ndarray, labels: Image, kind: str) -> np.ndarray:
    codes, mm = labels.pixels[0], spacing_of(labels.index_to_lps)[0]
    box, _ = box_around(codes == 1, 14)
    cochlea, changed = codes[box] == 1, units.copy()
    from_vestibule = ndimage.distance_transform_edt(codes[box] != 2) * mm
    if kind == "ossified":
        changed[(codes > 0) & (codes <= len(LABYRINTH))] = 1400
    elif kind == "partly-ossified":
        changed[box][cochlea & (from_vestibule < 4)] = 1300
    elif kind == "incomplete-partition":
        changed[box][ndimage.distance_transform_edt(ndimage.distance_transform_edt(~cochlea) * mm < 2) * mm > 2] = 40
    else:
        depth = ndimage.distance_transform_edt(cochlea) * mm
        changed[box][(depth > 0.5) & (depth > ndimage.maximum_filter(depth, 7) - 0.3)] = 8000
    return changed
