"""The paper's models, and the scaling of their inputs, as plain arrays that need no torch."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from complabel.arrays import blocks
from complabel.labels.transitions import TIE_BREAK
from complabel.training.recipe import Architecture

Initialiser = Literal["normal", "uniform"]


@dataclass(frozen=True)
class Network:
    """Weights [units, d] and biases [units]; with a hidden layer also [K, hidden] and [K]."""

    architecture: Architecture
    parameters: tuple[np.ndarray, ...]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Scores [n, K] of rows [n, d]."""
        first = x @ self.parameters[0].T + self.parameters[1]
        if not self.architecture.hidden:
            return first
        hidden, (weights, biases) = np.maximum(first, 0), self.parameters[2:]
        if self.architecture.per_class:
            return np.einsum("nkh,kh->nk", hidden.reshape(len(x), *weights.shape), weights) + biases
        return hidden @ weights.T + biases


@dataclass(frozen=True)
class Decoder:
    """CPE's rule, for predicting without torch: a class is as likely as its row of the matrix is near."""

    transition: np.ndarray
    forward: (
        bool  # the softmax is over classes and goes through the matrix (CPE-F), or is over labels (CPE-I)
    )

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist
        from scipy.special import softmax

        chances = softmax(scores, axis=1) @ self.transition if self.forward else softmax(scores, axis=1)
        return -cdist(chances, self.transition, "cityblock") - TIE_BREAK * cdist(chances, self.transition)


def initial_network(
    architecture: Architecture,
    dim: int,
    n_classes: int,
    rng: np.random.Generator,
    initialiser: Initialiser = "normal",
) -> Network:
    """`normal`: variance 1/fan-in and zero biases, as in Chainer. `uniform`: as torch's Linear."""
    layers = [(architecture.first_units(n_classes), dim)]
    if architecture.hidden:
        layers.append((n_classes, architecture.hidden))
    parameters = []
    for units, fan_in in layers:
        scale = fan_in**-0.5
        if initialiser == "normal":
            parameters += [rng.normal(0, scale, (units, fan_in)), np.zeros(units)]
        else:
            parameters += [rng.uniform(-scale, scale, shape) for shape in ((units, fan_in), units)]
    return Network(architecture, tuple(array.astype(np.float32) for array in parameters))


SPARSE = 0.4  # skipping pays up to this share of other entries
SAMPLE = 512  # rows in which the common values are sought


def centre_and_scale(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, as float32. A constant column is centred but not scaled."""
    constant = x.min(0) == x.max(0)
    centre = np.where(constant, x[0], x.mean(0, dtype=np.float64))
    spread = np.sqrt(sum(np.square(block - centre).sum(0) for block in blocks(x)) / len(x)).astype(np.float32)
    return centre.astype(np.float32), np.where(spread > 0, spread, np.float32(1))


def common_values(x: np.ndarray) -> np.ndarray | None:
    """What standardising made of each column's zeros, if they are so many that products should skip them."""
    sample = np.sort(x[:: -(-len(x) // SAMPLE)], 0)
    guesses = sample[[0, len(sample) // 2]]  # zeros of counts are the lowest, and a majority holds the middle
    counts = (sample == guesses[:, None]).sum(1)
    return np.choose(counts.argmax(0), guesses) if counts.max(0).sum() >= (1 - SPARSE) * sample.size else None
