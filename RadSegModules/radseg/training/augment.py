"""Random changes to a whole batch of 2D pictures at once, on the training device.

Pictures are [batch, 1, rows, columns], with values from 0 to 1.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from radseg.inference.views import enlarge


class Dice:
    """Random numbers, one for each picture of a batch."""

    def __init__(self, count: int, device: torch.device) -> None:
        self.count, self.device = count, device

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty((self.count, *shape), device=self.device).uniform_(low, high)

    def factor(self, low: float, high: float, *shape: int) -> Tensor:
        return self.uniform(math.log(low), math.log(high), *shape).exp()

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < probability

    def normal(self, *shape: int) -> Tensor:
        return torch.randn((self.count, *shape), device=self.device)

    def below(self, limit: int) -> Tensor:
        return torch.randint(limit, (self.count,), device=self.device)

    def pick(self, weights: Tensor) -> Tensor:
        bounds = weights.cumsum(0) / weights.sum()
        return torch.searchsorted(bounds, self.uniform(0, 1)).clamp_max(len(weights) - 1)

    def smooth_field(self, channels: int, cells: int, size: tuple[int, ...]) -> Tensor:
        """Noise of about unit spread that changes `cells` times across the picture or volume."""
        coarse = self.normal(channels, *(cells,) * len(size))
        if len(size) == 2:
            return enlarge(functional.interpolate(coarse, scale_factor=8, mode="bicubic"), size)
        finer = functional.interpolate(coarse, scale_factor=3, mode="trilinear")
        return 1.6 * enlarge(functional.avg_pool3d(finer, 3, 1), size)

    def turn(self, radians: Tensor) -> Tensor:
        """3D rotations about random axes, each component of about that many radians."""
        x, y, z = (self.normal(3) * radians[:, None] / 2).unbind(1)
        cross = torch.stack((0 * x, -z, y, z, 0 * x, -x, -y, x, 0 * x), 1).view(-1, 3, 3)
        scale = 2 / (1 + x * x + y * y + z * z)[:, None, None]
        return torch.eye(3, device=self.device) + scale * (cross + cross @ cross)


def stack_padded(arrays: Sequence[np.ndarray], device: torch.device) -> Tensor:
    """Stack arrays of unlike size, each at the origin of a field of zeros."""
    stack = np.zeros((len(arrays), *np.max([a.shape for a in arrays], axis=0)), arrays[0].dtype)
    for slot, array in zip(stack, arrays, strict=True):
        slot[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stack).to(device)


def turned_axes(angles: Tensor, steps: Tensor) -> Tensor:
    """View axes [batch, 2, 2] from angles in radians and (right, down) step lengths."""
    cosine, sine = angles.cos(), angles.sin()
    return torch.stack((cosine, -sine, sine, cosine), 1).view(-1, 2, 2) * steps[:, None]


def blur(pictures: Tensor, sigmas: Tensor, radius: int = 4) -> Tensor:
    """Gaussian blur of pictures or volumes, with (x, y) or (x, y, z) sigmas for each."""
    axes = sigmas.shape[1]
    taps = torch.arange(-radius, radius + 1, device=pictures.device)
    kernels = (-0.5 * (taps / sigmas[..., None]) ** 2).softmax(-1)
    planes = functional.pad(pictures.transpose(0, 1), (radius,) * 2 * axes, mode="replicate")
    convolve = functional.conv2d if axes == 2 else functional.conv3d
    for axis in range(axes):
        shape = [-1 if other == axis else 1 for other in reversed(range(axes))]
        planes = convolve(planes, kernels[:, axis].reshape(len(pictures), 1, *shape), groups=len(pictures))
    return planes.transpose(0, 1)


def vary_appearance(pictures: Tensor, dice: Dice, grain: float = 0.35, glare: float = 1.4) -> Tensor:
    """What differs between machines: sharpness, grain, shading, gain and the grey curve."""
    size = (pictures.shape[2], pictures.shape[3])
    each = (1, 1, 1)
    blurred = blur(pictures, dice.factor(0.5, 1.6, 1) * dice.factor(0.7, 1.4, 2))
    softness = dice.uniform(-1.0, 1.3, *each).clamp_max(1) * dice.chance(0.6, *each)
    pictures = torch.lerp(pictures, blurred, softness)
    speckle = blur(dice.normal(1, *size), dice.factor(0.4, 1.5, 2))
    pictures = pictures * (1 + speckle * dice.uniform(0, grain, *each) * dice.chance(0.4, *each))
    pictures = pictures * (dice.smooth_field(1, 4, size) * dice.uniform(0, 0.25, *each)).exp()
    pictures = pictures / (pictures.amax((2, 3), True) / glare).clamp_min(1)
    pictures = pictures.clamp(0, 1) ** dice.factor(0.55, 1.8, *each)
    pictures = pictures * dice.factor(0.7, glare, *each) + dice.uniform(-0.05, 0.08, *each)
    noise = dice.normal(1, *size) * dice.uniform(0, 0.04, *each) * dice.chance(0.3, *each)
    return (pictures + noise).clamp(0, 1)
