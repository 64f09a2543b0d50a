"""Views: the turned and scaled parts of a picture or volume that a network sees, in training and in use.

Positions are (x, y) or (x, y, z) in source pixels, with pixel centres at whole numbers.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from radseg.imaging.grid import transform

Size = tuple[int, int]  # rows, columns


def view_positions(centres: Tensor, axes: Tensor, size: tuple[int, ...]) -> Tensor:
    """Where each view's pixels lie in the source, as [view, *size, axis].

    `centres` is [view, axis]. The columns of `axes` [view, axis, axis] are one view pixel right, down and deeper.
    """
    positions = centres
    for step, count in zip(axes.unbind(2)[::-1], size, strict=True):
        offsets = torch.arange(count, device=centres.device) - (count - 1) / 2
        positions = positions[..., None] + step.view(*step.shape, *(1,) * (positions.ndim - 1)) * offsets
    return positions.movedim(1, -1)


def sample(values: Tensor, positions: Tensor, padding: str = "zeros") -> Tensor:
    """Read [view, channel, ...] pictures or volumes at `positions`, linearly. One of them can serve all views."""
    return _read(values, (2 * positions + 1) / positions.new_tensor(values.shape[:1:-1]) - 1, padding)


def sample_evenly(
    values: Tensor, centres: np.ndarray, axes: np.ndarray, size: tuple[int, ...], padding: str = "zeros"
) -> Tensor:
    """`sample` at `view_positions`, in one pass over them."""
    sides = np.array(values.shape[:1:-1])
    scaled = values.new_tensor((2 * centres + 1) / sides - 1), values.new_tensor(2 * axes / sides[:, None])
    return _read(values, view_positions(*scaled, size), padding)


def _read(values: Tensor, grid: Tensor, padding: str) -> Tensor:
    if padding == "border":  # Apple's GPUs lack it.
        edge = 1 - 1 / grid.new_tensor(values.shape[:1:-1])
        grid, padding = grid.minimum(edge).maximum(-edge), "zeros"
    values = values.expand(len(grid), *values.shape[1:])
    return functional.grid_sample(values, grid, padding_mode=padding, align_corners=False)


def sample_smoothly(pictures: Tensor, positions: Tensor) -> Tensor:
    """Average four readings per pixel, so that shrinking by up to four does not alias."""
    right = (positions[:, :1, 1:2] - positions[:, :1, :1]).clamp(-4, 4) / 4  # Not across a cut.
    down = (positions[:, 1:2, :1] - positions[:, :1, :1]).clamp(-4, 4) / 4
    offsets = (right + down, right - down, down - right, -right - down)
    return torch.stack([sample(pictures, positions + at) for at in offsets]).mean(0)


def volume_on(volume: Tensor, to_own: np.ndarray, shape: tuple[int, ...]) -> Tensor:
    """[k, j, i] values on a grid that the 4x4 `to_own` carries to theirs. Beyond them is 0."""
    count, rows, columns = shape
    # Slice by slice, since a CPU shares out only the views among its cores.
    centres = transform(to_own, [((columns - 1) / 2, (rows - 1) / 2, k) for k in range(count)])
    axes = np.broadcast_to(to_own[:3, :3], (count, 3, 3))
    return sample_evenly(volume[None, None], centres, axes, (1, rows, columns))[:, 0, 0]


def halved(pictures: Tensor) -> Tensor:
    """Torch's own pooling is several times slower on a CPU."""
    rows = pictures[..., :-1:2, :] + pictures[..., 1::2, :]
    return (rows[..., :-1:2] + rows[..., 1::2]).mul_(0.25)


def softened(pictures: Tensor, steps: np.ndarray) -> Tensor:
    """Blurred as much as `sample_smoothly` blurs a view that has these steps along x and y."""
    for axis, step in zip((-1, -2), steps.tolist(), strict=True):
        share, length = min(step**2 / 32, 1 / 3), pictures.shape[axis] - 1
        blurred = pictures * (1 - 2 * share)
        for own in (0, 1):
            blurred.narrow(axis, own, length).add_(pictures.narrow(axis, 1 - own, length), alpha=share)
            blurred.select(axis, -own).add_(pictures.select(axis, -own), alpha=share)
        pictures = blurred
    return pictures


def enlarge(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    return functional.interpolate(maps, size, mode="bilinear" if len(size) == 2 else "trilinear")


def with_local_contrast(pictures: Tensor) -> Tensor:
    """Two inputs: the detail at even contrast, which is alike on all machines, and the greys."""

    def surroundings(values: Tensor) -> Tensor:
        coarse = halved(halved(halved(values)))  # The views' sides are multiples of 8.
        for _ in range(2):
            coarse = functional.avg_pool2d(coarse, 3, 1, 1, count_include_pad=False)
        return enlarge(coarse, (values.shape[2], values.shape[3]))

    detail = surroundings(pictures).neg_().add_(pictures)
    detail.div_(surroundings(detail.abs()).add_(0.01)).mul_(0.8)
    return torch.cat((detail, (4 * pictures).sub_(2)), 1)
