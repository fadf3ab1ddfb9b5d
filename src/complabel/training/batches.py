"""Batches from reshuffled passes over the rows, drawn a chunk at a time so that memory stays flat."""

from collections.abc import Callable, Iterator

import numpy as np

from complabel.training.problem import Rows


def shuffled_batches(
    rows: Rows, batch_size: int, streams: Callable[[str], np.random.Generator], steps: int
) -> Iterator[np.ndarray]:
    """Chunks [steps, batch] with `batch_size` rows of each kind of label that `rows` has."""
    kinds = {"ordinary": (0, rows.n_ordinary), "complementary": (rows.n_ordinary, rows.n_complementary)}
    sources = [
        _passes(first, count, steps * batch_size, streams(f"{kind} batches"))
        for kind, (first, count) in kinds.items()
        if count
    ]
    while True:
        yield np.hstack([next(source).reshape(steps, batch_size) for source in sources])


def _passes(first: int, count: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    waiting = np.empty(0, np.int64)
    while True:
        passes = -((len(waiting) - size) // count)
        waiting = np.concatenate([waiting, *(first + rng.permutation(count) for _ in range(passes))])
        yield waiting[:size]
        waiting = waiting[size:]
