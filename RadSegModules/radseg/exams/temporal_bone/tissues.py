"""The tissues that CT is simulated from: the network's classes, then what its background holds."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from radseg.exams.temporal_bone.frames import CLASSES, LABYRINTH, box
from radseg.imaging.grid import box_around
from radseg.imaging.image import Image
from radseg.imaging.reading import read_image

SOFT, (AIR, BONE, CAPSULE) = 0, range(len(CLASSES), len(CLASSES) + 3)
COUNT = CAPSULE + 1
STORED_MM, STORED_SHAPE = 0.2, (220, 220, 220)
STORED = box(np.array((1.0, 1.0, -3.0)), STORED_MM, STORED_SHAPE)
REAL_MM, REAL_SHAPE = 0.5, (88, 88, 88)
REAL = box(np.array((1.0, 1.0, -3.0)), REAL_MM, REAL_SHAPE)
_BONY, _FACIAL_NERVE, _AQUEDUCT, _EAR_CANAL = (1, 4, 15), 10, 14, 16  # The label maps' own values.


def read_tissues(path: Path, *, mended: bool = False) -> Image:
    """A label map as tissues. Its 0 is air inside the closed bone, and soft tissue elsewhere."""
    source = read_image([path])
    every = 2 if source.pixel_size[0] < 0.1 else 1
    labels, parts = (
        one.pixels[0, ::every, ::every, ::every] for one in (source, read_image([path.with_stem(f"{path.stem}_parts")]))
    )
    grid, mm = source.index_to_lps @ np.diag((every, every, every, 1)), source.pixel_size[0] * every
    if mended:  # Voxels of blended colour were stored as 0, and pit the labyrinth's wall.
        pits = (labels == 0) & ndimage.binary_dilation(labels == 5, iterations=2) & ~ndimage.binary_opening(labels == 0)
        nearest = tuple(ndimage.distance_transform_edt(pits, return_distances=False, return_indices=True))
        labels, parts = labels[nearest], parts[nearest]
    bone = np.isin(labels, _BONY)
    coarse = np.pad(((labels > 0) & (labels != 15))[::2, ::2, ::2], 12)
    grown = ndimage.binary_fill_holes(ndimage.distance_transform_edt(~coarse) * 2 * mm < 3)
    closed = (ndimage.distance_transform_edt(grown) * 2 * mm > 3.8)[12:-12, 12:-12, 12:-12]
    closed = np.kron(closed, np.ones((2, 2, 2), bool))[tuple(map(slice, labels.shape))]
    wet = ndimage.binary_dilation(np.isin(labels, (5, 6, 12, 13, _AQUEDUCT)), iterations=3)
    tissues = np.where(((labels == 0) & closed & ~wet) | (labels == _EAR_CANAL), AIR, SOFT).astype(np.uint8)
    tissues[bone] = BONE
    tissues[labels == _FACIAL_NERVE] = CLASSES.index("facial_nerve")
    tissues[labels == _AQUEDUCT] = CLASSES.index("vestibular_aqueduct")
    return Image(with_capsule(np.where(parts > 0, parts, tissues).astype(np.uint8), mm)[None], grid)


def with_capsule(tissues: np.ndarray, mm: float) -> np.ndarray:
    """The bone within 2 mm of the labyrinth is the densest of the body."""
    fluid = (tissues > 0) & (tissues <= len(LABYRINTH))
    near, _ = box_around(fluid, 12)
    tissues[near][(tissues[near] == BONE) & (ndimage.distance_transform_edt(~fluid[near]) * mm < 2)] = CAPSULE
    return tissues
