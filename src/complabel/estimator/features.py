"""Checking the rows that a user passes, and what comes with them. No temporary is as large as the rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from complabel.errors import ComplabelError
from complabel.util.row_blocks import BLOCK, blocks

_MOST_UNUSED = 10_000


def read_features(estimator: BaseEstimator, features: Any, reset: bool) -> Any:
    """Finite float32 rows, dense or CSR. `reset` records the columns on the estimator, or they must match."""
    try:
        with np.errstate(over="ignore"):
            x = validate_data(
                estimator,
                features,
                reset=reset,
                dtype=np.float32,
                ensure_all_finite=False,
                accept_sparse="csr",
            )
    except ValueError as error:
        raise ComplabelError(f"cannot use X: {error}") from error
    if issparse(x):
        x = csr_array(x, copy=not x.has_canonical_format)
        x.sum_duplicates()
    for number, block in enumerate(blocks(x)):
        if not np.isfinite(block.data if issparse(block) else block).all():
            entries = csr_array(block).tocoo()
            at = np.isfinite(entries.data).argmin()
            name = getattr(estimator, "feature_names_in_", range(x.shape[1]))[entries.col[at]]
            fault = "missing (NaN)" if np.isnan(entries.data[at]) else "infinite, or too large for float32"
            raise ComplabelError(f"row {number * BLOCK + entries.row[at]}, column {name!r} of X is {fault}")
    return x


def columns_in_use(x: Any) -> np.ndarray | None:
    """The columns with an entry, if very many have none, as after feature hashing."""
    if not issparse(x):
        return None
    used = np.unique(x.indices)
    return used if len(used) and x.shape[1] - len(used) > _MOST_UNUSED else None


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    given = 1.0 if sample_weight is None else sample_weight
    try:
        weights = np.full(n_rows, given, float) if np.isscalar(given) else np.asarray(given, float)
    except (TypeError, ValueError) as error:
        raise ComplabelError(f"sample_weight must hold numbers: {error}") from error
    _check_length("sample_weight", weights, n_rows)
    if (faulty := ~np.isfinite(weights) | (weights < 0)).any():
        raise ComplabelError(f"row {faulty.argmax()} of sample_weight is {weights[faulty.argmax()]}")
    if not weights.any():
        raise ComplabelError("every sample_weight is zero; at least one weight must be above zero")
    return weights


def read_groups(groups: Any, n_rows: int) -> np.ndarray | None:
    """A code for each row, and -1 where the group is missing."""
    if groups is None:
        return None
    values = groups if isinstance(groups, np.ndarray) else np.asarray(groups, object)
    _check_length("groups", values, n_rows)
    return pd.factorize(values)[0]


def read_true_classes(true_classes: Any, classes: np.ndarray, n_rows: int) -> np.ndarray:
    """The position of each row's class, and -1 where it is missing."""
    if true_classes is None:
        return np.full(n_rows, -1)
    values = np.asarray(true_classes, object)
    _check_length("true_classes", values, n_rows)
    positions = pd.Index(classes, object).get_indexer(values)
    if (unknown := (positions < 0) & ~pd.isna(values)).any():
        row = unknown.argmax()
        raise ComplabelError(
            f"row {row} of true_classes is {values[row]!r}, which is neither a class nor None"
        )
    return positions


def _check_length(name: str, values: np.ndarray, n_rows: int) -> None:
    if values.shape != (n_rows,):
        raise ComplabelError(
            f"{name} must have one entry for each of the {n_rows} rows; got the shape {values.shape}"
        )
