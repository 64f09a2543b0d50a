"""Optical flow from each frame to the next: iterated Lucas-Kanade, from coarse to fine, for many frames at once."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from radseg.inference.views import sample

_WARPS = (3, 3, 3, 2)  # At each level, from the coarsest.
_WINDOW, _BEFORE_HALVING = 2.75, 0.9  # Gaussian sigmas, in pixels of a level.
_DAMPING = 1e-6  # Where there is no texture, the coarser level's flow stays.


def optical_flow(frames: Tensor) -> Tensor:
    """For square [frame, rows, columns]: [step, (x, y), rows / 2, columns / 2] in pixels, at every second pixel."""
    levels = [frames]
    while len(levels) < len(_WARPS):
        levels.insert(0, _weighed(levels[0], _BEFORE_HALVING))
    flow = frames.new_zeros(len(frames) - 1, 2, *(side // 4 for side in levels[0].shape[1:]))
    for level, warps in zip(levels, _WARPS, strict=True):
        flow = 2 * _doubled(flow)
        for _ in range(warps):
            flow = _refined(level[:-1], level[1:], flow)
    return flow


def _refined(earlier: Tensor, later: Tensor, flow: Tensor) -> Tensor:
    pixels = torch.arange(earlier.shape[-1], device=flow.device)
    everywhere = _doubled(flow)
    places = everywhere + torch.stack(torch.meshgrid(pixels, pixels, indexing="xy"))
    warped = sample(later[:, None], places.movedim(1, -1), "border")
    framed = functional.pad(warped, (1, 1, 1, 1), mode="replicate")[:, 0].mul_(0.5)
    dx, dy = framed[:, 1:-1, 2:] - framed[:, 1:-1, :-2], framed[:, 2:, 1:-1] - framed[:, :-2, 1:-1]
    error = (earlier - warped[:, 0]).addcmul_(dx, everywhere[:, 0]).addcmul_(dy, everywhere[:, 1])
    pairs = ((dx, dx), (dx, dy), (dy, dy), (dx, error), (dy, error))
    xx, xy, yy, xe, ye = (_weighed(first * second, _WINDOW) for first, second in pairs)
    xx, yy, xe, ye = xx + _DAMPING, yy + _DAMPING, xe + _DAMPING * flow[:, 0], ye + _DAMPING * flow[:, 1]
    return torch.stack((yy * xe - xy * ye, xx * ye - xy * xe), 1) / (xx * yy - xy * xy)[:, None]


def _weighed(values: Tensor, sigma: float) -> Tensor:
    """The Gaussian mean around every second pixel. At these sizes a matrix product is the quickest filter."""
    weights = _gaussians(values.shape[-1], sigma, values.device)
    return weights @ (values @ weights.T)


def _doubled(values: Tensor) -> Tensor:
    weights = _ramps(values.shape[-1], values.device)
    return weights @ (values @ weights.T)


@cache
def _gaussians(side: int, sigma: float, device: torch.device) -> Tensor:
    distances = (torch.arange(side, device=device) - torch.arange(0, side, 2, device=device)[:, None]) / sigma
    # The far tails are cut, since a processor is slow on such tiny numbers.
    return (-0.5 * distances**2).masked_fill(distances.abs() > 4, -torch.inf).softmax(1)


@cache
def _ramps(side: int, device: torch.device) -> Tensor:
    places = (torch.arange(2 * side, device=device) / 2).clamp_max(side - 1)
    return (1 - (places[:, None] - torch.arange(side, device=device)).abs()).clamp_min(0)
