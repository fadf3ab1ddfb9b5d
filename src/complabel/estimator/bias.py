"""Evidence that labels did not arise as assumed. Each check gives a phrase, or None.

All count items and not rows, and together they raise a false alarm less than 5% of the time.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, bdtrc

from complabel.labels.model import has_true_label
from complabel.labels.transitions import is_biased
from complabel.util.items import distinct, first_rows, in_order

CEILING_LEVEL, AGREEMENT_LEVEL, OTHER_LEVEL = 0.025, 0.01, 0.002
_MOST_PAIRED_ROWS = 20_000
_LARGEST_CLASS = 0.95  # a class with more of the rows cannot be told from one that nobody was offered


def in_the_labels(
    ruled_out: np.ndarray, transition: np.ndarray, items: np.ndarray, names: Sequence[object]
) -> str | None:
    """The checks that need no predictions, and so can use training rows too."""
    is_true = has_true_label(ruled_out, transition)
    if is_true.all():
        return None
    mask, items = ruled_out[~is_true], items[~is_true]
    one_each = mask[first_rows(items)]
    return (
        _seldom_named(mask, one_each, ruled_out[is_true], transition, names)
        or excess_of_a_label(np.zeros(len(mask), int), mask, transition, items, names, OTHER_LEVEL)
        or (None if is_biased(transition) else _candidates_in_pairs(one_each, names))
    )


def excess_of_a_label(
    predictions: np.ndarray,
    ruled_out: np.ndarray,
    transition: np.ndarray,
    items: np.ndarray,
    names: Sequence[object],
    level: float = CEILING_LEVEL,
) -> str | None:
    """Whatever a row's class, a label's chance is at most the largest entry in its column of the matrix.

    That ceiling is tested for each label, within each predicted class and over all items. Where items have
    unequal numbers of labels, a binomial law with their mean chance has the heavier tail, so the test holds.
    """
    k, items = len(transition), in_order(items)
    groups = predictions[first_rows(items)]
    kept = predictions == groups[items]
    ruled_out, items = ruled_out[kept], items[kept]
    rows, labels = np.nonzero(ruled_out)
    naming, labels = np.divmod(distinct(items[rows] * k + labels), k)
    counts = np.bincount(groups[naming] * k + labels, minlength=k * k).reshape(k, k)
    expected, per_row, ceilings = np.zeros((k, k)), ruled_out.sum(1), transition.max(0)
    for ceiling in np.unique(ceilings):
        spared = np.bincount(items, np.log1p(-np.minimum(per_row * ceiling, 1 - 1e-12)))
        expected[:, ceilings == ceiling] = np.bincount(groups, -np.expm1(spared), k)[:, None]
    counts, expected = (np.vstack([each.sum(0), each]) for each in (counts, expected))
    sizes = np.append(len(groups), np.bincount(groups, minlength=k))[:, None].repeat(k, 1)
    tests = k * (1 if groups.min() == groups.max() else 1 + np.count_nonzero(sizes[1:, 0]))
    if (worst := _clearest_excess(counts, expected, sizes, level / tests)) is None:
        return None
    among = f" predicted as {names[worst[0] - 1]!r}" if worst[0] else ""
    return (
        f"{names[worst[1]]!r} is ruled out for {counts[worst] / sizes[worst]:.0%} of {sizes[worst]:,} items"
        f"{among}, where at most {expected[worst] / sizes[worst]:.0%} is expected"
    )


def in_the_answers(answers: np.ndarray, items: np.ndarray, n_classes: int) -> str | None:
    """If each question names a class at random, one answer in K is yes. Answers are 1, -1, or 0 for none."""
    given = answers[answers != 0][first_rows(items[answers != 0])]
    yes, chance = int((given > 0).sum()), 1 / n_classes
    tail = min(bdtr(yes, len(given), chance), bdtrc(yes - 1, len(given), chance)) if len(given) else 1
    # A few wrong answers shift the share a little, and say nothing about the questions.
    if tail > OTHER_LEVEL / 2 or abs(yes / len(given) - chance) < chance / 5:
        return None
    return (
        f"{yes / len(given):.0%} of the answers are yes, where questions about a random class would give "
        f"{chance:.0%}, so someone or something chose the questions"
    )


def few_classes(predictions: np.ndarray, n_classes: int) -> str | None:
    """A model that has given up most classes, which the accuracy alone does not show."""
    found = len(np.unique(predictions))
    if len(predictions) < 20 or found > max(1, min(n_classes, len(predictions) / 2) / 4):
        return None
    return (
        f"the model predicts only {found} of the {n_classes} classes for these {len(predictions):,} rows. "
        "Unless the others are rare, it needs more labels."
    )


def _seldom_named(
    ruled_out: np.ndarray,
    one_each: np.ndarray,
    true_labels: np.ndarray,
    transition: np.ndarray,
    names: Sequence[object],
) -> str | None:
    """A model learns to predict a class that no label names, and then no label can contradict it."""
    counts, k = ruled_out.sum(0), len(transition)
    floors = np.where(np.eye(k, dtype=bool), 1, transition).min(0) * one_each.sum(1).mean()
    others = np.where(counts > 0, 1 - _LARGEST_CLASS, 0.5)  # the least share of the other classes
    chances = bdtr(np.minimum(counts, len(one_each)), len(one_each), np.minimum(floors * others, 1))
    at = int(chances.argmin())
    is_common = len(true_labels) >= 10 and true_labels[:, at].mean() < 0.2  # as the true labels show
    if chances[at] * k > OTHER_LEVEL or is_common:
        return None
    how = f"ruled out in only {counts[at]:,} of" if counts[at] else "never ruled out in"
    return (
        f"{names[at]!r} is {how} {len(ruled_out):,} rows, so either nearly all rows belong to it "
        "or it was not on offer as a label"
    )


def _candidates_in_pairs(ruled_out: np.ndarray, names: Sequence[object]) -> str | None:
    """If one of two classes is among a row's c candidates, the other's chance is (c-1)/(K-1) at most.

    Candidate sets that follow the features break this: classes that look alike are left in together.
    """
    left = (~ruled_out[:: 1 + len(ruled_out) // _MOST_PAIRED_ROWS]).astype(np.float32)
    k = left.shape[1]

    def with_either(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        both = left.T @ (left * weights[:, None])
        return both, both.diagonal() + both.diagonal()[:, None] - both

    both, either = (each.astype(int) for each in with_either(np.ones(len(left), np.float32)))
    expected = with_either((left.sum(1) - 1) / (k - 1))[1].astype(float)
    if (
        worst := _clearest_excess(np.triu(both, 1), expected, either, OTHER_LEVEL * 2 / (k * (k - 1)))
    ) is None:
        return None
    return (
        f"{names[worst[0]]!r} and {names[worst[1]]!r} are both left as candidates for "
        f"{both[worst] / either[worst]:.1%} of the {either[worst]:,} items that leave either, "
        f"where at most {expected[worst] / either[worst]:.1%} is expected"
    )


def _clearest_excess(
    counts: np.ndarray, expected: np.ndarray, sizes: np.ndarray, level: float
) -> tuple[int, int] | None:
    """The place of the binomial count that is least likely, if its chance is below `level`."""
    chances, over = np.ones(counts.shape), counts > expected
    chances[over] = bdtrc(counts[over] - 1, sizes[over], expected[over] / sizes[over])
    return divmod(int(chances.argmin()), counts.shape[1]) if chances.min() < level else None
