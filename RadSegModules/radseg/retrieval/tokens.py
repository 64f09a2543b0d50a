"""Scale-space tokens: the convex and concave pieces of the outline at three degrees of smoothing."""

import numpy as np

from radseg.retrieval.shapes import evenly, sides, turns

_POINTS, _SIGMAS, _MOST = 128, (2, 4, 8), 12
_DIRECTIONS = 12
_TURN_COST = 0.5  # For each radian between two matched tokens, as a share of their curvature.


def tokens(outlines: np.ndarray) -> np.ndarray:
    """For each smoothing, each piece's peak curvature and its direction there. Unused places are 0."""
    spectrum, frequency = np.fft.fft(evenly(outlines, _POINTS)), np.fft.fftfreq(_POINTS)
    result = np.zeros((len(outlines), len(_SIGMAS), 2, _MOST))
    for scale, sigma in enumerate(_SIGMAS):
        smooth = np.fft.ifft(spectrum * np.exp(-2 * (np.pi * sigma * frequency) ** 2))
        curvature = turns(smooth) / np.abs(sides(smooth))
        starts = (curvature > 0) != np.roll(curvature > 0, 1, 1)
        piece = starts.cumsum(1) % np.maximum(starts.sum(1, keepdims=True), 1)  # The last goes on in the first.
        for number in range(_MOST):
            own = piece == number
            peak = (np.abs(curvature) * own).argmax(1)[:, None]
            for row, values in enumerate((curvature, np.angle(sides(smooth)))):
                result[:, scale, row, number] = np.take_along_axis(values, peak, 1)[:, 0] * own.any(1)
    return result.reshape(len(outlines), -1)


def token_distance(query: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The cheapest cyclic matching, summed over the smoothings. An unmatched token costs its curvature."""
    parts = np.array_split(others, len(others) // 2048 + 1)
    own = query.reshape(len(_SIGMAS), 2, _MOST)
    each = (np.ascontiguousarray(part.T).reshape(len(_SIGMAS), 2, _MOST, -1) for part in parts)
    return np.concatenate([sum(_matching(*pair) for pair in zip(own, part, strict=True)) for part in each])


def token_profile(all_tokens: np.ndarray) -> np.ndarray:
    """The curvature that lies in each direction. It differs between shapes much as the matching's cost does."""
    curvature, direction = np.moveaxis(all_tokens.reshape(len(all_tokens), len(_SIGMAS), 2, _MOST), 2, 0)
    apart = np.abs(np.angle(np.exp(1j * (direction[..., None] - np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS))))
    convex = np.einsum("nst,nstd->nsd", curvature.clip(0), (1 - apart / 1.2).clip(0)) / 1.5
    concave = np.einsum("nst,nstd->nsd", -curvature.clip(None, 0), (1 - apart[..., ::3] / (np.pi / 2)).clip(0))
    return np.concatenate((convex, concave), 2).reshape(len(all_tokens), -1)


def _matching(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """An order-keeping alignment for each start token of the query, by what each match saves."""
    curvature, direction = own[:, own[0] != 0, None, None]
    theirs = others[:, others[0].any(1)]
    apart = np.abs(direction - theirs[1])
    shared = np.minimum(np.abs(curvature), np.abs(theirs[0])) * (curvature * theirs[0] > 0)
    savings = 2 * shared * (1 - _TURN_COST * np.minimum(apart, 2 * np.pi - apart))
    count = len(curvature)
    best = np.zeros((theirs.shape[1] + 1, count, theirs.shape[2]), savings.dtype)
    for step in range(count):
        matched = best[:-1] + savings[(np.arange(count) + step) % count].transpose(1, 0, 2)
        np.maximum(best[1:], matched, out=best[1:])
        for token in range(1, len(best)):
            np.maximum(best[token], best[token - 1], out=best[token])
    return np.abs(curvature).sum() + np.abs(theirs[0]).sum(0) - best[-1].max(0)
