"""The accuracy from gold rows, whose true class is known. The cheap labels only narrow its interval.

This is prediction-powered inference (Angelopoulos et al., Science 2023) in its tuned form, PPI++. It needs
the gold rows to be a random sample, and holds however the cheap labels arose.
"""

from collections.abc import Iterator
from math import ceil

import numpy as np
from scipy.special import bdtr, bdtrc

from complabel.estimate.accuracy import clip_share
from complabel.estimate.from_labels import TYPICAL_ACCURACY, allowed
from complabel.estimate.intervals import Figure, binomial_interval, trials_for
from complabel.estimate.labelled_rows import LabelledRows

_SAMPLING_LEVEL = 0.01  # of all tests of the gold rows together


def figure_from_gold(rows: LabelledRows, predictions: np.ndarray) -> Figure:
    """The gold rows' accuracy, shifted by how much better the cheap labels rate all items than those."""
    # An item counts once however often it was asked about, since people ask more about the hard ones.
    is_asked = rows.is_gold & rows.is_asked
    repeats = np.where(is_asked, np.bincount(rows.items, is_asked)[rows.items], 1)
    of_rows = rows.weights * rows.is_gold / repeats
    weights, hits = (np.bincount(rows.groups, of_rows * each) for each in (1, predictions == rows.true))
    gold = weights > 0
    accuracy = float(hits.sum() / weights.sum())
    errors = (hits - accuracy * weights)[gold] / weights.sum()  # each item's share in the error of that

    ratings, is_rated = _centred_ratings(rows, predictions)
    slope, explained = _regression(errors * gold.sum(), ratings[gold])
    # The mean rating of all items is itself uncertain, the more so the fewer they are beside the gold ones.
    saved = explained * (1 - (is_rated & gold).sum() / max(is_rated.sum(), 1))
    trials = _effective_trials(accuracy, errors, weights[gold]) / (1 - saved)
    accuracy -= slope * float(ratings[gold].mean())
    share = clip_share(accuracy)
    needed = trials_for(0.02, (share * trials + 1) / (trials + 2)) * rows.is_labelled.sum() / trials
    return Figure(accuracy, *binomial_interval(share * trials, trials), ceil(needed))


def how_gold_differs(labels: LabelledRows, held_out: LabelledRows, predictions: np.ndarray) -> str | None:
    """Find a trait that gold rows have more or less often than a random sample would."""
    traits = [*_traits_of_answers(labels), *_traits_of_predictions(labels, held_out, predictions)]
    phrases, counts = zip(*traits, strict=True)
    gold_with, gold, all_with, everything = np.array(counts).T
    # A binomial law has heavier tails than drawing without replacement, so the test holds.
    share = all_with / np.maximum(everything, 1)
    chances = np.minimum(bdtr(gold_with, gold, share), bdtrc(gold_with - 1, gold, share))
    at = int(chances.argmin())
    if chances[at] * 2 * len(chances) > _SAMPLING_LEVEL:
        return None
    others = (all_with[at] - gold_with[at]) / (everything[at] - gold[at])
    return f"{gold_with[at] / gold[at]:.0%} of them {phrases[at]}, against {others:.0%} of the others"


def _centred_ratings(rows: LabelledRows, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How likely each item's cheap labels make its prediction, less the mean, and whether it has any."""
    rivals = (~rows.merged).sum(1) - 1
    rivals_odds = (1 - TYPICAL_ACCURACY) / TYPICAL_ACCURACY * rivals / (len(rows.names) - 1)
    # An item's surest row speaks for it: one that denies the prediction, or else leaves it the fewest rivals.
    ratings = np.zeros(rows.groups.max() + 1)
    np.maximum.at(ratings, rows.groups, 1 / (1 + rivals_odds))
    ratings[rows.groups_with(~allowed(predictions, rows.merged))] = 0
    is_rated = rows.groups_with(rows.has_vote)
    mean = ratings[is_rated].mean() if is_rated.any() else 0.0
    return np.where(is_rated, ratings - mean, 0), is_rated


def _regression(outcomes: np.ndarray, ratings: np.ndarray) -> tuple[float, float]:
    """The slope of centred `outcomes` on `ratings`, within 0 to 1, and the share of variance explained."""
    ratings = ratings - ratings.mean()
    slope = float(np.clip(outcomes @ ratings / (ratings @ ratings + 1e-9), 0, 1))
    # One more item counts as rated quite wrongly, since a small sample may have none by luck.
    left, total = ((outcomes - slope * ratings) ** 2).sum() + 1, outcomes @ outcomes
    return (slope, float(1 - left / total)) if left < total else (0.0, 0.0)


def _effective_trials(accuracy: float, errors: np.ndarray, weights: np.ndarray) -> float:
    """How many equal, independent items are as precise as these weighted ones (Korn and Graubard 1998)."""
    trials, variance = float(weights.sum() ** 2 / (weights @ weights)), float(errors @ errors)
    return min(trials, accuracy * (1 - accuracy) / variance) if variance > 1e-18 else trials


Trait = tuple[str, tuple[int, int, int, int]]  # the gold items with it, those compared, and the same for all


def _traits_of_answers(labels: LabelledRows) -> Iterator[Trait]:
    yield _trait("were skipped", labels, labels.skipped, labels.is_asked)
    yield _trait("have answers that contradict each other", labels, labels.is_outvoted, labels.is_asked)


def _traits_of_predictions(
    labels: LabelledRows, rows: LabelledRows, predictions: np.ndarray
) -> Iterator[Trait]:
    is_allowed = allowed(predictions, rows.merged)
    yield _trait("have a label that denies the prediction", rows, ~is_allowed, rows.has_vote)
    leaves_one = (~rows.merged).sum(1) == 1
    yield _trait("have a label that confirms the prediction", rows, is_allowed & leaves_one, rows.has_vote)
    # Where rows without a label are left out, the gold ones among them have no counterpart.
    is_whole = labels.is_labelled.all() or len(rows.true) == len(labels.true)
    for position in np.unique(predictions[predictions >= 0]):
        phrase = f"are predicted as {rows.names[position]!r}"
        yield _trait(phrase, rows, predictions == position, rows.has_vote | is_whole)


def _trait(phrase: str, rows: LabelledRows, has_it: np.ndarray, is_compared: np.ndarray) -> Trait:
    compared, with_it = rows.groups_with(is_compared), rows.groups_with(has_it & is_compared)
    gold = rows.groups_with(rows.is_gold)
    return phrase, ((with_it & gold).sum(), (compared & gold).sum(), with_it.sum(), compared.sum())
