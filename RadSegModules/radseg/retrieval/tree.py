"""A two-level tree over short keys: each leaf holds the shapes that are nearest to its centre."""

import warnings
from collections.abc import Callable

import numpy as np

WORTHWHILE = 20_000  # With fewer shapes, scanning every key is as quick.
_SAMPLES_PER_LEAF = 20


def leaf_count(shapes: int) -> int:
    return 2 * round(shapes**0.5) if shapes >= WORTHWHILE else 0


def centres_of(keys: np.ndarray) -> np.ndarray:
    from scipy.cluster.vq import kmeans2

    count = leaf_count(len(keys))
    sample = np.random.default_rng(0).choice(keys, count * _SAMPLES_PER_LEAF, replace=False)
    with warnings.catch_warnings(action="ignore"):  # An empty leaf does no harm.
        return kmeans2(sample, sample[:count].copy(), 6, minit="matrix")[0]


def leaves_of(keys: np.ndarray, centres: np.ndarray) -> np.ndarray:
    from scipy.cluster.vq import vq

    return np.concatenate([vq(part, centres)[0] for part in np.array_split(keys, len(keys) // 4096 + 1)])


class Tree:
    def __init__(self, centres: np.ndarray, leaves: np.ndarray) -> None:
        self.centres, self._sizes = centres, np.bincount(leaves, minlength=len(centres))
        self._rows = np.split(np.argsort(leaves, kind="stable"), self._sizes.cumsum()[:-1])

    def near(self, to_centres: np.ndarray, wanted: int, allowed: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The allowed rows of the nearest leaves: at least `wanted`, if there are that many."""
        order = to_centres.argsort()
        held, start, found = self._sizes[order].cumsum(), 0, np.empty(0, int)
        while len(found) < wanted and start < len(order):
            so_far = held[start - 1] if start else 0
            end = 1 + int(np.searchsorted(held, max(wanted, 1.05 * so_far * wanted / max(len(found), 1))))
            rows = np.concatenate([self._rows[leaf] for leaf in order[start:end]])
            start, found = end, np.append(found, rows[allowed(rows)])
        return found
