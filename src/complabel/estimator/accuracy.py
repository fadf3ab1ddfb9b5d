"""A classifier's accuracy, estimated from held-out rows that may have no true label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from complabel.errors import ComplabelError
from complabel.estimator.bias import disagreement, excess_of_a_label
from complabel.estimator.intervals import Sample
from complabel.labels.draws import check_ruled_out
from complabel.labels.model import check_label_model, has_true_label

__all__ = ["Estimate", "check_label_model", "estimate_accuracy"]

LEVEL = 0.95
# Rows are weighted for a model this good. Weights fitted to the outcomes would bias the estimate.
TYPICAL_ACCURACY = 0.8


@dataclass(frozen=True)
class Estimate:
    accuracy: float  # unbiased, so it can leave 0..1
    low: float  # the 95% interval, within 0..1
    high: float
    rows: int
    true_rows: int
    rows_for_two_points: int  # rows with this mix of labels that would give about ±0.02
    bias_warning: str | None


def estimate_accuracy(
    predictions: ArrayLike, ruled_out: ArrayLike, noise_rate: float = 0.0, transition: ArrayLike | None = None
) -> Estimate:
    """From predicted classes [n] and a boolean mask [n, K], of rows that played no part in training."""
    predicted, mask = _checked(np.asarray(predictions), np.asarray(ruled_out))
    matrix = check_label_model(mask.shape[1], noise_rate, transition)
    is_true = has_true_label(mask, matrix)
    others = predicted[~is_true], mask[~is_true], matrix

    kinds = []
    if is_true.any():
        correct = ~mask[is_true, predicted[is_true]]
        kinds.append(Sample.of(correct, (0.0, 1.0), 1.0))
    if not is_true.all():
        kinds.append(_complementary_sample(*others))
    evidence = excess_of_a_label(*others) or (disagreement(*kinds) if len(kinds) == 2 else None)
    assumed = "uniform" if transition is None else "drawn from the transition matrix"
    warning = (
        evidence and f"the labels are evidently not {assumed}: {evidence}. The estimate cannot be trusted."
    )

    sample = Sample.joined(kinds)
    low, high = np.clip(sample.interval(LEVEL), 0, 1).tolist()
    return Estimate(
        sample.mean(), low, high, len(mask), int(is_true.sum()), sample.rows_for(0.02, LEVEL), warning
    )


def _complementary_sample(predictions: np.ndarray, ruled_out: np.ndarray, transition: np.ndarray) -> Sample:
    """inverse[label, prediction] has the mean 1 for a right prediction and 0 for a wrong one.

    A row's value is the mean over its labels. With one uniform label it is 1 - (K-1) [prediction = label].
    """
    inverse, sizes = np.linalg.inv(transition), ruled_out.sum(1)
    rows, labels = np.nonzero(ruled_out)
    values = np.bincount(rows, inverse[labels, predictions[rows]]) / sizes
    ordered, weights = np.sort(inverse, axis=0), _weights(transition, inverse)
    samples = []
    for size in np.unique(sizes):
        extremes = ordered[:size].mean(0).min(), ordered[-size:].mean(0).max()
        samples.append(Sample.of(values[sizes == size], extremes, weights[size - 1]))
    return Sample.joined(samples)


def _weights(transition: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """For rows with 1 to K-1 labels: the variance of a true label's value over the variance of theirs."""
    k, accuracy = len(transition), TYPICAL_ACCURACY
    joint = np.where(np.eye(k, dtype=bool), accuracy, (1 - accuracy) / (k - 1)) / k
    from_one_label = (joint * (transition @ inverse**2)).sum() - accuracy
    sizes, from_truth = np.arange(1, k), accuracy * (1 - accuracy)
    # Labels are drawn from the K-1 wrong classes without replacement.
    return from_truth / (from_truth + from_one_label * (k - 1 - sizes) / (sizes * max(k - 2, 1)))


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
