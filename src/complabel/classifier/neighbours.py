"""Label spreading along a graph of nearest neighbours, and a network that copies it without the rows."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse
from threadpoolctl import threadpool_limits

from complabel.arrays import blocks
from complabel.classifier.likelihood import Evidence
from complabel.classifier.network import thread_limit
from complabel.classifier.predictor import CLIP
from complabel.errors import ComplabelError
from complabel.training.networks import Network
from complabel.training.recipe import Architecture

LINKS, VOTERS = 8, 5  # the neighbours of a training row, and of a new one
_ROUNDS, _HOPS, _RATE = 20, 8, 2.0
_MEGABYTES = 16  # of distances at a time


@dataclass(frozen=True)
class Neighbours:
    rows: Any  # the training rows, dense or CSR
    scores: np.ndarray  # of those rows

    def __call__(self, x: Any) -> np.ndarray:
        x = csr_array(x) if issparse(self.rows) else x.toarray() if issparse(x) else x
        return self.scores[_nearest(self.rows, _tamed(x), VOTERS)].mean(1)


def train_neighbours(x: Any, evidence: Evidence, seed: int) -> Neighbours:
    """Descend the labels' loss, with each slope averaged over the rows that a few hops reach."""
    if x.shape[0] < 2:
        raise ComplabelError("only one row is left to learn from, so it has no neighbour")
    rows, scores = _tamed(x), np.zeros_like(evidence.chances)
    nearest = _nearest(rows, None, LINKS)
    ends = np.indices(nearest.shape)[0].ravel(), nearest.ravel()
    links = csr_array((np.ones(nearest.size, np.float32), ends), (len(scores),) * 2)
    links = links + links.T
    hop = csr_array(diags_array(1 / links.sum(1)) @ links)
    rate = _RATE / float(np.mean(evidence.weights * evidence.strengths))  # weak labels have small slopes
    for _ in range(_ROUNDS):
        slopes = evidence.loss(scores)[1]
        for _ in range(_HOPS):
            slopes = hop @ slopes
        scores -= rate * slopes
    return Neighbours(rows, scores)


def work(x: Any, n_classes: int) -> float:
    """Roughly the seconds of one fit, as for the trees."""
    n_rows, width = x.shape
    distance = 400 + 20 * x.nnz / n_rows if issparse(x) else 60 + width
    return 4e-11 * n_rows**2 * distance + 3e-6 * n_rows * n_classes


def _nearest(rows: Any, queries: Any, count: int) -> np.ndarray:
    """The positions among `rows` of each query's neighbours. With no queries, of each row's own."""
    from sklearn import config_context  # slow to import, and most commands do without
    from sklearn.neighbors import NearestNeighbors

    # By distance, an empty text would be everyone's neighbour.
    index = NearestNeighbors(algorithm="brute", metric="cosine" if issparse(rows) else "euclidean").fit(rows)
    limit = thread_limit(rows.size * (rows if queries is None else queries).shape[0])
    with config_context(working_memory=_MEGABYTES), threadpool_limits(limit, "openmp"):
        return index.kneighbors(queries, min(count, rows.shape[0] - 1), return_distance=False)


def _tamed(x: Any) -> Any:
    """One rare value must not outweigh all other columns."""
    return x if issparse(x) else x.clip(-CLIP, CLIP)


_UNITS, _FEWEST_UNITS, _MOST_WEIGHTS = 1024, 32, 2**16  # wide rows get fewer units, for the time's sake
_BATCH, _STEPS, _FEWEST_PASSES, _STUDENT_RATE = 256, 150, 6, 0.02
_RIDGE = 0.1


def train_student(x: Any, scores: np.ndarray, seed: int) -> Network:
    """Fit the `scores` [n, K] of the dense or sparse rows `x` by least squares.

    The copy can miss fine patterns in the other columns of a table with text.
    """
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
        learning_rate_init=_STUDENT_RATE,
        max_iter=passes,
        n_iter_no_change=np.inf,
        random_state=seed % 2**32,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(x, targets)
    if network.n_iter_ < passes:
        raise KeyboardInterrupt  # which scikit-learn has swallowed
    return network.coefs_[0], network.intercepts_[0]
