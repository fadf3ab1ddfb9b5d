"""The likelihood of the labels under class scores, on NumPy. Every learner and their mix maximise it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from complabel.labels.transitions import LOG_OF_ZERO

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
