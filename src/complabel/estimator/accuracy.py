"""A classifier's accuracy, estimated from held-out rows that may have no true label.

Each row gets a value whose mean is 1 if its prediction is right and 0 if not, and a weight that says how
precise that value is. The estimate is their weighted mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, hypot

import numpy as np
from numpy.typing import ArrayLike

from complabel.errors import ComplabelError
from complabel.estimator import bias
from complabel.estimator.intervals import Sample
from complabel.estimator.measured_labels import MeasuredLabels
from complabel.labels.draws import check_ruled_out
from complabel.labels.model import check_label_model, has_true_label
from complabel.util.items import in_order, row_hashes

LEVEL = 0.95
# Rows are weighted for a model this good. Weights fitted to the outcomes would bias the estimate.
TYPICAL_ACCURACY = 0.8
_TRUE_VARIANCE = TYPICAL_ACCURACY * (1 - TYPICAL_ACCURACY)


@dataclass(frozen=True)
class Estimate:
    accuracy: float  # unbiased, so it can leave 0..1
    low: float  # the 95% interval, within 0..1
    high: float
    rows: int
    true_rows: int
    rows_for_two_points: int  # rows with this mix of labels that would give about ±0.02
    bias_warning: str | None
    items: int
    upper_bound: float  # the share of predictions that their labels allow
    class_warning: str | None  # that the model predicts few of the classes

    @property
    def trusted(self) -> bool:
        return self.bias_warning is None

    @property
    def clipped(self) -> float:
        return min(1.0, max(0.0, self.accuracy))

    def __str__(self) -> str:
        """What may be said of the accuracy. An estimate that cannot be trusted is not shown."""
        lines = [f"Warning: {warning}" for warning in (self.bias_warning, self.class_warning) if warning]
        items = f" of {self.items:,} items" * (self.items < self.rows)
        source = f"{self.rows:,} held-out rows{items}"
        if not self.trusted:
            lines += [
                f"  What does hold: the labels of {source} allow {self.upper_bound:.1%} of the predictions.",
                "  If no label is wrong, that is an upper bound on the accuracy, which may be far lower.",
            ]
            return "\n".join(lines)
        true = f", {self.true_rows:,} of them with a true label" * bool(self.true_rows)
        lines += [
            f"Estimated accuracy: {self.clipped:.1%} (95% interval {self.low:.1%} to {self.high:.1%})",
            f"  From {source}{true}. About {self.rows_for_two_points:,} such rows would give ±2 points.",
        ]
        if abs(self.clipped - self.accuracy) > 1e-9:
            lines.append(f"  The formula gave {self.accuracy:.1%}, by chance or because labels are wrong.")
        return "\n".join(lines)


@dataclass(frozen=True)
class HeldOut:
    """Predicted classes and ruled-out masks, with what is known about each row."""

    predictions: np.ndarray
    ruled_out: np.ndarray
    is_true: np.ndarray
    items: np.ndarray
    importance: np.ndarray  # multiplies the row's weight

    def __getitem__(self, rows: np.ndarray) -> "HeldOut":
        return HeldOut(*(each[rows] for each in vars(self).values()))


def point_estimate(
    predictions: np.ndarray, ruled_out: np.ndarray, transition: np.ndarray, weights: ArrayLike = 1.0
) -> float:
    """The accuracy alone, for comparing models."""
    is_true = has_true_label(ruled_out, transition)
    values, precisions = _values(predictions, ruled_out, is_true, transition)
    return float(np.average(values, weights=precisions * weights))


def estimate_accuracy(
    predictions: ArrayLike,
    ruled_out: ArrayLike,
    noise_rate: float = 0.0,
    transition: ArrayLike | None = None,
    *,
    items: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    known: np.ndarray | bool = False,
    measured: MeasuredLabels | None = None,
    names: Sequence[object] = (),
    evidence: str | None = None,
) -> Estimate:
    """From predicted classes [n] and a boolean mask [n, K], of rows that played no part in training.

    `known` marks true labels that hold whatever the noise. `measured` takes the place of a stated label
    model. `names` are the classes, and `evidence` is what other rows have shown against the assumption.
    """
    predicted, mask = _checked(np.asarray(predictions), np.asarray(ruled_out))
    n, k = mask.shape
    matrix = measured.matrix if measured else check_label_model(k, noise_rate, transition)
    is_true = has_true_label(mask, matrix) | known
    importance = np.ones(n) if weights is None else weights
    rows = HeldOut(predicted, mask, is_true, np.arange(n) if items is None else items, importance)
    rows = rows[importance > 0]
    if measured:
        rows = replace(rows, importance=rows.importance * np.where(rows.is_true, 1, _worth(rows, measured)))

    sample = _sample(rows, matrix)
    low, high = _interval(rows, sample, LEVEL, measured)
    if not rows.is_true.all():
        evidence = evidence or _evidence(rows, matrix, measured, names or range(k))
    assumed = "uniform" if transition is None else "drawn from the transition matrix"
    assumed = "like those that have a true class too" if measured else assumed
    count = int(sample.counts.sum())
    return Estimate(
        sample.mean(),
        low=float(np.clip(low, 0, 1)),
        high=float(np.clip(high, 0, 1)),
        rows=len(rows.items),
        true_rows=int(rows.is_true.sum()),
        rows_for_two_points=ceil(sample.rows_for(0.02, LEVEL) * len(rows.items) / count),
        bias_warning=(
            f"the labels are evidently not {assumed}: {evidence}. The estimate cannot be trusted."
            if evidence and not rows.is_true.all()
            else None
        ),
        items=count,
        upper_bound=float(np.average(~mask[np.arange(n), predicted], weights=importance)),
        class_warning=bias.few_classes(predicted, k),
    )


def _evidence(
    rows: HeldOut, matrix: np.ndarray, measured: MeasuredLabels | None, names: Sequence[object]
) -> str | None:
    others = rows[~rows.is_true]
    ceilings = np.quantile(measured.alternatives, 0.975, 0, method="higher") if measured else matrix
    found = bias.in_the_labels(rows.ruled_out, matrix, rows.items, names) or bias.excess_of_a_label(
        others.predictions, others.ruled_out, np.maximum(ceilings, matrix), others.items, names
    )
    if found:
        return found
    # Unlike the checks above, these two also see noise that is not as stated.
    weak, level = _sample(others, matrix), 1 - bias.AGREEMENT_LEVEL
    low, high = _interval(others, weak, level, measured)
    if high < 0 or low > 1:
        return f"they give an accuracy of {weak.mean():.0%}, which is impossible"
    if not rows.is_true.any():
        return None
    true = _sample(rows[rows.is_true], matrix)
    true_low, true_high = true.interval(level)
    if max(low, true_low) <= min(high, true_high):
        return None
    return (
        f"rows with a true label give an accuracy of {true.mean():.0%} and the others "
        f"{weak.mean():.0%}, so labels are noisy or biased, or the two kinds of row differ"
    )


def _values(
    predictions: np.ndarray, ruled_out: np.ndarray, is_true: np.ndarray, transition: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's value and precision. A true label has the value 1 or 0, and the precision 1.

    Otherwise the value is the mean of inverse[label, prediction] over the row's labels. With one uniform
    label that is 1 - (K-1) [prediction = label].
    """
    inverse, sizes = np.linalg.inv(transition), ruled_out.sum(1)
    rows, labels = np.nonzero(ruled_out & ~is_true[:, None])
    values = np.bincount(rows, inverse[labels, predictions[rows]], len(sizes)) / sizes
    values[is_true] = ~ruled_out[is_true, predictions[is_true]]
    return values, np.where(is_true, 1, _precisions(transition, inverse)[sizes - 1])


