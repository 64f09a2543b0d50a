"""The papers' 2D networks: U-Net, with or without attention gates and recurrent blocks, and SegNet.

Each takes [batch, inputs, rows, columns], and gives maps that are smaller by `shrink`, which saves time on a CPU.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from radseg.networks.blocks import ConvNorm, double_convolution, mostly_background


class _Recurrent(nn.Module):
    """One convolution, applied again to its input plus its last result (Alom et al. 2018)."""

    def __init__(self, width: int, steps: int = 2) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm2d(width) for _ in range(steps))  # Each step has other statistics.

    def forward(self, features: Tensor) -> Tensor:
        given = features
        for norm in self.norms:
            result = norm(self.convolution(given)).relu_()
            given = features + result
        return result


class _RecurrentResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.entry, self.body = ConvNorm(inputs, outputs, 1), nn.Sequential(_Recurrent(outputs), _Recurrent(outputs))

    def forward(self, features: Tensor) -> Tensor:
        features = self.entry(features)
        return features + self.body(features)


class _Gate(nn.Module):
    """The level below decides how much of a skip connection passes (Oktay et al. 2018)."""

    def __init__(self, own: int, below: int) -> None:
        super().__init__()
        inner = 3 * own // 2
        self.skip, self.below, self.score = (
            ConvNorm(own, inner, 3, 2),
            ConvNorm(below, inner, 1),
            nn.Conv2d(inner, 1, 1),
        )

    def forward(self, skip: Tensor, below: Tensor) -> Tensor:
        passing = self.score((self.skip(skip) + self.below(below)).relu_()).sigmoid()
        return skip * functional.interpolate(passing, skip.shape[2:])


class UNet(nn.Module):
    def __init__(
        self,
        inputs: int,
        outputs: int,
        widths: Sequence[int],
        attention: bool = False,
        recurrent: bool = False,
        transposed: bool = False,
        shrink: int = 1,
    ) -> None:
        super().__init__()
        block, rising = _RecurrentResidual if recurrent else double_convolution, list(pairwise(widths))[::-1]
        self._shrink = shrink
        self.downs = nn.ModuleList(block(above, own) for above, own in pairwise((inputs, *widths)))
        self.gates = nn.ModuleList(_Gate(own, below) for own, below in rising if attention)
        self.risers = nn.ModuleList(
            nn.ConvTranspose2d(below, own, 2, 2) if transposed else nn.Upsample(scale_factor=2) for own, below in rising
        )
        self.ups = nn.ModuleList(block(own + (own if transposed else below), own) for own, below in rising)
        self.head = mostly_background(nn.Conv2d(widths[0], outputs, 1))

    def forward(self, pictures: Tensor) -> Tensor:
        levels = [self.downs[0](functional.avg_pool2d(pictures, self._shrink))]
        for down in self.downs[1:]:
            levels.append(down(functional.max_pool2d(levels[-1], 2, ceil_mode=True)))
        features = levels.pop()
        for number, (riser, up) in enumerate(zip(self.risers, self.ups, strict=True)):
            skip = self.gates[number](levels.pop(), features) if self.gates else levels.pop()
            features = up(torch.cat((skip, riser(features)[..., : skip.shape[2], : skip.shape[3]]), 1))
        return self.head(features)


class SegNet(nn.Module):
    """The decoder gets only the places of the encoder's maxima (Badrinarayanan et al. 2017)."""

    def __init__(self, inputs: int, outputs: int, widths: Sequence[int], shrink: int = 1) -> None:
        super().__init__()
        self._shrink = shrink
        self.downs = nn.ModuleList(double_convolution(above, own) for above, own in pairwise((inputs, *widths[:-1])))
        self.bottom = nn.Sequential(
            ConvNorm(*widths[-2:]), nn.ReLU(True), ConvNorm(widths[-1], widths[-2]), nn.ReLU(True)
        )
        self.ups = nn.ModuleList(
            double_convolution(own, above) for own, above in pairwise((*widths[-2::-1], widths[0]))
        )
        self.head = mostly_background(nn.Conv2d(widths[0], outputs, 1))

    def forward(self, pictures: Tensor) -> Tensor:
        features, maxima = functional.avg_pool2d(pictures, self._shrink), []
        for down in self.downs:
            size = features.shape[2:]
            features, places = functional.max_pool2d(down(features), 2, ceil_mode=True, return_indices=True)
            maxima.append((places, size))
        features = self.bottom(features)
        for up, (places, size) in zip(self.ups, maxima[::-1], strict=True):
            features = up(functional.max_unpool2d(features, places, (2, 2), output_size=list(size)))
        return self.head(features)
