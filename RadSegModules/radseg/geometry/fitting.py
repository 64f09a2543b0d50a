"""Fitting planes and rigid motions to points."""

import numpy as np


def rigid_fit(source: np.ndarray, target: np.ndarray, *, mirrored: bool = False, scaled: bool = False) -> np.ndarray:
    """The homogeneous matrix that best carries [n, d] points onto their partners."""
    start, end = source.mean(0), target.mean(0)
    left, strengths, right = np.linalg.svd((target - end).T @ (source - start))
    signs = np.ones(len(start))
    signs[-1] = np.sign(np.linalg.det(left @ right)) * (-1 if mirrored else 1)
    scale = strengths @ signs / np.square(source - start).sum() if scaled else 1.0
    matrix = np.eye(len(start) + 1)
    matrix[:-1, :-1] = scale * left * signs @ right
    matrix[:-1, -1] = end - matrix[:-1, :-1] @ start
    return matrix


def nearest_orthogonal(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left @ right)


def plane_normal(points: np.ndarray) -> np.ndarray:
    """Of the least-squares plane. Its sign is arbitrary."""
    return np.asarray(np.linalg.eigh(np.cov(points.T))[1][:, 0])


def angle_between_planes(first: np.ndarray, second: np.ndarray) -> float:
    """From their normals, in degrees up to 90."""
    cosine = abs(first @ second) / np.linalg.norm(first) / np.linalg.norm(second)
    return float(np.degrees(np.arccos(min(cosine, 1))))
