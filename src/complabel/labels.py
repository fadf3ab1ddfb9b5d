"""Drawing complementary labels from true ones."""

import numpy as np
from numpy.typing import ArrayLike

from complabel.errors import ComplabelError


def uniform_complementary_labels(
    labels: ArrayLike, n_classes: int, rng: np.random.Generator | int | None = None
) -> np.ndarray:
    """For each true class in 0..K-1, one of the K-1 other classes with equal probability (Eq. 5)."""
    true = np.asarray(labels)
    if n_classes < 2:
        raise ComplabelError(f"a complementary label needs at least 2 classes, not {n_classes}")
    if true.size and (true.dtype.kind not in "iu" or true.min() < 0 or true.max() >= n_classes):
        raise ComplabelError(f"labels must be integers from 0 to {n_classes - 1}")
    offsets = np.random.default_rng(rng).integers(1, n_classes, true.shape)
    return (true.astype(np.int64) + offsets) % n_classes
