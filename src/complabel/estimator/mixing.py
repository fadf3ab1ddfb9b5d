"""Weighing learners by how well they explain the labels of rows that they were not trained on."""

from collections.abc import Sequence

import numpy as np

from complabel.estimator.likelihood import Evidence, minimum
from complabel.util.items import distinct

_FOLDS, _ENOUGH_ITEMS = 4, 10_000
_LEAST_SHARE = 0.05  # below which a learner is not worth its time and its size
_LEAST_SPREAD = 0.1  # or a learner that found nothing in the folds could get a huge factor
_PRECISION = 0.1  # of a prior on each learner's spread, which labels that are all met would let grow for ever


def folds(items: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Masks of held-out rows. Where items are many, fewer folds hold out enough."""
    order = rng.permutation(distinct(items))
    parts = np.array_split(order[: _FOLDS * _ENOUGH_ITEMS], _FOLDS)
    return [np.isin(items, part) for part in parts[: -(-_ENOUGH_ITEMS // len(parts[0]))]]


def mix(scores: Sequence[np.ndarray], evidence: Evidence) -> tuple[list[float], list[float]]:
    """The factors on the learners' `scores` whose sum has the least loss, and each one's share in it.

    A factor also tempers its learner, so that none gains by being too sure or loses by being timid.
    """
    centred = np.stack([each - each.mean(1, keepdims=True) for each in scores]).astype(float)
    spreads = np.maximum(centred.std((1, 2)), _LEAST_SPREAD)
    centred /= spreads[:, None, None]
    kept = np.arange(len(scores))

    def loss(sizes: np.ndarray) -> tuple[float, np.ndarray]:
        value, slopes = evidence.loss(np.tensordot(sizes, centred[kept], 1))
        return value + sizes @ sizes / 2 * _PRECISION, np.tensordot(
            centred[kept], slopes, 2
        ) + sizes * _PRECISION

    while True:
        found = minimum(loss, np.full(len(kept), 1 / len(kept)), least=1e-3)
        if found.min() >= _LEAST_SHARE * found.sum():
            break
        kept = np.delete(kept, found.argmin())
    sizes = np.zeros(len(scores))
    sizes[kept] = found
    return (sizes / spreads).tolist(), (sizes / sizes.sum()).tolist()
