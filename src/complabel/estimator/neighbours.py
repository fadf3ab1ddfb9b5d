"""Label spreading: each row's evidence flows along a graph of nearest neighbours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse
from threadpoolctl import threadpool_limits

from complabel.errors import ComplabelError
from complabel.estimator.likelihood import Evidence
from complabel.estimator.robust_scaling import CLIP
from complabel.estimator.threads import thread_limit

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
