"""A 3D deeply supervised, densely connected network, after the outline in Li et al. 2020."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from radseg.networks.blocks import ConvNorm, Residual

SUPERVISION = (1.0, 0.5, 0.25)  # The weights of the output and of the two hidden levels' outputs.
_LAYERS, _GROWTH, _WIDTHS = 4, 16, (24, 48, 96)


class _Dense(nn.Module):
    """Each layer sees the block's input and all earlier layers."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(ConvNorm(inputs + n * _GROWTH, _GROWTH, axes=3) for n in range(_LAYERS))
        self.transition = ConvNorm(inputs + _LAYERS * _GROWTH, outputs, 1, axes=3)

    def forward(self, features: Tensor) -> Tensor:
        for layer in self.layers:
            features = torch.cat((features, layer(features).relu_()), 1)
        return self.transition(features).relu_()


class DSDNet(nn.Module):
    """[batch, inputs, k, j, i] in, maps of that size out. In training the hidden levels' maps follow as channels.

    It works on a grid that is coarser by `shrink`.
    """

    def __init__(self, inputs: int, outputs: int, shrink: int = 1) -> None:
        super().__init__()
        self._shrink = shrink
        self.stem = ConvNorm(inputs, _GROWTH, axes=3)
        fused = (_GROWTH, *(2 * width for width in _WIDTHS))
        self.downs = nn.ModuleList(_Dense(given, own) for given, own in zip(fused, _WIDTHS, strict=False))
        # The long skips are concatenated. The short ones are those of the residual blocks.
        self.ups = nn.ModuleList(Residual(2 * own, own, axes=3) for own in _WIDTHS[-2::-1])
        self.narrowings = nn.ModuleList(ConvNorm(below, own, 1, axes=3) for below, own in pairwise(_WIDTHS[::-1]))
        self.heads = nn.ModuleList(nn.Conv3d(width, outputs, 1) for width in _WIDTHS)

    def forward(self, volumes: Tensor) -> Tensor:
        levels = [self.downs[0](self.stem(_averaged(volumes, self._shrink)).relu_())]
        for down in self.downs[1:]:
            levels.append(down(_multi_pooled(levels[-1])))
        decoded = [levels.pop()]
        for narrow, up, level in zip(self.narrowings, self.ups, levels[::-1], strict=True):
            decoded.insert(0, up(torch.cat((level, functional.interpolate(narrow(decoded[0]), level.shape[2:])), 1)))
        maps = (head(one) for head, one in zip(self.heads, decoded if self.training else decoded[:1], strict=False))
        return torch.cat([functional.interpolate(one, volumes.shape[2:], mode="trilinear") for one in maps], 1)


def _multi_pooled(features: Tensor) -> Tensor:
    return torch.cat((functional.max_pool3d(features, 2), _averaged(features, 2)), 1)


def _averaged(features: Tensor, side: int) -> Tensor:
    """In float32, since the CPU has no such pooling in 16 bits."""
    return functional.avg_pool3d(features.float(), side).to(features.dtype)
