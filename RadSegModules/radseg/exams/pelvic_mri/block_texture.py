"""The texture of small blocks, and the support vector machine that tells bone from the rest (Onal et al. 2013)."""

import numpy as np
from skimage.feature import graycomatrix
from skimage.util import view_as_blocks

from radseg.inference.fitted import Arrays

BLOCK = 5
_LEVELS = 16
_SAMPLES = 2500


def block_features(window: np.ndarray) -> np.ndarray:
    """[block, feature] of greys from 0 to 1: mean, deviation, smoothness, third moment, uniformity and entropy;
    then Haralick's contrast, energy, homogeneity, correlation, cluster shade and prominence, and information measure.
    """
    blocks = view_as_blocks(window, (BLOCK, BLOCK)).reshape(-1, BLOCK, BLOCK)
    levels = (blocks * _LEVELS).clip(0, _LEVELS - 1).astype(np.uint8)
    directions = np.arange(4) * np.pi / 4
    pairs = np.array([graycomatrix(one, [1], directions, _LEVELS, True, True).mean((2, 3)) for one in levels])
    shares, (i, j) = pairs.sum(1), np.indices((_LEVELS, _LEVELS))
    mean, variance = blocks.mean((1, 2)), blocks.var((1, 2))
    middle = (shares @ np.arange(_LEVELS))[:, None, None]

    def expected(values: np.ndarray) -> np.ndarray:
        return (pairs * values).sum((1, 2))

    entropy, joint_entropy = -(shares * np.log(shares + 1e-12)).sum(1), -expected(np.log(pairs + 1e-12))
    return np.column_stack(
        (
            mean,
            np.sqrt(variance),
            variance / (1 + variance),
            ((blocks - mean[:, None, None]) ** 3).mean((1, 2)),
            (shares**2).sum(1),
            entropy,
            expected((i - j) ** 2),
            expected(pairs),
            expected(1 / (1 + (i - j) ** 2)),
            expected((i - middle) * (j - middle)) / (expected((i - middle) ** 2) + 1e-6),
            expected((i + j - 2 * middle) ** 3),
            expected((i + j - 2 * middle) ** 4),
            (joint_entropy - 2 * entropy) / (entropy + 1e-6),
        )
    )


def fit_classifier(features: np.ndarray, is_bone: np.ndarray, subjects: np.ndarray) -> dict[str, np.ndarray]:
    """Features are added one by one while the accuracy on other subjects rises."""
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.model_selection import GroupKFold
    from sklearn.svm import SVC

    random, mean, spread = np.random.default_rng(0), features.mean(0), features.std(0)
    rows = np.concatenate([random.choice(np.flatnonzero(is_bone == kind), _SAMPLES // 2) for kind in (False, True)])
    values, is_bone = (features[rows] - mean) / spread, is_bone[rows]
    folds = list(GroupKFold(3).split(values, groups=subjects[rows]))
    chosen = SequentialFeatureSelector(SVC(), tol=1e-3, cv=folds).fit(values, is_bone).get_support(indices=True)
    machine = SVC(gamma=1 / len(chosen)).fit(values[:, chosen], is_bone)
    return {
        "chosen": chosen,
        "mean": mean[chosen],
        "spread": spread[chosen],
        "support": machine.support_vectors_,
        "weights": machine.dual_coef_[0],
        "offset": machine.intercept_,
    }


def is_bone(features: np.ndarray, fitted: Arrays) -> np.ndarray:
    values = (features[:, fitted["chosen"].astype(int)] - fitted["mean"]) / fitted["spread"]
    kernel = np.exp(-np.square(values[:, None] - fitted["support"]).mean(-1))
    return kernel @ fitted["weights"] + fitted["offset"] > 0
