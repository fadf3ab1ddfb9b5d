"""Evidence that labels did not arise as assumed. Each check gives a phrase, or None.

All count items and not rows, and together they raise a false alarm less than 5% of the time.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, bdtrc

from complabel.estimate.from_labels import HeldOut, allowed
from complabel.estimate.labelled_rows import LabelledRows
from complabel.labels.model import has_true_label
from complabel.labels.transitions import is_biased
from complabel.tables.items import distinct, first_rows, in_order

CEILING_LEVEL, AGREEMENT_LEVEL, OTHER_LEVEL = 0.025, 0.01, 0.002
_MOST_PAIRED_ROWS = 20_000
_TELLING_CONFLICTS = 0.002  # of the rows; fewer are slips, which hardly move the estimate
_LARGEST_CLASS = 0.95  # a class with more of the rows cannot be told from one that nobody was offered


def against_the_labels(labels: LabelledRows, held_out: HeldOut) -> str | None:
    """Run all checks. Those that need no predictions use every row of `labels`."""
    if wrong := _wrong_labels(labels):
        return f"some labels are evidently wrong: {wrong}"
    if held_out.is_true.all():
        return None
    if questions := _in_the_questions(labels):
        return questions
    rows = labels.is_labelled
    evidence = _in_the_labels(labels.ruled_out[rows], labels.matrix, labels.groups[rows], labels.names)
    evidence = evidence or _in_the_predictions(held_out, labels.names)
    assumed = "uniform" if labels.stated.transition is None else "drawn from the transition matrix"
    return evidence and f"the labels are evidently not {assumed}: {evidence}"


def _wrong_labels(labels: LabelledRows) -> str | None:
    """Labels that name the true class, where the label model allows none."""
    if labels.matrix.trace():
        return None
    if labels.conflicts > max(2, _TELLING_CONFLICTS * labels.is_labelled.sum()):
        return f"{labels.conflicts:,} rows rule out every class"
    if count := (labels.is_gold & ~allowed(labels.true, labels.merged)).sum():
        return f"{count:,} of the {labels.is_gold.sum():,} rows with a true class have a label that denies it"
    return None


def _in_the_questions(labels: LabelledRows) -> str | None:
    if labels.answers is None or labels.stated.transition is not None:
        return None
    return in_the_answers(labels.answers * ~labels.is_outvoted, labels.groups, len(labels.names))


def _in_the_predictions(rows: HeldOut, names: Sequence[object]) -> str | None:
    others = rows[~rows.is_true]
    named = others[others.predictions >= 0]
    if len(named.items) and (
        found := _excess_of_a_label(named.predictions, named.ruled_out, rows.matrix, named.items, names)
    ):
        return found
    # Unlike the other checks, these two also see noise that is not as stated.
    weak, level = others.sample, 1 - AGREEMENT_LEVEL
    if (weak.mean() < 0 and weak.high(level) < 0) or (weak.mean() > 1 and weak.low(level) > 1):
        return f"they give an accuracy of {weak.mean():.0%}, which is impossible"
    if not rows.is_true.any():
        return None
    true = rows[rows.is_true].sample
    if not weak.lies_below(true, level) and not true.lies_below(weak, level):
        return None
    return (
        f"rows with a true label give an accuracy of {true.mean():.0%} and the others "
        f"{weak.mean():.0%}, so labels are noisy or biased, or the two kinds of row differ"
    )


def _in_the_labels(
    ruled_out: np.ndarray, transition: np.ndarray, items: np.ndarray, names: Sequence[object]
) -> str | None:
    is_true = has_true_label(ruled_out, transition)
    if is_true.all():
        return None
    mask, items = ruled_out[~is_true], items[~is_true]
    one_each = mask[first_rows(items)]
    return (
        _seldom_named(mask, one_each, ruled_out[is_true], transition, names)
        or _excess_of_a_label(np.zeros(len(mask), int), mask, transition, items, names, OTHER_LEVEL)
        or (None if is_biased(transition) else _candidates_in_pairs(one_each, names))
    )


def _excess_of_a_label(
    predictions: np.ndarray,
    ruled_out: np.ndarray,
    transition: np.ndarray,
    items: np.ndarray,
    names: Sequence[object],
    level: float = CEILING_LEVEL,
) -> str | None:
    """Find a label that is more frequent than the largest entry in its column of the matrix allows.

    That ceiling holds whatever a row's class, so it is tested within each predicted class and over all items.
    Where items have unequal numbers of labels, a binomial law with their mean chance has the heavier tail.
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
    """Test that one answer in K is yes, as with questions about a random class. Answers are 1, -1 or 0."""
    given = answers[answers != 0][first_rows(items[answers != 0])]
    yes, chance = int((given > 0).sum()), 1 / n_classes
    tail = min(bdtr(yes, len(given), chance), bdtrc(yes - 1, len(given), chance)) if len(given) else 1
    # A few wrong answers shift the share a little, and say nothing about the questions.
    if tail > OTHER_LEVEL / 2 or abs(yes / len(given) - chance) < chance / 10:
        return None
    mistake = "say yes wrongly" if yes / len(given) > chance else "miss some yeses"
    return (
        f"{yes / len(given):.1%} of the answers are yes, where questions about a random class would give "
        f"{chance:.1%}, so either people {mistake} or someone chose the questions"
    )


def few_classes(predictions: np.ndarray, n_classes: int) -> str | None:
    """Warn of a model that has given up most classes, which the accuracy alone does not show."""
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
    """Find a class that labels hardly ever name. A model learns to predict it, and no label objects."""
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
    """Find two classes that are left in together too often, as those that look alike are.

    If one of them is among a row's c random candidates, the other's chance is (c-1)/(K-1) at most.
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
