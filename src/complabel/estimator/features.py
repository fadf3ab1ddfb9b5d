"""Checking and measuring the feature matrix a block at a time, so that no temporary is as large as it."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from complabel.errors import ComplabelError
from complabel.training.scaling import BLOCK, blocks


def read_features(estimator: BaseEstimator, features: Any, reset: bool) -> np.ndarray:
    """Finite float32 rows. `reset` records the columns on the estimator; otherwise they must match."""
    try:
        with np.errstate(over="ignore"):
            x = validate_data(estimator, features, reset=reset, dtype=np.float32, ensure_all_finite=False)
    except ValueError as error:
        raise ComplabelError(f"cannot use X: {error}") from error
    for number, block in enumerate(blocks(x)):
        if not np.isfinite(block).all():
            row, column = np.argwhere(~np.isfinite(block))[0].tolist()
            name = getattr(estimator, "feature_names_in_", range(x.shape[1]))[column]
            fault = "missing (NaN)" if np.isnan(block[row, column]) else "infinite, or too large for float32"
            raise ComplabelError(f"row {number * BLOCK + row}, column {name!r} of X is {fault}")
    return x