def _precisions(transition: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """For rows with 1 to K-1 labels: the variance of a true label's value over the variance of theirs."""
    k, sizes = len(transition), np.arange(1, len(transition))
    from_one_label = (_typical_confusion(k) * (transition @ inverse**2)).sum() - TYPICAL_ACCURACY
    # Labels are drawn from the K-1 wrong classes without replacement.
    return _TRUE_VARIANCE / (_TRUE_VARIANCE + from_one_label * (k - 1 - sizes) / (sizes * max(k - 2, 1)))


def _typical_confusion(k: int) -> np.ndarray:
    return np.where(np.eye(k, dtype=bool), TYPICAL_ACCURACY, (1 - TYPICAL_ACCURACY) / (k - 1)) / k


def _sample(rows: HeldOut, transition: np.ndarray) -> Sample:
    """An outcome for each item: the weighted mean of its rows' values, with the sum of their weights."""
    values, precisions = _values(rows.predictions, rows.ruled_out, rows.is_true, transition)
    weights, items, sizes = precisions * rows.importance, in_order(rows.items), rows.ruled_out.sum(1)
    totals = np.bincount(items, weights)
    ordered, counts = np.sort(np.linalg.inv(transition), axis=0), np.arange(1, len(transition) + 1)
    lowest = np.where(rows.is_true, 0, (ordered.cumsum(0).min(1) / counts)[sizes - 1])
    highest = np.where(rows.is_true, 1, (ordered[::-1].cumsum(0).max(1) / counts)[sizes - 1])
    # At worst an item's prediction is wrong, and its rows with one and the same label have the lowest value.
    share = np.ones(len(items))
    if len(totals) < len(items):
        twins = in_order(row_hashes(rows.ruled_out) + items.astype(np.uint64))
        share = np.bincount(twins, weights)[twins] / totals[items]
    extremes = np.append(share * lowest, 1 + share * (highest - 1))
    return Sample.of(
        np.bincount(items, weights * values) / totals, totals, extremes, np.tile(totals[items], 2)
    )


def _interval(
    rows: HeldOut, sample: Sample, level: float, measured: MeasuredLabels | None
) -> tuple[float, float]:
    """The error of a measured label model is independent of the sample's, so they add in squares."""
    (low, high), mean = sample.interval(level), sample.mean()
    if measured is None or rows.is_true.all():
        return low, high
    weights = _values(rows.predictions, rows.ruled_out, rows.is_true, measured.matrix)[1] * rows.importance
    at, labels = np.nonzero(rows.ruled_out & ~rows.is_true[:, None])
    shares = np.zeros_like(measured.matrix)
    np.add.at(shares, (labels, rows.predictions[at]), (weights / rows.ruled_out.sum(1))[at] / weights.sum())
    down, up = _shifts(shares, measured)
    return mean - hypot(mean - low, down), mean + hypot(high - mean, up)


def _shifts(shares: np.ndarray, measured: MeasuredLabels) -> tuple[float, float]:
    """How far the estimate may fall and rise with the matrix, given the shares of [label, prediction]."""
    changes = ((np.linalg.inv(measured.alternatives) - np.linalg.inv(measured.matrix)) * shares).sum((1, 2))
    down, up = np.quantile(changes, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="nearest")
    return max(-down, 0), max(up, 0)


def _worth(rows: HeldOut, measured: MeasuredLabels) -> float:
    """A factor for the weights of complementary labels, which all share the error of the measured matrix."""
    matrix = measured.matrix
    precision = _values(rows.predictions, rows.ruled_out, rows.is_true, matrix)[1][~rows.is_true].sum()
    deviation = sum(_shifts(matrix.T @ _typical_confusion(len(matrix)), measured)) / 4
    return 1 / (1 + deviation**2 * precision / _TRUE_VARIANCE)


def _checked(predictions: np.ndarray, ruled_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if ruled_out.dtype != bool or ruled_out.ndim != 2 or predictions.shape != ruled_out.shape[:1]:
        raise ComplabelError(
            f"expected predictions [n] and a boolean mask [n, K], got {list(predictions.shape)} "
            f"and {ruled_out.dtype} {list(ruled_out.shape)}"
        )
    if not len(predictions):
        raise ComplabelError("there are no labelled rows to estimate the accuracy from")
    n_classes = ruled_out.shape[1]
    if predictions.dtype.kind not in "iu" or predictions.min() < 0 or predictions.max() >= n_classes:
        raise ComplabelError(f"predictions must be integers from 0 to {n_classes - 1}")
    check_ruled_out(ruled_out)
    return predictions.astype(np.int64, copy=False), ruled_out
