"""The accuracy from cheap labels, which are taken to follow a known transition matrix.

Each row gets a value whose mean is 1 if its prediction is right and 0 if not, and a weight that says how
precise that value is. The estimate is their weighted mean.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
from scipy.special import ndtri

from complabel.estimate.intervals import LEVEL, Figure, Sample, binomial_interval
from complabel.labels.model import has_true_label
from complabel.tables.items import first_rows, in_order, row_hashes

# Rows are weighted for a model this good. Weights fitted to the outcomes would bias the estimate.
TYPICAL_ACCURACY = 0.8
_TRUE_VARIANCE = TYPICAL_ACCURACY * (1 - TYPICAL_ACCURACY)
_FEWEST_ITEMS = 10  # of a class, for its recall
_WIDEST_ERROR = 0.2  # of a class's size, if "not" labels are to give its recall
Recall = tuple[float, float, float] | None  # with its interval


@dataclass(frozen=True)
class HeldOut:
    """The predictions and labels of rows that played no part in training. Every row has a label."""

    predictions: np.ndarray  # -1 for one that names no class
    ruled_out: np.ndarray
    is_true: np.ndarray
    items: np.ndarray
    importance: np.ndarray  # multiplies the row's weight
    matrix: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "HeldOut":
        arrays = self.predictions, self.ruled_out, self.is_true, self.items, self.importance
        predictions, ruled_out, is_true, items, importance = (each[rows] for each in arrays)
        return HeldOut(predictions, ruled_out, is_true, items, importance, self.matrix)

    @cached_property
    def inverse(self) -> np.ndarray:
        return np.linalg.inv(self.matrix)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.ruled_out.sum(1)

    @cached_property
    def values(self) -> np.ndarray:
        """1 or 0 for a true label, and else the mean of inverse[label, prediction] over the row's labels.

        With one uniform label that is 1 - (K-1) [prediction = label].
        """
        rows, labels = np.nonzero(self.ruled_out & ~self.is_true[:, None])
        sums = np.bincount(rows, self.inverse[labels, self.predictions[rows]], len(self.sizes))
        is_allowed = allowed(self.predictions, self.ruled_out)
        return np.where(self.is_true | (self.predictions < 0), is_allowed, sums / self.sizes)

    @cached_property
    def weights(self) -> np.ndarray:
        """Each row's importance times its precision: the variance of a true label's value over its own."""
        k, sizes = len(self.matrix), self.sizes
        confusion = np.where(np.eye(k, dtype=bool), TYPICAL_ACCURACY, (1 - TYPICAL_ACCURACY) / (k - 1)) / k
        from_one_label = (confusion * (self.matrix @ self.inverse**2)).sum() - TYPICAL_ACCURACY
        # Labels are drawn from the K-1 wrong classes without replacement.
        variances = _TRUE_VARIANCE + from_one_label * (k - 1 - sizes) / (sizes * max(k - 2, 1))
        return self.importance * np.where(self.is_true, 1, _TRUE_VARIANCE / variances)

    @cached_property
    def sample(self) -> Sample:
        """An outcome for each item: the weighted mean of its rows' values, with the sum of their weights."""
        weights, items = self.weights, in_order(self.items)
        totals = np.bincount(items, weights)
        ordered, counts = np.sort(self.inverse, axis=0), np.arange(1, len(self.matrix) + 1)
        lowest = np.where(self.is_true, 0, (ordered.cumsum(0).min(1) / counts)[self.sizes - 1])
        highest = np.where(self.is_true, 1, (ordered[::-1].cumsum(0).max(1) / counts)[self.sizes - 1])
        # At worst an item's prediction is wrong, and its rows that share one label have the lowest value.
        share = np.ones(len(items))
        if len(totals) < len(items):
            twins = in_order(row_hashes(self.ruled_out) + items.astype(np.uint64))
            share = np.bincount(twins, weights)[twins] / totals[items]
        extremes = np.append(share * lowest, 1 + share * (highest - 1))
        outcomes = np.bincount(items, weights * self.values) / totals
        return Sample.of(outcomes, totals, extremes, np.tile(totals[items], 2))

    def figure(self) -> Figure:
        rows_an_item = len(self.items) / self.sample.counts.sum()
        needed = ceil(self.sample.rows_for(0.02, LEVEL) * rows_an_item)
        return Figure(self.sample.mean(), *self.sample.interval(LEVEL), needed)

    def correction(self, chances: np.ndarray) -> Callable[[float], float] | None:
        """What turns a figure into the accuracy, if each row rules out its true class by these `chances`.

        A wrong row with m labels has the mean value a - (Ka - 1)/m for the accuracy a. None means that such
        labels would be no better than chance.
        """
        loss = float(np.average(chances / self.sizes, weights=self.weights))
        named = float(np.average(self.predictions >= 0, weights=self.weights))
        signal = 1 - len(self.matrix) * loss
        return (lambda figure: (figure - loss * named) / signal) if signal > 1e-9 else None


