"""Standardising features: the tables and the classifier both read (x - centre) / scale."""

import numpy as np

from complabel.util.row_blocks import blocks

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
    if not isinstance(x, np.ndarray):
        return np.zeros(x.shape[1], np.float32) if x.nnz <= SPARSE * x.shape[0] * x.shape[1] else None
    sample = np.sort(x[:: -(-len(x) // SAMPLE)], 0)
    guesses = sample[[0, len(sample) // 2]]  # zeros of counts are the lowest, and a majority holds the middle
    counts = (sample == guesses[:, None]).sum(1)
    return np.choose(counts.argmax(0), guesses) if counts.max(0).sum() >= (1 - SPARSE) * sample.size else None
