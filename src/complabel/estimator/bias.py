"""Evidence that labels did not arise as assumed. The two checks share a false-alarm rate of 5%."""

import numpy as np
from scipy.special import bdtrc

from complabel.estimator.intervals import Sample

CEILING_LEVEL, AGREEMENT_LEVEL = 0.04, 0.01


def excess_of_a_label(predictions: np.ndarray, ruled_out: np.ndarray, transition: np.ndarray) -> str | None:
    """Whatever a row's class, a label's chance is at most the largest entry in its column of the matrix.

    That ceiling is tested for each label, within each predicted class and over all rows. Where rows have
    unequal numbers of labels, a binomial law with their mean chance has the heavier tail, so the test holds.
    """
    n_classes = len(transition)
    rows, labels = np.nonzero(ruled_out)
    counts = np.bincount(predictions[rows] * n_classes + labels, minlength=n_classes**2)
    counts = counts.reshape(n_classes, n_classes)
    counts = np.vstack([counts, counts.sum(0)])
    sizes = np.append(np.bincount(predictions, minlength=n_classes), len(predictions))[:, None]
    ceilings = np.minimum(counts.sum(1, keepdims=True) / np.maximum(sizes, 1) * transition.max(0), 1)
    chances = np.where(counts > 0, bdtrc(np.maximum(counts - 1, 0), sizes, ceilings), 1)
    group, label = np.unravel_index(chances.argmin(), chances.shape)
    if chances[group, label] * chances.size > CEILING_LEVEL:
        return None
    size, among = sizes[group, 0], "rows" if group == n_classes else "rows with the same prediction"
    return (
        f"one class is ruled out in {counts[group, label] / size:.0%} of {size} {among}, "
        f"where at most {ceilings[group, label]:.0%} is expected"
    )


def disagreement(true: Sample, complementary: Sample) -> str | None:
    """Both kinds of label estimate one accuracy. Unlike the ceiling, this also sees unstated noise."""
    lows, highs = zip(*(each.interval(1 - AGREEMENT_LEVEL) for each in (true, complementary)), strict=True)
    if max(lows) <= min(highs):
        return None
    return (
        f"rows with a true label give an accuracy of {true.mean():.0%} and the others "
        f"{complementary.mean():.0%}, so labels are noisy or biased, or the two kinds of row differ"
    )
