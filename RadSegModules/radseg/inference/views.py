"""Views: the turned and scaled parts of a picture that a 2D network sees, in training and in use.

Positions are (x, y) in source pixels, with pixel centres at whole numbers.
"""

import torch
from torch import Tensor
from torch.nn import functional

Size = tuple[int, int]  # rows, columns


def view_positions(centres: Tensor, axes: Tensor, size: Size) -> Tensor:
    """Where each view's pixels lie in the source, as [view, rows, columns, 2].

    `centres` is [view, 2]. The columns of `axes` [view, 2, 2] are one view pixel right and down.
    """
    down, right = (torch.arange(n, device=centres.device) - (n - 1) / 2 for n in size)
    across = right[None, None, :, None] * axes[:, None, None, :, 0]
    return centres[:, None, None] + across + down[None, :, None, None] * axes[:, None, None, :, 1]


def sample(pictures: Tensor, positions: Tensor, padding: str = "zeros") -> Tensor:
    """Read [view, channel, rows, columns] pictures at `positions`, bilinearly."""
    rows, columns = pictures.shape[2:]
    x, y = positions.unbind(-1)
    grid = torch.stack(((2 * x + 1) / columns - 1, (2 * y + 1) / rows - 1), -1)
    return functional.grid_sample(pictures, grid, padding_mode=padding, align_corners=False)


def sample_smoothly(pictures: Tensor, positions: Tensor, padding: str = "zeros") -> Tensor:
    """Average four readings per pixel, so that shrinking by up to four does not alias."""
    right = (positions[:, :1, 1:2] - positions[:, :1, :1]).clamp(-4, 4) / 4  # Not across a cut.
    down = (positions[:, 1:2, :1] - positions[:, :1, :1]).clamp(-4, 4) / 4
    offsets = (right + down, right - down, down - right, -right - down)
    return torch.stack([sample(pictures, positions + at, padding) for at in offsets]).mean(0)


def enlarge(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    return functional.interpolate(maps, size, mode="bilinear" if len(size) == 2 else "trilinear")


def box_positions(centres: Tensor, axes: Tensor, size: tuple[int, ...]) -> Tensor:
    """As `view_positions`, in 3D: [view, k, j, i, 3] positions as (x, y, z)."""
    z, y, x = (torch.arange(n, device=centres.device) - (n - 1) / 2 for n in size)
    right, down, deeper = axes[:, None, None, None].unbind(-1)
    return (centres[:, None, None, None] + x[:, None] * right + y[:, None, None] * down) + z[
        :, None, None, None
    ] * deeper


def sample_volume(volume: Tensor, positions: Tensor) -> Tensor:
    """Read one [channel, k, j, i] volume for all views, as [view, channel, k, j, i]. Beyond it is 0."""
    grid = torch.stack([(2 * positions[..., n] + 1) / volume.shape[-1 - n] - 1 for n in range(3)], -1)
    return functional.grid_sample(volume.expand(len(grid), -1, -1, -1, -1), grid, align_corners=False)


def with_local_contrast(pictures: Tensor, reach: int = 32) -> Tensor:
    """Two inputs: the detail at even contrast, which is alike on all machines, and the greys."""

    def surroundings(values: Tensor) -> Tensor:
        coarse = functional.avg_pool2d(values, reach // 4, ceil_mode=True)
        for _ in range(2):
            coarse = functional.avg_pool2d(coarse, 3, 1, 1, count_include_pad=False)
        return enlarge(coarse, (values.shape[2], values.shape[3]))

    detail = pictures - surroundings(pictures)
    return torch.cat((0.8 * detail / (surroundings(detail.abs()) + 0.01), 4 * pictures - 2), 1)
