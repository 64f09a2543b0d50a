"""The descriptors by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from radseg.exams.lateral_film.protocol import CORNERS
from radseg.exams.spine_shape.outlines import COUNT, SIDE
from radseg.retrieval import moments, polygons, tokens
from radseg.retrieval.shapes import procrustes_distance

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]


def euclidean(query: np.ndarray, others: np.ndarray) -> np.ndarray:
    parts = (part - query for part in np.array_split(others, len(others) // 4096 + 1))
    return np.sqrt(np.concatenate([np.einsum("ij,ij->i", part, part) for part in parts]))


@dataclass(frozen=True)
class Descriptor:
    """Where `distance` is costly, a short `key` picks the shapes that are worth comparing."""

    of: Callable[[np.ndarray], np.ndarray]  # From normalised outlines.
    distance: Distance = euclidean
    key: Callable[[np.ndarray], np.ndarray] | None = None
    key_distance: Distance = euclidean
    per_result: tuple[int, int] = (600, 8)  # How many keys are looked at, and how many shapes compared.


def _flat(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points, np.complex64).view(np.float32)


def _aligned_points(outlines: np.ndarray) -> np.ndarray:
    """Corners and the sides' middles count in full. The points between them, which are less sure, count half."""
    points = outlines[:, :: SIDE // 4]
    points = points - points[:, ::2].mean(1, keepdims=True)
    return _flat(points / np.linalg.norm(points[:, ::2], axis=1, keepdims=True) * np.tile((1, 0.5), 8))


def _corner(number: int, outlines: np.ndarray) -> np.ndarray:
    near = outlines[:, (number * SIDE + np.arange(-6, 7, 2)) % COUNT]
    return _flat(near - near.mean(1, keepdims=True))


def _standardised(query: np.ndarray, others: np.ndarray) -> np.ndarray:
    spread = others.std(0) + 1e-12
    return euclidean(query / spread, others / spread)


WHOLE = {
    "points": Descriptor(_aligned_points),
    "procrustes": Descriptor(
        lambda o: _flat(o[:, :: SIDE // 2]), lambda q, o: procrustes_distance(q.view("c8"), o.view("c8"))
    ),
    "hu": Descriptor(moments.hu_moments, _standardised),
    "fourier": Descriptor(polygons.fourier_amplitudes),
    "polygon": Descriptor(
        polygons.turning_function, polygons.turning_distance, polygons.coarse_turning, polygons.coarse_turning_distance
    ),
    "tokens": Descriptor(tokens.tokens, tokens.token_distance, tokens.token_profile, per_result=(1200, 64)),
}
PARTS = {corner: Descriptor(partial(_corner, number)) for number, corner in enumerate(CORNERS)}
DESCRIPTORS = WHOLE | PARTS
DEFAULT = "points"
