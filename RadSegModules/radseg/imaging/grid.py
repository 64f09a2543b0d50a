"""Moving between a grid's indices and space."""

import numpy as np
from numpy.typing import ArrayLike


def transform(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    """Apply a 4x4 matrix to [..., 3] points."""
    return np.asarray(np.asarray(points, float) @ matrix[:3, :3].T + matrix[:3, 3])


def spacing_of(index_to_lps: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(index_to_lps[:3, :3], axis=0))


def shifted(index_to_lps: np.ndarray, start: ArrayLike) -> np.ndarray:
    """The same grid, with its origin moved to the (i, j, k) index `start`."""
    moved = index_to_lps.copy()
    moved[:3, 3] = transform(index_to_lps, start)
    return moved


def regridded(
    values: np.ndarray,
    own_grid: np.ndarray,
    grid: np.ndarray,
    shape: tuple[int, ...],
    order: int,
    beyond: str = "nearest",
) -> np.ndarray:
    """[k, j, i] values on another grid, by a spline of that order."""
    from scipy import ndimage

    to_own = (np.linalg.inv(own_grid) @ grid)[2::-1]
    return np.asarray(ndimage.affine_transform(values, to_own[:, 2::-1], to_own[:, 3], shape, None, order, beyond))


def corners_of(shape: tuple[int, ...]) -> np.ndarray:
    """The eight (i, j, k) outer corners of a [k, j, i] grid."""
    return np.asarray(np.array(list(np.ndindex(2, 2, 2))) * shape[::-1] - 0.5)


def box_around(mask: np.ndarray, margin: int = 0) -> tuple[tuple[slice, ...], np.ndarray]:
    """The box that holds a mask and a margin, and its first (i, j, ...) index. Of an empty mask, one voxel."""
    box: list[slice] = []
    for _ in range(mask.ndim):
        used = np.flatnonzero(mask.reshape(len(mask), -1).any(1)).tolist()
        box.append(slice(max(used[0] - margin, 0), used[-1] + 1 + margin) if used else slice(0, 1))
        mask = np.asarray(mask[box[-1]].any(0))
    return tuple(box), np.array([side.start for side in box[::-1]])


def lies_within(index: np.ndarray, size: np.ndarray, margin: float) -> bool:
    """Whether all [..., n] indices are at least `margin` inside a grid's outermost centres."""
    return bool(((index >= margin) & (index <= size - 1 - margin)).all())
