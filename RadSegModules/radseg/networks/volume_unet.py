"""The 3D network: a U-Net that works at half resolution and unfolds its output to the full one."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from radseg.networks.blocks import ConvNorm, Residual


class VolumeUNet(nn.Module):
    """[batch, inputs, k, j, i] in, [batch, outputs, k, j, i] out. Sides must be even."""

    def __init__(self, inputs: int, outputs: int, widths: Sequence[int], unfold: bool = True) -> None:
        super().__init__()
        self._unfold = unfold
        self.stem = ConvNorm(8 * inputs, widths[0], axes=3)
        first = ConvNorm(widths[0], widths[0], axes=3)
        self.downs = nn.ModuleList([nn.Sequential(first, nn.ReLU(True))])
        self.downs.extend(Residual(above, own, 2, axes=3) for above, own in pairwise(widths))
        rising = list(pairwise(widths))[::-1]
        self.narrowings = nn.ModuleList(ConvNorm(below, own, 1, axes=3) for own, below in rising)
        self.ups = nn.ModuleList(Residual(own, own, axes=3) for own, _ in rising)
        self.head = nn.Conv3d(widths[0], outputs * (8 if unfold else 1), 1)

    def forward(self, volumes: Tensor) -> Tensor:
        batch, _, *sides = volumes.shape
        k, j, i = (side // 2 for side in sides)
        folded = volumes.reshape(batch, -1, k, 2, j, 2, i, 2).permute(0, 2, 4, 6, 1, 3, 5, 7)
        features = self.stem(folded.flatten(4).permute(0, 4, 1, 2, 3)).relu_()
        levels = []
        for down in self.downs:
            features = down(features)
            levels.append(features)
        for narrow, up, level in zip(self.narrowings, self.ups, levels[-2::-1], strict=True):
            features = up(level + functional.interpolate(narrow(features), level.shape[2:]))
        maps: Tensor = self.head(features)
        if not self._unfold:
            return maps
        halves = maps.unflatten(1, (-1, 2, 2, 2)).permute(4, 0, 1, 5, 2, 6, 3, 7).unbind()
        return torch.stack(halves, -1).view(batch, -1, *sides)  # One copy would be slow, two voxels at a time.
