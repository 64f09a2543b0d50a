"""Agreement between paired values, each with its 95 % confidence interval."""

from typing import NamedTuple

import numpy as np
from scipy import stats

_UPPER = 0.975
_Z = 1.96


class Estimate(NamedTuple):
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    def text(self, digits: int = 2) -> str:
        if np.isnan(self.value):
            return "-"
        interval = f" ({self.low:.{digits}f} to {self.high:.{digits}f})" * bool(np.isfinite(self).all())
        return f"{self.value:.{digits}f}{interval}"


def mean(values: np.ndarray) -> Estimate:
    if len(values) < 2:
        return Estimate(*values)
    return _around(values.mean(), stats.sem(values), len(values))


def limits_of_agreement(differences: np.ndarray) -> tuple[Estimate, Estimate]:
    """Bland and Altman 1999."""
    count = len(differences)
    if count < 2:
        return Estimate(), Estimate()
    spread = differences.std(ddof=1)
    error = spread * np.sqrt(1 / count + _Z**2 / (2 * (count - 1)))
    lower, upper = (_around(differences.mean() + side * _Z * spread, error, count) for side in (-1, 1))
    return lower, upper


def icc(pairs: np.ndarray) -> Estimate:
    """ICC(A,1): two-way, absolute agreement, single readings (McGraw and Wong 1996). `pairs` is [case, 2]."""
    n = len(pairs)
    if n < 3 or not np.ptp(pairs, axis=0).any():
        return Estimate()
    cases, readers = 2 * pairs.mean(1).var(ddof=1), n * pairs.mean(0).var(ddof=1)
    residual = np.diff(pairs).var(ddof=1) / 2
    value = (cases - residual) / (cases + residual + 2 * (readers - residual) / n)
    if value >= 1:
        return Estimate(1.0, 1.0, 1.0)
    a = 2 * value / (n * (1 - value))
    b = 1 + a * (n - 1)
    freedom = (a * readers + b * residual) ** 2 / ((a * readers) ** 2 + (b * residual) ** 2 / (n - 1))
    below, above = stats.f.ppf(_UPPER, n - 1, freedom), stats.f.ppf(_UPPER, freedom, n - 1)
    noise = 2 * readers + (n - 2) * residual
    low = n * (cases - below * residual) / (below * noise + n * cases)
    return Estimate(value, low, n * (above * cases - residual) / (noise + n * above * cases))


def spearman(pairs: np.ndarray) -> Estimate:
    """The interval is by Fisher's z, with the variance of Bonett and Wright 2000."""
    if len(pairs) < 4 or not np.ptp(pairs, axis=0).all():
        return Estimate()
    rho = float(stats.spearmanr(pairs).statistic)
    z, reach = np.arctanh(np.clip(rho, -1 + 1e-12, 1 - 1e-12)), _Z * np.sqrt((1 + rho**2 / 2) / (len(pairs) - 3))
    return Estimate(rho, np.tanh(z - reach), np.tanh(z + reach))


def _around(value: float, standard_error: float, count: int) -> Estimate:
    reach = stats.t.ppf(_UPPER, count - 1) * standard_error
    return Estimate(value, value - reach, value + reach)
