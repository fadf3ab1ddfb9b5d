"""How labels arose, measured on the rows that have both a true class and a complementary label."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, chdtrc

from complabel.labels.transitions import LARGEST_CONDITION, transition_matrix
from complabel.util.items import first_rows

MIN_ITEMS = 30  # fewer say too little, unless one of them shows an error
_BIAS_LEVEL = 0.01
_MOST_CLASSES = 100  # for a whole matrix
_DRAWS = 400


@dataclass(frozen=True)
class MeasuredLabels:
    matrix: np.ndarray
    # The two ends of the noise rate's 95% interval or, for biased labels, draws from the matrix's posterior.
    alternatives: np.ndarray
    is_biased: bool
    items: int
    noise_rate: float
    noise_interval: tuple[float, float]

    def __str__(self) -> str:
        low, high = self.noise_interval
        bias = ", and they are not drawn evenly, so their whole matrix was measured" * self.is_biased
        return (
            f"In {self.items:,} items with both kinds of label, {self.noise_rate:.1%} of the labels name the "
            f"true class ({low:.1%} to {high:.1%}){bias}."
        )


def measure_labels(true: np.ndarray, denied: np.ndarray, items: np.ndarray) -> MeasuredLabels | None:
    """From true classes, with -1 for unknown, and the mask of the complementary labels alone."""
    both = np.flatnonzero((true >= 0) & denied.any(1))
    both, k = both[first_rows(items[both])], denied.shape[1]
    rows, labels = np.nonzero(denied[both])
    counts = np.bincount(true[both][rows] * k + labels, minlength=k * k).reshape(k, k)
    errors, total = int(counts.trace()), len(labels)
    if len(both) < MIN_ITEMS and not errors:
        return None
    # Clopper and Pearson's interval.
    low = float(betaincinv(errors, total - errors + 1, 0.025)) if errors else 0.0
    high = float(betaincinv(errors + 1, total - errors, 0.975)) if errors < total else 1.0
    found = len(both), errors / total, (low, high)

    def even(noise: float, most: float) -> np.ndarray:
        return transition_matrix(k, noise=min(noise, most / k))  # at 1/K, labels would be pure chance

    if k <= _MOST_CLASSES and _are_uneven(counts):
        # The prior weighs as much as one label for each class.
        shapes = counts + even((errors + 0.5) / (total + 1), 0.9)
        draws = np.random.default_rng(0).gamma(shapes, size=(_DRAWS, k, k)) + 1e-9
        matrix = shapes / shapes.sum(1, keepdims=True)
        if np.linalg.cond(matrix) <= LARGEST_CONDITION:
            return MeasuredLabels(matrix, draws / draws.sum(2, keepdims=True), True, *found)
    ends = np.array([even(low, 0.9), even(high, 0.999)])
    return MeasuredLabels(even(errors / total, 0.9), ends, False, *found)


def _are_uneven(counts: np.ndarray) -> bool:
    """Pearson's test that each class's wrong labels are equally likely."""
    k = len(counts)
    wrong = counts[~np.eye(k, dtype=bool)].reshape(k, k - 1)
    wrong = wrong[wrong.sum(1) > 1]
    expected = wrong.mean(1, keepdims=True)
    return bool(chdtrc(len(wrong) * (k - 2), ((wrong - expected) ** 2 / expected).sum()) < _BIAS_LEVEL)
