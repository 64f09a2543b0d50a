"""A CT volume in Hounsfield units, read on any grid."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from radseg.imaging.grid import corners_of, lies_within, shifted, spacing_of, transform
from radseg.imaging.image import Image
from radseg.inference.model import Model
from radseg.inference.views import volume_on

_VOXELS_AT_ONCE = 1 << 21


class Scan:
    def __init__(self, image: Image, model: Model) -> None:
        self.image, self._model, self._voxels = image, model, image.pixels[0]
        self._size = np.array(self._voxels.shape[::-1])
        self._gain, self._offset = _to_hounsfield(self._voxels)

    @property
    def corners(self) -> np.ndarray:
        return self.image.to_lps(corners_of(self._voxels.shape))

    def holds(self, lps: np.ndarray) -> bool:
        return lies_within(self.image.to_index(lps), self._size, -0.5)

    def on(self, grid: np.ndarray, shape: tuple[int, ...]) -> Tensor:
        """[1, 1, k, j, i] values, with 0 beyond the scan. Finer voxels are averaged first."""
        reach = self.image.to_index(transform(grid, corners_of(shape)))
        pools = np.clip(spacing_of(grid) // spacing_of(self.image.index_to_lps), 1, self._size).astype(int)
        low = np.clip(np.floor(reach.min(0)) - pools, 0, self._size - pools).astype(int)
        high = np.clip(np.ceil(reach.max(0)) + pools + 1, low + pools, self._size).astype(int)
        pooled = self._pooled(self._voxels[low[2] : high[2], low[1] : high[1], low[0] : high[0]], pools)
        own = shifted(self.image.index_to_lps, low + (pools - 1) / 2) @ np.diag((*pools, 1))
        return volume_on(pooled, np.linalg.inv(own) @ grid, shape)[None, None]

    def _pooled(self, part: np.ndarray, pools: np.ndarray) -> Tensor:
        """In slabs, since a whole head in floats is large and slow."""
        across, down, deep = pools.tolist()
        part, slabs = part[: len(part) // deep * deep], []
        count = deep * max(1, _VOXELS_AT_ONCE // (deep * part[0].size))
        for start in range(0, len(part), count):
            slab = self._model.tensor(part[start : start + count]).clamp_min_((-1000 - self._offset) / self._gain)
            slab = slab.unflatten(0, (-1, deep)).mean(1) if deep > 1 else slab
            slabs.append(functional.avg_pool2d(slab, (down, across)) if down * across > 1 else slab)
        return torch.cat(slabs).mul_(self._gain).add_(self._offset)


def _to_hounsfield(voxels: np.ndarray) -> tuple[float, float]:
    """The gain and offset that put air at -1000 and soft tissue at 40, where they are not there yet."""
    every = max(1, round((voxels.size / 3e5) ** (1 / 3)))
    values = voxels[::every, ::every, ::every].ravel().astype(np.float32)
    measured = values[values != np.roll(values, 1)]  # What pads the field of view is constant.
    if len(measured) < 100:
        return 1.0, 0.0
    darkest, bone = np.percentile(measured, (0.01, 99.7))
    counts, edges = np.histogram(measured, 40, darkest + np.array((0.2, 0.65)) * (bone - darkest + 1e-3))
    soft = float(edges[counts.argmax()] + edges[counts.argmax() + 1]) / 2
    air = float(np.median(measured[measured <= darkest + 0.4 * (soft - darkest)]))  # However little there is.
    if abs(soft) < 200 and air < -500:
        return 1.0, 0.0
    gain = 1040 / (soft - air)
    return gain, 40 - gain * soft
