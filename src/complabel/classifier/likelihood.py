"""The labels' likelihood, and what is fitted by it: the classes' shares, a mix, and a linear model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from complabel.labels.transitions import LOG_OF_ZERO
from complabel.methods.registry import PULL
from complabel.training.networks import Network
from complabel.training.recipe import Architecture

_TINY = 1e-30
_PRIOR_ROWS = 2.0  # of each class, so that shares which the labels cannot tell stay near to equal
_SAMPLE = 50_000  # rows from which the shares are estimated


@dataclass(frozen=True)
class Evidence:
    """What the labels say of some rows."""

    chances: np.ndarray  # [n, K]: of a row's labels under each class, up to a factor for the row
    strengths: np.ndarray  # [n]: the share of the wrong classes that a row rules out
    weights: np.ndarray  # [n]

    @classmethod
    def of(
        cls, ruled_out: np.ndarray, is_true: np.ndarray, matrix: np.ndarray, weights: np.ndarray
    ) -> "Evidence":
        """As in the forward correction, several labels count as independent draws from `matrix`."""
        logs = ruled_out @ np.log(matrix, where=matrix > 0, out=np.full(matrix.shape, LOG_OF_ZERO)).T
        likeliest = logs.max(1, keepdims=True)
        # Labels that no class could have together say nothing.
        chances = np.where(likeliest > LOG_OF_ZERO / 2, np.exp(logs - likeliest), 1)
        chances[is_true] = ~ruled_out[is_true]
        strengths = ruled_out.sum(1) / (len(matrix) - 1)
        return cls(*(each.astype(np.float32) for each in (chances, strengths, weights / weights.mean())))

    def __getitem__(self, rows: np.ndarray) -> "Evidence":
        return Evidence(self.chances[rows], self.strengths[rows], self.weights[rows])

    def loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The weighted sum of -log of the labels' chance, and its slope at each score."""
        beliefs = softmax(np.asfortranarray(scores), axis=1)  # in this order, sums over few classes vectorise
        joint = (beliefs + _TINY) * np.asfortranarray(self.chances)
        total = joint.sum(1, keepdims=True)
        return -float(self.weights @ np.log(total[:, 0])), self.weights[:, None] * (beliefs - joint / total)


def class_shares(
    ruled_out: np.ndarray, is_true: np.ndarray, matrix: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The likeliest share of each class, from the labels alone."""
    rows = np.random.default_rng(0).permutation(len(weights))[: min(_SAMPLE, 100 * _SAMPLE // len(matrix))]
    evidence = Evidence.of(ruled_out[rows], is_true[rows], matrix, weights[rows])
    chances = np.vstack([evidence.chances, np.eye(len(matrix))])
    counts = np.append(evidence.weights, np.full(len(matrix), _PRIOR_ROWS))

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        shares = softmax(logs)
        totals = chances @ shares + _TINY
        return -counts @ np.log(totals), shares * (counts.sum() - (counts / totals) @ chances)

    return softmax(minimum(loss, np.zeros(len(matrix))))


def minimum(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, least: float | None = None
) -> np.ndarray:
    """Where a function that also gives its slopes is lowest, with no entry below `least`."""
    bounds = None if least is None else [(least, None)] * len(start)
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 100}).x


_LEAST_SHARE = 0.05  # below which a learner is not worth its time and its size
_LEAST_SPREAD = 0.1  # or a learner that found nothing in the folds could get a huge factor
_SPREAD_PRECISION = 0.1  # of a prior on each learner's spread, which could else grow for ever


def mix(scores: Sequence[np.ndarray], evidence: Evidence) -> tuple[list[float], list[float]]:
    """The factors on the learners' `scores` whose sum has the least loss, and each one's share in it.

    A factor also tempers its learner, so that none gains by being too sure or loses by being timid.
    """
    centred = np.stack([each - each.mean(1, keepdims=True) for each in scores]).astype(float)
    spreads = np.maximum(centred.std((1, 2)), _LEAST_SPREAD)
    centred /= spreads[:, None, None]
    kept = np.arange(len(scores))

    def loss(sizes: np.ndarray) -> tuple[float, np.ndarray]:
        value, slopes = evidence.loss(np.tensordot(sizes, centred[kept], 1))
        prior = _SPREAD_PRECISION * sizes
        return value + prior @ sizes / 2, np.tensordot(centred[kept], slopes, 2) + prior

    while True:
        found = minimum(loss, np.full(len(kept), 1 / len(kept)), least=1e-3)
        if found.min() >= _LEAST_SHARE * found.sum():
            break
        kept = np.delete(kept, found.argmin())
    sizes = np.zeros(len(scores))
    sizes[kept] = found
    return (sizes / spreads).tolist(), (sizes / sizes.sum()).tolist()


PRECISION = 0.03  # of the prior on the weights, for rows of about unit length


def train_sparse_linear(x: Any, evidence: Evidence, shares: np.ndarray) -> Network:
    """Minimise the loss of methods/balanced.py, with its pull towards the classes' `shares`, on all rows.

    Its slopes are written out, since loading torch would take longer than this fit.
    """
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
