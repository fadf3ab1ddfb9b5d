"""Checks on the parts of a model file, which may be damaged."""

import numpy as np


def floats(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    require(array.dtype.kind == "f" and array.shape == shape and bool(np.isfinite(array).all()))
    return array


def require(holds: bool) -> None:
    if not holds:
        raise ValueError("the parts of the model do not fit together")
