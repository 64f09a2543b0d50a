"""The two descriptors of a simplified polygon: its turning function, and that function's harmonics."""

import numpy as np

from radseg.retrieval.shapes import arc_lengths, sides, turns

_VERTICES, _SAMPLES, _HARMONICS, _ROUGH = 20, 96, 16, 14


def relevance(polygons: np.ndarray) -> np.ndarray:
    after = np.abs(sides(polygons))
    before = np.roll(after, 1, 1)
    return np.abs(turns(polygons)) * before * after / (before + after + 1e-12)


def evolved(polygons: np.ndarray) -> np.ndarray:
    """Latecki's curve evolution: the least relevant vertex goes, again and again."""
    while polygons.shape[1] > _VERTICES:
        kept = np.arange(polygons.shape[1]) != relevance(polygons).round(9).argmin(1)[:, None]
        polygons = polygons[kept].reshape(len(polygons), -1)
    return polygons


def turning_function(outlines: np.ndarray) -> np.ndarray:
    """The tangent's angle along the outline, less a circle's and less its mean, which takes out rotation."""
    polygons, along = evolved(outlines), (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    angles = np.einsum("nv,nvs->ns", turns(polygons), arc_lengths(polygons)[..., None] <= along) - 2 * np.pi * along
    return angles - angles.mean(1, keepdims=True)


def turning_distance(query: np.ndarray, others: np.ndarray) -> np.ndarray:
    """At the best start point."""
    shifts = np.array([np.roll(query, shift) for shift in range(len(query))])
    return _nearest_of(shifts, others) / np.sqrt(len(query))


def coarse_turning(functions: np.ndarray) -> np.ndarray:
    return np.fft.rfft(functions)[:, 1 : _ROUGH + 1].astype(np.complex64).view(np.float32)


def coarse_turning_distance(query: np.ndarray, others: np.ndarray) -> np.ndarray:
    phases = np.exp(2j * np.pi * np.outer(np.arange(_SAMPLES) / _SAMPLES, np.arange(1, _ROUGH + 1)))
    return _nearest_of((query.view(np.complex64) * phases).astype(np.complex64).view(np.float32), others)


def fourier_amplitudes(outlines: np.ndarray) -> np.ndarray:
    """After Zahn and Roskies."""
    n = np.arange(1, _HARMONICS + 1)
    waves = np.exp(-2j * np.pi * arc_lengths(outlines)[..., None] * n)
    return np.abs(np.einsum("nv,nvh->nh", turns(outlines), waves)) / (np.pi * n)


def _nearest_of(queries: np.ndarray, others: np.ndarray) -> np.ndarray:
    """All the queries have one length, so the nearest is the one that is most in line."""
    parts = np.array_split(others, len(others) // 8192 + 1)
    squares = np.concatenate([np.einsum("ij,ij->i", part, part) - 2 * (queries @ part.T).max(0) for part in parts])
    return np.sqrt(np.maximum(squares + queries[0] @ queries[0], 0))
