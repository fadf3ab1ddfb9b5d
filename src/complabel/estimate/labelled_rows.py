"""Rows with their labels and items, and what their gold rows show of how the labels arose."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from complabel.estimate.votes import Votes, merge_votes
from complabel.labels.model import check_label_model, has_true_label
from complabel.labels.transitions import LARGEST_CONDITION, transition_matrix
from complabel.tables.items import first_rows

_FEWEST_ITEMS = 30  # fewer say too little, unless one of them shows an error
_BIAS_LEVEL = 0.01
_MOST_CLASSES = 100  # for a whole matrix
_MOST_NOISE = 0.9  # as a share of 1/K, at which labels would be pure chance


@dataclass(frozen=True)
class MeasuredLabels:
    matrix: np.ndarray
    is_biased: bool
    noise_rate: float


def measure_labels(true: np.ndarray, denied: np.ndarray, items: np.ndarray) -> MeasuredLabels | None:
    """Measure the matrix from true classes, with -1 for unknown, and the mask of complementary labels."""
    both = np.flatnonzero((true >= 0) & denied.any(1))
    both, k = both[first_rows(items[both])], denied.shape[1]
    rows, labels = np.nonzero(denied[both])
    counts = np.bincount(true[both][rows] * k + labels, minlength=k * k).reshape(k, k)
    errors, total = int(counts.trace()), len(labels)
    if len(both) < _FEWEST_ITEMS and not errors:
        return None

    def even(noise: float) -> np.ndarray:
        return transition_matrix(k, noise=min(noise, _MOST_NOISE / k))

    if k <= _MOST_CLASSES and _are_uneven(counts):
        # The prior weighs as much as one label for each class.
        shapes = counts + even((errors + 0.5) / (total + 1))
        matrix = shapes / shapes.sum(1, keepdims=True)
        if np.linalg.cond(matrix) <= LARGEST_CONDITION:
            return MeasuredLabels(matrix, True, errors / total)
    return MeasuredLabels(even(errors / total), False, errors / total)


def _are_uneven(counts: np.ndarray) -> bool:
    """Pearson's test that each class's wrong labels are equally likely."""
    k = len(counts)
    wrong = counts[~np.eye(k, dtype=bool)].reshape(k, k - 1)
    wrong = wrong[wrong.sum(1) > 1]
    expected = wrong.mean(1, keepdims=True)
    return bool(chdtrc(len(wrong) * (k - 2), ((wrong - expected) ** 2 / expected).sum()) < _BIAS_LEVEL)


@dataclass(frozen=True)
class StatedModel:
    """What the user has stated about how labels arose. It is true if that is a noise rate or a matrix."""

    noise_rate: float | None = None
    transition: ArrayLike | None = None
    random: bool = False  # that they are uniform and right

    def __bool__(self) -> bool:
        return self.noise_rate is not None or self.transition is not None


@dataclass(frozen=True)
class LabelledRows:
    """Every array has an entry for each row. A row may have no label at all."""

    names: Sequence[object]  # of the classes
    said: np.ndarray  # rows by classes: what the labeller ruled out; a yes rules out all the others
    true: np.ndarray  # the class of a gold row, which is known for certain, or -1
    items: np.ndarray  # the rows of an item have one class, and so vote on it
    groups: np.ndarray  # the items, or sets of them that are not independent
    weights: np.ndarray
    skipped: np.ndarray
    stated: StatedModel = StatedModel()
    answers: np.ndarray | None = None  # 1 for yes, -1 for no, and 0 for no answer
    labellers: np.ndarray | None = None  # positions in `labeller_names`
    labeller_names: Sequence[str] = ()
    conflicts: int = 0  # rows that have no label because they ruled out every class

    def __getitem__(self, rows: np.ndarray) -> "LabelledRows":
        """The rows at these positions."""
        if len(rows) == len(self.true) and (rows == np.arange(len(rows))).all():
            return self
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays: dict[str, Any] = {
            name: each[rows] for name, each in values.items() if isinstance(each, np.ndarray)
        }
        return replace(self, **arrays)

    @cached_property
    def matrix(self) -> np.ndarray:
        """The transition matrix that the labels are taken to follow."""
        return check_label_model(len(self.names), self.stated.noise_rate or 0.0, self.stated.transition)

    @cached_property
    def merged(self) -> np.ndarray:
        """What was said, after each item's vote."""
        merged = merge_votes(self.said, self.items, self.weights)
        if not self.matrix.trace():
            return merged
        # The estimate corrects for stated noise, so a vote must not remove it. It cannot explain a wrong yes.
        has_yes = np.isin(self.items, self.items[has_true_label(self.said, self.matrix)])
        return np.where(has_yes[:, None], merged, self.said)

    @cached_property
    def ruled_out(self) -> np.ndarray:
        """The labels to train on: the true class of a gold row, and otherwise the merged votes."""
        ruled_out = self.merged.copy()
        ruled_out[self.is_gold] = self.true[self.is_gold, None] != np.arange(len(self.names))
        return ruled_out

    @cached_property
    def is_true(self) -> np.ndarray:
        """Whether a row's label leaves one class, as a yes or a gold row does."""
        return has_true_label(self.ruled_out, self.matrix) | self.is_gold

    @cached_property
    def is_labelled(self) -> np.ndarray:
        return self.has_vote | self.is_gold

    @cached_property
    def has_vote(self) -> np.ndarray:
        """Whether a row has a cheap label that survived the vote."""
        return np.asarray(self.merged.any(1))

    @cached_property
    def is_asked(self) -> np.ndarray:
        return np.asarray(self.said.any(1) | self.skipped)

    @cached_property
    def is_outvoted(self) -> np.ndarray:
        return np.asarray((self.merged != self.said).any(1))

    @cached_property
    def is_gold(self) -> np.ndarray:
        """Whether a row has a true class that survived the vote among its item's true classes."""
        given = np.flatnonzero(self.true >= 0)
        others, is_gold = self.true[given, None] != np.arange(len(self.names)), self.true >= 0
        is_gold[given] = merge_votes(others, self.items[given], self.weights[given]).any(1)
        return is_gold

    @cached_property
    def gold(self) -> np.ndarray:
        """The class of each gold row, and -1 for the others."""
        return np.where(self.is_gold, self.true, -1)

    @cached_property
    def votes(self) -> Votes:
        if self.answers is not None:
            return Votes(self.said, self.items, self.answers != 0)
        # A mask does not say how it arose, but single labels with about one true label in K are yes and no.
        sizes, k = self.said.sum(1), len(self.names)
        are_answers = np.isin(sizes, (0, 1, k - 1)).all() and (sizes == k - 1).mean() > 0.5 / k
        return Votes(self.said, self.items, np.full(len(sizes), are_answers))

    def chances_of_error(self, rates: np.ndarray | float) -> np.ndarray:
        """For each labelled row, the chance that its label is wrong if people err at these rates."""
        may_err = ~self.is_gold & (self.is_true | (self.matrix.trace() == 0))  # stated noise is allowed for
        return (self.votes.chances_of_error(self.merged, rates) * may_err)[self.is_labelled]

    def measured(self) -> MeasuredLabels | None:
        """How the "not" labels of the gold rows err. A stated label model is taken at the user's word."""
        if self.stated or not self.is_gold.any():
            return None
        said = self.merged[self.is_gold]
        is_yes = said.sum(1) == max(len(self.names) - 1, 2)
        return measure_labels(self.true[self.is_gold], said & ~is_yes[:, None], self.groups[self.is_gold])

    def groups_with(self, rows: np.ndarray) -> np.ndarray:
        """For each group, whether one of its rows is set in the mask `rows`."""
        return np.bincount(self.groups, rows) > 0