def allowed(predictions: np.ndarray, ruled_out: np.ndarray) -> np.ndarray:
    """Whether each prediction names a class that its row does not rule out."""
    return (predictions >= 0) & ~ruled_out[np.arange(len(predictions)), predictions]


def point_estimate(
    predictions: np.ndarray, ruled_out: np.ndarray, transition: np.ndarray, weights: np.ndarray | float = 1.0
) -> float:
    """The accuracy alone, for comparing models."""
    is_true, importance = has_true_label(ruled_out, transition), np.broadcast_to(weights, len(predictions))
    rows = HeldOut(predictions, ruled_out, is_true, np.arange(len(predictions)), importance, transition)
    return float(np.average(rows.values, weights=rows.weights))


def counted_recalls(true: np.ndarray, predictions: np.ndarray, items: np.ndarray, k: int) -> list[Recall]:
    """Each class's recall among the items whose class is known. `true` has -1 for the others."""
    known = np.flatnonzero(true >= 0)
    known = known[first_rows(items[known] * k + true[known])]
    sizes = np.bincount(true[known], minlength=k)
    hits = np.bincount(true[known], (true == predictions)[known], k)
    return [
        (hit / size, *binomial_interval(hit, size)) if size >= _FEWEST_ITEMS else None
        for hit, size in zip(hits.tolist(), sizes.tolist(), strict=True)
    ]


def recalls_from_labels(rows: HeldOut) -> list[Recall]:
    """Each class's recall from the true labels, such as yeses, or else from the "not" labels."""
    true = np.where(rows.is_true, rows.ruled_out.argmin(1), -1)
    counted = counted_recalls(true, rows.predictions, rows.items, len(rows.matrix))
    others = rows[~rows.is_true]
    if all(counted) or len(others.items) < _FEWEST_ITEMS:
        return counted
    items = in_order(others.items)
    return [recall or _inverted_recall(others, items, position) for position, recall in enumerate(counted)]


def _inverted_recall(rows: HeldOut, items: np.ndarray, position: int) -> Recall:
    """A ratio of two unbiased counts, with the delta method's interval, which needs a precise divisor."""
    belongs = rows.weights * (rows.ruled_out @ rows.inverse[:, position]) / rows.sizes
    sizes, hits = np.bincount(items, belongs), np.bincount(items, belongs * (rows.predictions == position))
    normal, size = ndtri((1 + LEVEL) / 2), sizes.sum()
    # Judged by the estimated size alone, just the classes whose size is overrated would pass.
    likely_size = min(2 * size, rows.weights @ (rows.predictions == position))
    if normal * np.linalg.norm(sizes - sizes.mean()) >= _WIDEST_ERROR * likely_size:
        return None
    recall = hits.sum() / size
    error = normal * np.linalg.norm(hits - recall * sizes) / size
    recall, low, high = np.clip([recall, recall - error, recall + error], 0, 1).tolist()
    return recall, low, high
