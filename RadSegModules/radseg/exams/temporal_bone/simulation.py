"""CT simulated with real voxels, for tests and the sample. Training has a quicker simulator of its own."""

import numpy as np
from scipy import ndimage

from radseg.exams.temporal_bone import tissues
from radseg.exams.temporal_bone.frames import CLASSES
from radseg.imaging.grid import regridded, spacing_of
from radseg.imaging.image import Calibration, Header, Image


def densities(codes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Hounsfield units, with patchy bone."""
    table = np.full(tissues.COUNT, 40, np.float32)
    table[[tissues.AIR, tissues.BONE, tissues.CAPSULE]] = -1000, 1400, 2000
    table[[CLASSES.index("malleus"), CLASSES.index("incus")]] = 1700
    patches = random.normal(0, 300, np.array(codes.shape) // 8 + 1).astype(np.float32)
    patches = regridded(patches, np.diag((8, 8, 8, 1)), np.eye(4), codes.shape, 1)
    return np.asarray(table[codes] + patches * (codes == tissues.BONE))


def scan(
    units: np.ndarray, grid: np.ndarray, voxel_mm: tuple[float, float, float], random: np.random.Generator
) -> Image:
    """Blurred to about the voxels' size, sampled on them, and noisy."""
    steps = np.array(voxel_mm) / spacing_of(grid)
    blurred = ndimage.gaussian_filter(units, 0.5 * steps[::-1])
    shape, coarser = tuple((units.shape / steps[::-1]).astype(int)), grid @ np.diag((*steps, 1))
    voxels = regridded(blurred, grid, coarser, shape, 1) + random.normal(0, 50, shape)
    scale = Calibration(voxel_mm[:2], "synthetic")
    return Image(voxels.clip(-1024, 3071).astype(np.int16)[None], coarser, scale, Header("CT", oriented=True))
