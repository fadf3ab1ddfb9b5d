"""The linear model for rows such as TF-IDF's. Torch would make every batch dense, which takes minutes."""

from typing import Any

import numpy as np
from scipy.special import softmax

from complabel.estimator.likelihood import Evidence, minimum
from complabel.methods.registry import PULL
from complabel.training.networks import Network
from complabel.training.recipe import Architecture

PRECISION = 0.03  # of the prior on the weights, for rows of about unit length


def train_sparse_linear(x: Any, evidence: Evidence, shares: np.ndarray) -> Network:
    """Minimise the loss of methods/balanced.py, with its pull towards the classes' `shares`, on all rows."""
    shape = x.shape[1] + 1, len(shares)  # the biases come last
    pulls = PULL / (len(shares) - 1) * shares

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases = np.split(flat.reshape(shape), [-1])
        scores = x @ weights + biases
        (value, slopes), beliefs = evidence.loss(scores), softmax(scores, axis=1)
        means = beliefs.mean(0) + 1e-30
        value -= len(scores) * pulls @ np.log(means)
        slopes -= beliefs * (pulls / means - (beliefs @ (pulls / means))[:, None])
        of_parameters = np.vstack([x.T @ slopes + PRECISION * weights, slopes.sum(0)])
        return value + PRECISION / 2 * np.square(weights).sum(), of_parameters.ravel()

    found = minimum(loss, np.zeros(shape).ravel()).reshape(shape).astype(np.float32)
    return Network(Architecture(), (found[:-1].T, found[-1]))
