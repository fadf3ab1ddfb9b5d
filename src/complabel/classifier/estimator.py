"""The scikit-learn estimator. Only `fit` imports torch."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from complabel.arrays import BLOCK
from complabel.classifier.choices import DEFAULTS, MIN_ROWS
from complabel.classifier.inputs import (
    columns_in_use,
    read_features,
    read_groups,
    read_targets,
    read_true_classes,
    read_weights,
    warn_of_recoding,
)
from complabel.classifier.learners import fit_rows
from complabel.classifier.predictor import Predictor, Scaling, probabilities
from complabel.classifier.settings import check_parameters
from complabel.errors import ComplabelError
from complabel.estimate.accuracy import NO_FOOTING, Estimate
from complabel.estimate.checks import few_classes
from complabel.estimate.labelled_rows import LabelledRows, StatedModel
from complabel.estimate.overlap import ALL_SEEN, Marks, TrainingRows, fingerprints, left_out
from complabel.estimate.verdict import judge
from complabel.tables.items import find_items, in_order, row_hashes, sketch_rows
from complabel.training.networks import Network


class ComplementaryClassifier(ClassifierMixin, BaseEstimator):
    """Learns from labels that say which class a row is *not*.

        model = ComplementaryClassifier(random=True, random_state=0).fit(X, not_this)
        model.predict(X_new)
        print(model.estimate(X_held_out, not_this_held_out))  # the accuracy with its interval, or a warning

    `y` is one ruled-out class a row, or a boolean mask [n, K] of ruled-out classes. A row of the mask that
    rules out all classes but one is a true label.

    Parameters
    ----------
    method : "auto" chooses by the labels; or any of `complabel.METHODS`, perhaps with a loss, as "pc-ramp"
    model : "mlp", "trees", "neighbours", or the paper's "linear", "d-3-1" or "d-3-K". "auto" mixes the first
        three by cross-validation, but is "mlp" if method, alpha, weight_decay, hidden or dropout is given
    classes : all classes, in the order of a mask's columns and of `transition`; by default those in `y`
    alpha : the weight of the rows with true labels, from 0 to 1; by default their share, in which the
        paper's methods count each K-1 times
    weight_decay : one value or candidates. For n rows it is by default 3/n in the mix; 1/n for PRODEN; 1e-7,
        1e-4 and 0.1 for the paper's methods; and else 1/n, 3/n and 10/n. The best estimated accuracy wins
    steps : the most updates that a network gets; by default 1,000, or as many as it takes to use every row
    batch_size : rows of each kind of label in an update
    validation_fraction : the share of rows on which a lone network's weight decay and step are chosen
    random_state : a seed or a NumPy generator
    random : states that the labels were drawn at random and that none is wrong, which `estimate` needs
    noise_rate : the known chance that a ruled-out class is in fact the true one
    transition : the known matrix of P(label b | class y) at [y, b], in place of uniform labels
    hidden : the units of "mlp"; by default 128, and 256 for PRODEN
    dropout : the share of hidden units dropped in training; by default none, and 0.2 for PRODEN
    learning_rate : Adam's rate at the start, from which it falls to 0
    device : where torch trains, such as "cuda"; predicting needs no torch

    Attributes
    ----------
    classes_ : the classes, in the order of the probabilities
    learners_, left_out_ : the share of each learner that was tried, and the reason for each that was not
    method_, weight_decay_ : what the network was trained with
    network_ : reads `(X - centre_) / scale_`, clipped to ±`limit_`. It is there even if its share is 0, but
        is None for "trees" and "neighbours"
    columns_ : None, or the only columns that are read, if over 10,000 of a sparse matrix were empty
    """

    # With scikit-learn's metadata routing on, groups reach `fit` unasked, as they do a splitter by groups.
    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__score: ClassVar = {"groups": True}

    def __init__(
        self,
        method: str = DEFAULTS["method"],
        model: str = DEFAULTS["model"],
        *,
        classes: ArrayLike | None = DEFAULTS["classes"],
        alpha: float | None = DEFAULTS["alpha"],
        weight_decay: float | Sequence[float] | None = DEFAULTS["weight_decay"],
        steps: int = DEFAULTS["steps"],
        batch_size: int = DEFAULTS["batch_size"],
        validation_fraction: float = DEFAULTS["validation_fraction"],
        random_state: int | np.random.RandomState | np.random.Generator | None = DEFAULTS["random_state"],
        random: bool = DEFAULTS["random"],
        noise_rate: float = DEFAULTS["noise_rate"],
        transition: ArrayLike | None = DEFAULTS["transition"],
        hidden: int | None = DEFAULTS["hidden"],
        dropout: float | None = DEFAULTS["dropout"],
        learning_rate: float = DEFAULTS["learning_rate"],
        device: str = DEFAULTS["device"],
    ) -> None:
        self.method = method
        self.model = model
        self.classes = classes
        self.alpha = alpha
        self.weight_decay = weight_decay
        self.steps = steps
        self.batch_size = batch_size
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.random = random
        self.noise_rate = noise_rate
        self.transition = transition
        self.hidden = hidden
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.device = device

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on numeric rows `X` and the classes `y` that are ruled out for them.

        Rows with the same entry in `groups` are one item, and so are copies and near-copies. Those with equal
        features vote if their labels contradict each other.
        """
        # A refit that fails must not leave the old learners behind the new columns.
        self.__dict__.pop("_predictor", None)
        parameters = self.get_params(deep=False)
        check_parameters(parameters)
        x = read_features(self, X, reset=True)
        weights, codes = read_weights(sample_weight, x.shape[0]), read_groups(groups, x.shape[0])
        if x.shape[0] < MIN_ROWS:
            raise ComplabelError(f"too few rows: training needs {MIN_ROWS}, and X has {x.shape[0]} sample(s)")
        classes, ruled_out = read_targets(y, self.classes, x.shape[0])
        warn_of_recoding(y, classes)
        self.columns_ = columns_in_use(x)
        x = self._narrowed(x)
        no_gold = np.full(x.shape[0], -1)
        labels, self._item_columns = self._labels(x, classes, ruled_out, no_gold, codes, weights)
        fitted = fit_rows(parameters, x, labels.ruled_out, labels.groups, weights)
        used = np.flatnonzero(weights)
        # A plain tuple, so that a pickle names no further class.
        self._trained_on: Any = tuple(TrainingRows.of(self._marks(x, groups, used), labels.groups[used]))
        self.method_, self.weight_decay_ = fitted.method, fitted.weight_decay
        self.learners_, self.left_out_ = fitted.shares, fitted.left_out
        self.classes_, self._predictor = classes, fitted.predictor
        if warning := few_classes(self._predictor(x[:: 1 + x.shape[0] // BLOCK]).argmax(1), len(classes)):
            warnings.warn(warning, stacklevel=2)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class that each row most likely *is*."""
        positions = self._scores(X).argmax(1)
        return self.classes_[positions]

    def decision_function(self, X: Any) -> np.ndarray:
        """Scores [n, K] or, for two classes, the second's score less the first's."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """The softmax of the scores, in the order of `classes_`."""
        return probabilities(self._scores(X))

    def estimate(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, true_classes: Any = None
    ) -> Estimate:
        """The accuracy with its 95% interval and warnings. Items that `fit` has seen are left out.

        `true_classes` has the class of a random sample of the rows, and None for the others. Without it, an
        accuracy needs `random`, `noise_rate` or `transition` to say how `y` arose.
        """
        x, labels = self._held_out(X, y, sample_weight, groups, true_classes)
        used = np.flatnonzero(labels.weights)
        seen, doubt = np.zeros(len(used), bool), None
        if self._trained_on:
            marks = self._marks(x, groups, used)
            seen, doubt = TrainingRows(*self._trained_on).among(marks, labels.groups[used], "groups")
        if seen.all():
            seen, doubt = ~seen, f"{ALL_SEEN}."
        estimate = judge(
            labels[used], np.flatnonzero(~seen), self._predictor(x).argmax(1)[used[~seen]], doubt
        )
        return replace(estimate, notes=left_out(seen))

    def score(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> float:
        """The accuracy on all rows, if `y` arose as stated or at random. Unbiased, so it can leave 0..1."""
        x, labels = self._held_out(X, y, sample_weight, groups, None)
        used = np.flatnonzero(labels.weights)
        estimate = judge(labels[used], np.arange(len(used)), self._predictor(x).argmax(1)[used])
        if estimate.bias_warning not in (None, NO_FOOTING):
            warnings.warn(str(estimate.bias_warning), stacklevel=2)
        return estimate.accuracy

    @property
    def network_(self) -> Network | None:
        return self._predictor.network

    @property
    def centre_(self) -> np.ndarray:
        return self._predictor.scaling.centre

    @property
    def scale_(self) -> np.ndarray:
        return self._predictor.scaling.scale

    @property
    def limit_(self) -> np.ndarray:
        return self._predictor.scaling.limit

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_predictor")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Open a pickle of any release. Older ones lack some parameters, and hold the predictor in parts."""
        state = DEFAULTS | state
        if "network_" in state:
            centre, scale = state.pop("centre_"), state.pop("scale_")
            scaling = Scaling(centre, scale, state.pop("limit_", np.full_like(scale, np.inf)))
            parts = (state.pop(name, None) for name in ("network_", "decoder_", "_mix"))
            state = {"columns_": None, "_trained_on": (), **state, "_predictor": Predictor(scaling, *parts)}
        super().__setstate__(state)

    def _labels(
        self,
        x: Any,
        classes: np.ndarray,
        ruled_out: np.ndarray,
        true: np.ndarray,
        codes: np.ndarray | None,
        weights: np.ndarray,
    ) -> tuple[LabelledRows, np.ndarray]:
        """The labels, and whether each column helps to identify an item."""
        items = find_items(x, codes)
        # In scikit-learn a group is often a patient or a site, whose rows need not have one class.
        voters = in_order(row_hashes(x) + items.voters.astype(np.uint64))
        stated = StatedModel(self.noise_rate or None, self.transition, self.random)
        names, skipped = classes.tolist(), np.zeros(len(true), bool)
        labels = LabelledRows(names, ruled_out, true, voters, items.groups, weights, skipped, stated)
        return labels, items.columns

    def _held_out(self, X: Any, y: Any, weights: Any, groups: Any, true: Any) -> tuple[Any, LabelledRows]:
        x = self._read(X)
        n, classes = x.shape[0], self.classes_
        ruled_out, true = read_targets(y, classes, n)[1], read_true_classes(true, classes, n)
        labels, _ = self._labels(
            x, classes, ruled_out, true, read_groups(groups, n), read_weights(weights, n)
        )
        return x, labels

    def _marks(self, x: Any, groups: Any, rows: np.ndarray) -> Marks:
        hashes = row_hashes(x if self._item_columns.all() else x[:, self._item_columns])
        ids = None if groups is None else np.asarray(groups, object)[rows].tolist()
        # Those hashes are alike for dense and sparse rows, but a short row could be worked out from one.
        return Marks(fingerprints(hashes[rows, None]), sketch_rows(x)[rows], ids)

    def _read(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._narrowed(read_features(self, X, reset=False))

    def _scores(self, X: Any) -> np.ndarray:
        x = self._read(X)
        return self._predictor(x)

    def _narrowed(self, x: Any) -> Any:
        return x if self.columns_ is None else x[:, self.columns_]


def covering_scorer(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """For `scoring=` in a search: the share of predictions that the labels `y` do not rule out.

    It assumes nothing about how labels arose, and so also suits candidate sets that follow the features.
    """
    predictions = estimator.predict(X)
    classes, ruled_out = read_targets(y, estimator.classes_, len(predictions))
    is_ruled_out = (ruled_out & (predictions[:, None] == classes)).any(1)
    return float(np.average(~is_ruled_out, weights=read_weights(sample_weight, len(predictions))))
