"""How labels arose, measured on the gold rows that have a complementary label too. Training uses it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from complabel.labels.transitions import LARGEST_CONDITION, transition_matrix
from complabel.util.items import first_rows

_FEWEST_ITEMS = 30  # fewer say too little, unless one of them shows an error
_BIAS_LEVEL = 0.01
_MOST_CLASSES = 100  # for a whole matrix
_MOST_NOISE = 0.9  # as a share of 1/K, at which labels would be pure chance


@dataclass(frozen=True)
class MeasuredLabels:
    matrix: np.ndarray
    is_biased: bool
    noise_rate: float


def measure_labels(true: np.ndarray, denied: np.ndarray, items: np.ndarray) -> MeasuredLabels | None:
    """Measure the matrix from true classes, with -1 for unknown, and the mask of complementary labels."""
    both = np.flatnonzero((true >= 0) & denied.any(1))
    both, k = both[first_rows(items[both])], denied.shape[1]
    rows, labels = np.nonzero(denied[both])
    counts = np.bincount(true[both][rows] * k + labels, minlength=k * k).reshape(k, k)
    errors, total = int(counts.trace()), len(labels)
    if len(both) < _FEWEST_ITEMS and not errors:
        return None

    def even(noise: float) -> np.ndarray:
        return transition_matrix(k, noise=min(noise, _MOST_NOISE / k))

    if k <= _MOST_CLASSES and _are_uneven(counts):
        # The prior weighs as much as one label for each class.
        shapes = counts + even((errors + 0.5) / (total + 1))
        matrix = shapes / shapes.sum(1, keepdims=True)
        if np.linalg.cond(matrix) <= LARGEST_CONDITION:
            return MeasuredLabels(matrix, True, errors / total)
    return MeasuredLabels(even(errors / total), False, errors / total)


def _are_uneven(counts: np.ndarray) -> bool:
    """Pearson's test that each class's wrong labels are equally likely."""
    k = len(counts)
    wrong = counts[~np.eye(k, dtype=bool)].reshape(k, k - 1)
    wrong = wrong[wrong.sum(1) > 1]
    expected = wrong.mean(1, keepdims=True)
    return bool(chdtrc(len(wrong) * (k - 2), ((wrong - expected) ** 2 / expected).sum()) < _BIAS_LEVEL)
