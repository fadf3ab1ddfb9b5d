"""Going through a matrix a few rows at a time, so that no temporary array is as large as the data."""

from collections.abc import Iterator

import numpy as np

BLOCK = 4096


def blocks(x: np.ndarray) -> Iterator[np.ndarray]:
    return (x[start : start + BLOCK] for start in range(0, x.shape[0], BLOCK))
