"""Views: the turned and scaled parts of a picture that a 2D network sees, in training and in use.

Positions are (x, y) in source pixels, with pixel centres at whole numbers.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from radseg.imaging.grid import transform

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


def sample_evenly(
    values: Tensor, centres: np.ndarray, axes: np.ndarray, size: tuple[int, ...], padding: str = "zeros"
) -> Tensor:
    """Pictures or volumes at the positions that `view_positions` or `box_positions` give, but in one pass."""
    sides = np.array(values.shape[:1:-1])
    matrices = np.concatenate((2 * axes, 2 * centres[..., None] + 1 - sides[:, None]), 2) / sides[:, None]
    *directions, grid = values.new_tensor(matrices).unbind(2)
    for direction, count in zip(directions[::-1], size, strict=True):
        offsets = torch.arange(count, device=values.device) - (count - 1) / 2
        grid = grid[..., None] + direction.view(*direction.shape, *(1,) * (grid.ndim - 1)) * offsets
    return functional.grid_sample(values, grid.movedim(1, -1), padding_mode=padding, align_corners=False)


def volume_on(volume: Tensor, to_own: np.ndarray, shape: tuple[int, ...]) -> Tensor:
    """[k, j, i] values on a grid that the 4x4 `to_own` carries to theirs. Beyond them is 0."""
    count, rows, columns = shape
    # Slice by slice, since a CPU shares out only the views among its cores.
    centres = transform(to_own, [((columns - 1) / 2, (rows - 1) / 2, k) for k in range(count)])
    axes = np.broadcast_to(to_own[:3, :3], (count, 3, 3))
    return sample_evenly(volume.expand(count, 1, -1, -1, -1), centres, axes, (1, rows, columns))[:, 0, 0]


def halved(pictures: Tensor) -> Tensor:
    """Torch's own pooling is several times slower on a CPU."""
    rows = pictures[..., :-1:2, :] + pictures[..., 1::2, :]
    return (rows[..., :-1:2] + rows[..., 1::2]).mul_(0.25)


def softened(pictures: Tensor, steps: Sequence[float]) -> Tensor:
    """Blurred as much as `sample_smoothly` blurs a view that has these steps along x and y."""
    for axis, step in zip((-1, -2), steps, strict=True):
        share, length = min(step**2 / 32, 1 / 3), pictures.shape[axis] - 1
        blurred = pictures * (1 - 2 * share)
        for own in (0, 1):
            blurred.narrow(axis, own, length).add_(pictures.narrow(axis, 1 - own, length), alpha=share)
            blurred.select(axis, -own).add_(pictures.select(axis, -own), alpha=share)
        pictures = blurred
    return pictures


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


def with_local_contrast(pictures: Tensor) -> Tensor:
    """Two inputs: the detail at even contrast, which is alike on all machines, and the greys."""

    def surroundings(values: Tensor) -> Tensor:
        coarse = halved(halved(halved(values)))  # The views' sides are multiples of 8.
        for _ in range(2):
            coarse = functional.avg_pool2d(coarse, 3, 1, 1, count_include_pad=False)
        return enlarge(coarse, (values.shape[2], values.shape[3]))

    detail = pictures - surroundings(pictures)
    return torch.cat((0.8 * detail / (surroundings(detail.abs()) + 0.01), 4 * pictures - 2), 1)
