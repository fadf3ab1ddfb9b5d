"""The scikit-learn estimator. Only `fit` imports torch."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from complabel.errors import ComplabelError
from complabel.estimator.accuracy import Estimate, estimate_accuracy
from complabel.estimator.choices import DEFAULTS, MIN_ROWS
from complabel.estimator.features import read_features
from complabel.estimator.fitting import Progress, Task, fit_network
from complabel.estimator.settings import check_parameters, make_recipe
from complabel.estimator.targets import read_targets
from complabel.labels.model import check_label_model, has_true_label
from complabel.training.scaling import blocks, centre_and_scale


class ComplementaryClassifier(ClassifierMixin, BaseEstimator):
    """Learns from labels that say which class a row is *not*.

        model = ComplementaryClassifier(random_state=0).fit(X, not_this)
        model.predict(X_new)
        model.estimate(X_held_out, not_this_held_out)  # accuracy, interval and bias warning

    `y` is one ruled-out class a row, or a boolean mask [n, K] of ruled-out classes. A row of the mask that
    rules out all classes but one is a true label.

    Parameters
    ----------
    method : "scl-nl", "pc-sigmoid", "pc-ramp", "ova-sigmoid", "ova-ramp", "pl" or "ml"
    model : "mlp", "linear", "d-3-1" or "d-3-K"
    classes : all classes, in the order of a mask's columns and of `transition`; by default those in `y`
    alpha : the weight of the rows with true labels, from 0 to 1; by default it follows their number
    weight_decay : one value or candidates; by default three candidates that suit the method
    steps : the most updates that a network gets
    batch_size : rows of each kind of label in an update
    validation_fraction : the share of rows on which the weight decay and the step are chosen
    random_state : a seed or a NumPy generator
    noise_rate : the known chance that a ruled-out class is in fact the true one
    transition : the known matrix of P(label b | class y) at [y, b], in place of uniform labels
    """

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
        noise_rate: float = DEFAULTS["noise_rate"],
        transition: ArrayLike | None = DEFAULTS["transition"],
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
        self.noise_rate = noise_rate
        self.transition = transition

    def fit(self, X: Any, y: Any) -> Self:
        """Train on numeric rows `X` and the classes `y` that are ruled out for them."""
        return self._fit(X, y, None)

    def predict(self, X: Any) -> np.ndarray:
        """The class that each row most likely *is*."""
        positions = self._positions(X)
        return self.classes_[positions]

    def estimate(self, X: Any, y: Any) -> Estimate:
        """The accuracy with its 95% interval and a bias warning, from rows that `fit` has not seen."""
        positions = self._positions(X)
        _, ruled_out = read_targets(y, self.classes_, len(positions))
        return estimate_accuracy(positions, ruled_out, self.noise_rate, self.transition)

    def score(self, X: Any, y: Any) -> float:
        """The estimated accuracy, where `y` rules classes out as in `fit`. Unbiased, so it can leave 0..1."""
        return self.estimate(X, y).accuracy

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _fit(self, X: Any, y: Any, progress: Progress | None) -> Self:
        # A refit that fails must not leave the old network behind the new columns.
        self.__dict__.pop("network_", None)
        parameters = self.get_params(deep=False)
        check_parameters(parameters)
        x = read_features(self, X, reset=True)
        if len(x) < MIN_ROWS:
            raise ComplabelError(f"too few rows: training needs {MIN_ROWS}, and X has {len(x)} sample(s)")
        classes, ruled_out = read_targets(y, self.classes, len(x))
        transition = check_label_model(len(classes), self.noise_rate, self.transition)
        is_true = has_true_label(ruled_out, transition)
        stated = transition if self.noise_rate or self.transition is not None else None
        task = Task(x, *centre_and_scale(x), ruled_out, is_true, stated, self._seed())
        recipe = make_recipe(parameters, is_true, len(classes))
        self.network_, self.weight_decay_ = fit_network(recipe, task, self.validation_fraction, progress)
        self.classes_, self.centre_, self.scale_ = classes, task.centre, task.scale
        return self

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31 - 1))
        return int(np.random.default_rng(self.random_state).integers(2**63))

    def _positions(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        x = read_features(self, X, reset=False)
        return np.concatenate(
            [self.network_((rows - self.centre_) / self.scale_).argmax(1) for rows in blocks(x)]
        )
