"""Confidence intervals that hold in small samples, for a share and for a weighted mean of bounded values.

The second is Gaffke's bound: add one row with the most extreme value possible, weigh all rows at random by a
flat Dirichlet law, and take a quantile of the mean. For two possible values that is the first.
"""

from dataclasses import dataclass, replace
from math import ceil, log, sqrt
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, ndtri

LEVEL = 0.95
CERTAIN = 40.0  # a normal score that stands for infinity


class Figure(NamedTuple):
    """An accuracy and its interval, which can leave 0..1."""

    accuracy: float
    low: float
    high: float
    rows_for_two_points: int


def binomial_interval(hits: float, trials: float) -> tuple[float, float]:
    """Clopper and Pearson's interval for a share. The counts need not be whole."""
    misses, tail = trials - hits, (1 - LEVEL) / 2
    low = float(betaincinv(hits, misses + 1, tail)) if hits > 1e-9 else 0.0
    return low, float(betaincinv(hits + 1, misses, 1 - tail)) if misses > 1e-9 else 1.0


def trials_for(half_width: float, share: float) -> int:
    """About how many trials give an interval of this half-width around `share`."""
    return _rows_for(half_width, LEVEL, sqrt(share * (1 - share)), 1)


@dataclass(frozen=True)
class Sample:
    """Distinct outcomes, and how often each occurred. The extremes that could have are listed as well."""

    values: np.ndarray
    weights: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(
        cls, values: np.ndarray, weights: np.ndarray, extremes: np.ndarray, weights_of_extremes: np.ndarray
    ) -> "Sample":
        scale = weights.max()
        pairs = np.append(values, extremes).round(10) + 1j * np.append(weights, weights_of_extremes) / scale
        distinct, which = np.unique(pairs, return_inverse=True)
        return cls(distinct.real, distinct.imag, np.bincount(which[: len(values)], minlength=len(distinct)))

    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights * self.counts))

    def interval(self, level: float) -> tuple[float, float]:
        return self.low(level), self.high(level)

    def low(self, level: float) -> float:
        return -replace(self, values=-self.values).high(level)

    def high(self, level: float) -> float:
        return _upper_bound(self, (1 + level) / 2)

    def lies_below(self, other: "Sample", level: float) -> bool:
        """Whether this interval ends before the other begins."""
        return (
            self.mean() < other.mean() and self.mean() < (low := other.low(level)) and self.high(level) < low
        )

    def rows_for(self, half_width: float, level: float) -> int:
        """About how many rows like these give an interval of this half-width."""
        rows = self.counts.sum()
        terms = self.weights * (self.values - self.mean()) * rows / (self.weights @ self.counts)
        # The extremes count once more, or a small sample without an error would claim to have no spread.
        spread = sqrt((self.counts @ terms**2 + terms.min() ** 2 + terms.max() ** 2) / (rows + 2))
        return _rows_for(half_width, level, spread, np.ptp(terms))


def _rows_for(half_width: float, level: float, spread: float, span: float) -> int:
    """Solve half_width = normal / sqrt(n) + padding / n, where the padding is the added row's share."""
    normal, padding = ndtri((1 + level) / 2) * spread, span / 2
    return ceil(((normal + sqrt(normal**2 + 4 * half_width * padding)) / (2 * half_width)) ** 2)


def _upper_bound(sample: Sample, quantile: float) -> float:
    mean, top = sample.mean(), float(sample.values.max())
    if top - mean < 1e-9:
        return top
    if len(sample.values) == 2 and sample.weights[0] == sample.weights[1]:
        at_bottom, at_top = sample.counts[sample.values.argsort()]
        return top - float(np.ptp(sample.values) * betaincinv(at_bottom, at_top + 1, 1 - quantile))

    def excess(bound: float) -> float:
        terms, counts = sample.weights * (sample.values - bound), sample.counts.copy()
        counts[terms.argmax()] += 1
        return _score_of_negative_sum(terms[counts > 0], counts[counts > 0]) - ndtri(quantile)

    return brentq(excess, mean, top, xtol=1e-7)


def _score_of_negative_sum(terms: np.ndarray, counts: np.ndarray) -> float:
    """The normal score of P(sum of terms × Gamma(counts) < 0), by the saddlepoint formula r*."""
    terms = terms / np.abs(terms).max()
    if terms.max() < 1e-12 or terms.min() > -1e-12:
        return CERTAIN if terms.max() < 1e-12 else -CERTAIN
    edge = 1 - 0.5 / counts.sum()
    saddle = brentq(
        lambda t: counts @ (terms / (1 - t * terms)), edge / terms.min(), edge / terms.max(), maxiter=500
    )
    root = np.sign(saddle) * sqrt(max(2 * counts @ np.log1p(-saddle * terms), 0))
    if abs(root) < 1e-3:  # the correction is 0/0 here, far from any quantile of interest
        return root
    return root + log(saddle * sqrt(counts @ (terms / (1 - saddle * terms)) ** 2) / root) / root
