"""The figures for each class and for each labeller."""

import numpy as np
from scipy.special import ndtri

from complabel.estimate.accuracy import ClassFigures, LabellerFigures
from complabel.estimate.from_labels import HeldOut, allowed
from complabel.estimate.intervals import LEVEL, binomial_interval
from complabel.estimate.labelled_rows import LabelledRows
from complabel.estimate.votes import agreement_with_the_rest
from complabel.tables.items import first_rows, in_order

_FEWEST_ITEMS = 10  # of a class, for its recall
_WIDEST_ERROR = 0.2  # of a class's size, if "not" labels are to give its recall
Recall = tuple[float, float, float] | None  # with its interval


def class_figures(rows: LabelledRows, predictions: np.ndarray, recalls: list[Recall]) -> list[ClassFigures]:
    shares = np.bincount(predictions + 1, rows.weights, len(rows.names) + 1)[1:] / rows.weights.sum()
    return [
        ClassFigures(name, float(share), *recall or ())
        for name, share, recall in zip(rows.names, shares, recalls, strict=True)
    ]


def counted_recalls(true: np.ndarray, predictions: np.ndarray, items: np.ndarray, k: int) -> list[Recall]:
    """Each class's recall among the items whose class is known. `true` has -1 for the others."""
    known = np.flatnonzero(true >= 0)
    known = known[first_rows(items[known] * k + true[known])]
    sizes, hits = (
        np.bincount(true[known], minlength=k),
        np.bincount(true[known], (true == predictions)[known], k),
    )
    return [
        (hit / size, *binomial_interval(hit, size)) if size >= _FEWEST_ITEMS else None
        for hit, size in zip(hits.tolist(), sizes.tolist(), strict=True)
    ]


def recalls_from_labels(rows: HeldOut) -> list[Recall]:
    """Each class's recall from the true labels, such as yeses, or else from the "not" labels."""
    true = np.where(rows.is_true, rows.ruled_out.argmin(1), -1)
    counted, others = (
        counted_recalls(true, rows.predictions, rows.items, len(rows.matrix)),
        rows[~rows.is_true],
    )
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


def labeller_figures(labels: LabelledRows) -> list[LabellerFigures]:
    """Each labeller's agreement with the others and with the gold rows, the least reliable first."""
    if labels.labellers is None:
        return []
    labellers, count, has_answer = labels.labellers, len(labels.labeller_names), labels.said.any(1)
    true_of_item = np.full(labels.items.max() + 1, -1)
    true_of_item[labels.items[labels.is_gold]] = labels.true[labels.is_gold]
    true = true_of_item[labels.items]

    def tally(agreement: np.ndarray) -> list[tuple[float | None, int]]:
        compared = np.bincount(labellers, ~np.isnan(agreement), count).astype(int).tolist()
        agreed = np.bincount(labellers, agreement == 1, count).tolist()
        return [
            (part / whole if whole else None, whole) for part, whole in zip(agreed, compared, strict=True)
        ]

    answers = np.bincount(labellers, has_answer, count).astype(int).tolist()
    with_rest = tally(agreement_with_the_rest(labels.said, labels.items, labellers))
    with_gold = tally(np.where(has_answer & (true >= 0), allowed(true, labels.said), np.nan))
    figures = [
        LabellerFigures(name, answers[at], *with_rest[at], *with_gold[at])
        for at, name in enumerate(labels.labeller_names)
        if answers[at]
    ]
    return sorted(figures, key=_reliability)


def _reliability(labeller: LabellerFigures) -> float:
    """The most that the agreement may be, so that one slip in three answers does not head the list."""
    tallies = (
        (labeller.with_rest, labeller.compared_with_rest),
        (labeller.with_gold, labeller.compared_with_gold),
    )
    return min(binomial_interval((share or 0) * count, count)[1] for share, count in tallies)
