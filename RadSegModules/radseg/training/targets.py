"""What a 2D network should output, made from labels at the source positions of its pixels.

`positions` is [batch, rows, columns, 2]. A label of NaN is one that the picture does not have.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from radseg.geometry.contours import resampled
from radseg.networks.pyramid import STRIDE

_FAR = 1e4


def at_outputs(fields: Tensor) -> Tensor:
    """[batch, rows, columns, n] values at the network's coarser output grid."""
    return functional.avg_pool2d(fields.permute(0, 3, 1, 2), STRIDE).permute(0, 2, 3, 1)


def spots(positions: Tensor, points: Tensor, sigmas: Tensor) -> Tensor:
    """A Gaussian map for each of [batch, n, 2] points, with one sigma for each picture."""
    offsets = positions[:, None] - points.nan_to_num(_FAR)[:, :, None, None]
    return (-0.5 * offsets.square().sum(-1) / sigmas[:, None, None, None] ** 2).exp()


def depth_inside(positions: Tensor, outlines: Tensor) -> Tensor:
    """The distance to each of [batch, n, corners, 2] outlines: positive inside, negative outside."""
    x, y = positions[:, None, None].unbind(-1)
    starts = outlines.nan_to_num(_FAR)[..., None, None, :]
    (x0, y0), (dx, dy) = starts.unbind(-1), (starts.roll(-1, 2) - starts).unbind(-1)
    x, y = x - x0, y - y0
    along = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-6)).clamp(0, 1)
    distance = torch.hypot(x - along * dx, y - along * dy).amin(2)
    crossed = ((y >= 0) != (y >= dy)) & ((x * dy < y * dx) == (dy > 0))
    return distance * (crossed.sum(2) % 2 * 2 - 1)


def with_even_corners(outline: np.ndarray | None, corners: int = 24) -> np.ndarray:
    """Outlines of one length stack into a batch."""
    if outline is None:
        return np.full((corners, 2), np.nan)
    if len(outline) > corners:
        return resampled(outline, corners)
    return np.pad(outline, ((0, corners - len(outline)), (0, 0)), "edge")
