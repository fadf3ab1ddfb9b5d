"""Several answers about one item: merging them by a vote, and what their contradictions say about errors.

The model of errors is Dawid and Skene's (1979), with one error rate for each labeller.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csc_array
from scipy.special import expit, log_expit, logit, softmax

from complabel.estimate.accuracy import LabellerFigures
from complabel.estimate.from_labels import allowed
from complabel.estimate.intervals import binomial_interval
from complabel.tables.items import in_order

_MOST_FIELDS = 2_000_000  # rows times classes from which error rates are measured
_LEAST_RATE, _MOST_RATE = 1e-5, 0.5
_PRIOR_ANSWERS = 10  # a labeller counts as having given this many more, with the error rate of all


def merge_votes(said: np.ndarray, items: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """The mask `said` without the labels that lose their item's vote. Both sides of a tie lose.

    The classes that the fewest rows rule out win, and a label loses if it rules one of them out.
    """
    rows = _repeated(said, items)
    if not len(rows):
        return said
    votes, merged = said[rows] * np.broadcast_to(weights, len(said))[rows, None], said.copy()
    winners = _winners(_item_totals(votes, items[rows]))
    merged[rows[(winners & said[rows]).any(1)]] = False
    return merged


def labeller_figures(
    said: np.ndarray, items: np.ndarray, gold: np.ndarray, labellers: np.ndarray, names: Sequence[str]
) -> list[LabellerFigures]:
    """Each labeller's agreement with the others and with `gold`, where that is not -1; the worst first."""
    has_answer, true_of_item = said.any(1), np.full(items.max() + 1, -1)
    true_of_item[items[gold >= 0]] = gold[gold >= 0]
    true = true_of_item[items]

    def tally(agreement: np.ndarray) -> list[tuple[float | None, int]]:
        compared = np.bincount(labellers, ~np.isnan(agreement), len(names)).astype(int).tolist()
        agreed = np.bincount(labellers, agreement == 1, len(names)).tolist()
        return [(part / n if n else None, n) for part, n in zip(agreed, compared, strict=True)]

    def reliability(at: int) -> float:
        """The most that the agreement may be, so that one slip in three answers does not head the list."""
        return min(binomial_interval((share or 0) * n, n)[1] for share, n in (with_rest[at], with_gold[at]))

    answers = np.bincount(labellers, has_answer, len(names)).astype(int).tolist()
    with_rest = tally(_agreement_with_the_rest(said, items, labellers))
    with_gold = tally(np.where(has_answer & (true >= 0), allowed(true, said), np.nan))
    order = sorted(np.flatnonzero(answers).tolist(), key=reliability)
    return [LabellerFigures(names[at], answers[at], *with_rest[at], *with_gold[at]) for at in order]


def _agreement_with_the_rest(said: np.ndarray, items: np.ndarray, labellers: np.ndarray) -> np.ndarray:
    """For each row, 1 if it agrees with the other labellers' vote, 0 if not, and NaN if that is silent."""
    agreement, rows = np.full(len(said), np.nan), _repeated(said, items)
    if len(rows):
        votes, own = said[rows], items[rows] * (labellers.max() + 1) + labellers[rows]
        winners = _winners(_item_totals(votes, items[rows]) - _item_totals(votes, own))
        allows, denies = (winners & ~votes).any(1), (winners & votes).any(1)
        agreement[rows] = np.where(allows == denies, np.nan, allows)
    return agreement


@dataclass(frozen=True)
class Votes:
    """What people said about some items, before the vote."""

    said: np.ndarray
    items: np.ndarray
    is_answer: np.ndarray  # a yes or a no; or else the labeller picked the classes

    def error_rates(self, labellers: np.ndarray | None) -> np.ndarray:
        """The error rate of each row's labeller, as most likely given the items with several rows."""
        rows = _repeated(self.said, self.items)
        rows = rows[self.items[rows].argsort(kind="stable")][: _MOST_FIELDS // self.said.shape[1]]
        sample = Votes(self.said[rows], self.items[rows], self.is_answer[rows])
        (overall,) = sample._likeliest_rates(np.zeros(len(rows), int), np.array([0.01]), 0)
        if labellers is None:
            return np.full(len(self.said), overall)
        usual = np.full(labellers.max() + 1, overall)
        return sample._likeliest_rates(labellers[rows], usual, _PRIOR_ANSWERS)[labellers]

    def chances_of_error(self, merged: np.ndarray, rates: np.ndarray | float) -> np.ndarray:
        """The chance that each row of `merged` rules out the true class, if people err at these `rates`."""
        log_odds, sizes = logit(rates) + self._offsets(), np.maximum(self.said.sum(1), 1)
        chances = expit(log_odds + np.log(sizes / (self.said.shape[1] - sizes)))
        if len(rows := _repeated(self.said, self.items)):
            items = in_order(self.items[rows])
            classes = softmax(_adding(items) @ (self.said[rows] * log_odds[rows, None]), axis=1)
            chances[rows] = np.einsum("ij,ij->i", classes[items], merged[rows])
        return chances

    def _offsets(self) -> np.ndarray:
        """Added to the log odds of an error, these compare a class that the row rules out with another."""
        sizes = np.maximum(self.said.sum(1), 1)
        return np.where(self.is_answer, 0, np.log((self.said.shape[1] - sizes) / sizes))

    def _likeliest_rates(self, labellers: np.ndarray, usual: np.ndarray, prior_answers: int) -> np.ndarray:
        items, offsets, said = in_order(self.items), self._offsets(), self.said.astype(float)
        adding, answers = _adding(items), np.bincount(labellers, minlength=len(usual)) + prior_answers

        def loss(log_odds: np.ndarray) -> tuple[float, np.ndarray]:
            scores = adding @ (said * (log_odds[labellers] + offsets)[:, None])
            top = scores.max(1, keepdims=True)
            chances = np.exp(scores - top)
            totals = chances.sum(1, keepdims=True)
            errors = np.bincount(
                labellers, np.einsum("ij,ij->i", (chances / totals)[items], said), len(usual)
            )
            likelihood = (top + np.log(totals)).sum() + answers @ log_expit(-log_odds)
            prior = prior_answers * usual
            return -likelihood - prior @ log_odds, answers * expit(log_odds) - errors - prior

        bounds = [logit([_LEAST_RATE, _MOST_RATE])] * len(usual)
        return expit(minimize(loss, logit(usual), jac=True, bounds=bounds, options={"ftol": 1e-6}).x)


def _repeated(said: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The rows that say something about an item of which another row does too."""
    rows = np.flatnonzero(said.any(1))
    return rows[np.bincount(items[rows])[items[rows]] > 1]


def _winners(votes_against: np.ndarray) -> np.ndarray:
    return votes_against <= votes_against.min(1, keepdims=True) * (1 + 1e-9)


def _item_totals(values: np.ndarray, items: np.ndarray) -> np.ndarray:
    """For each row, the sum of `values` over the rows of its item."""
    items = in_order(items)
    return (_adding(items) @ values)[items]


def _adding(items: np.ndarray) -> csc_array:
    """The matrix that adds up each item's rows."""
    return csc_array((np.ones(len(items)), items, np.arange(len(items) + 1)))
