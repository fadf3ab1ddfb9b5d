"""A network that copies the neighbours' scores, so that a model need not keep its training rows."""

import warnings
from typing import Any

import numpy as np

from complabel.training.networks import Network
from complabel.training.recipe import Architecture
from complabel.util.row_blocks import blocks

_UNITS, _FEWEST_UNITS, _MOST_WEIGHTS = 1024, 32, 2**16  # wide rows get fewer units, for the time's sake
_BATCH, _STEPS, _FEWEST_PASSES, _RATE = 256, 150, 6, 0.02
_RIDGE = 0.1


def train_student(x: Any, scores: np.ndarray, seed: int) -> Network:
    """Fit the `scores` [n, K] of the dense or sparse rows `x` by least squares."""
    # The likely classes decide a prediction, so no unit is spent on how unlikely the others are.
    targets = np.maximum(scores - scores.mean(1, keepdims=True), 0)
    targets -= targets.mean(1, keepdims=True)
    targets /= targets.std() or 1
    weights, biases = _hidden_layer(x, targets, seed)
    # Adam stops far short of the best output layer, which has a closed form.
    squares, products = _RIDGE * np.eye(len(biases)), np.zeros((len(biases), scores.shape[1]))
    for rows, wanted in zip(blocks(x), blocks(targets), strict=True):
        hidden = np.maximum(rows @ weights + biases, 0, dtype=float)
        squares += hidden.T @ hidden
        products += hidden.T @ wanted
    outputs = (scores.std() * np.linalg.solve(squares, products)).astype(np.float32)
    return Network(Architecture(len(biases)), (weights.T, biases, outputs.T, np.zeros_like(outputs[0])))


def _hidden_layer(x: Any, targets: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The weights [d, units] and the biases, after a short training of the whole network."""
    from sklearn.exceptions import ConvergenceWarning  # slow to import, and most commands do without
    from sklearn.neural_network import MLPRegressor

    (n_rows, width), n_classes = x.shape, targets.shape[1]
    batch = min(_BATCH, n_rows)
    passes = max(_FEWEST_PASSES, _STEPS * batch // n_rows)
    network = MLPRegressor(
        hidden_layer_sizes=(max(min(_UNITS, _MOST_WEIGHTS // width), _FEWEST_UNITS, n_classes),),
        batch_size=batch,
        learning_rate_init=_RATE,
        max_iter=passes,
        n_iter_no_change=np.inf,
        random_state=seed % 2**32,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(x, targets)
    if network.n_iter_ < passes:
        raise KeyboardInterrupt  # which scikit-learn has swallowed
    return network.coefs_[0], network.intercepts_[0]
