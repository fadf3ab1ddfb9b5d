"""Checking what the scikit-learn estimator is given: features, labels, weights and groups."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import column_or_1d, validate_data

from complabel.arrays import BLOCK, blocks
from complabel.errors import ComplabelError
from complabel.labels.draws import check_ruled_out
from complabel.limits import MAX_CLASSES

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


_RECODED = (
    "if cross_val_predict or a vote has recoded y as 0, 1, 2 and so on, omit classes or give y as a mask"
)


def read_targets(y: Any, classes: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes and the mask. Unless stated, the classes are the sorted labels or the mask's columns."""
    if y is None:
        raise ComplabelError("the classifier requires y to be passed, but the target y is None")
    values = _as_array(y)
    if values.ndim not in (1, 2) or len(values) != n_rows:
        raise ComplabelError(
            f"y must be {n_rows} labels or a mask of {n_rows} rows, as X has; got the shape {values.shape}"
        )
    stated = None if classes is None else _checked_classes(classes)
    if values.ndim == 2 and values.shape[1] != 1:
        is_named = isinstance(y, pd.DataFrame) and not isinstance(y.columns, pd.RangeIndex)
        return _from_mask(values, y.columns if is_named else None, stated)
    return _from_labels(column_or_1d(values, warn=True) if values.ndim == 2 else values, stated)


def warn_of_recoding(y: Any, classes: np.ndarray) -> None:
    """Classes such as [2, 0, 1] survive scikit-learn's recoding, which then takes them to be sorted."""
    positions = list(range(len(classes)))
    if _as_array(y).ndim == 1 and classes.tolist() != positions and set(classes.tolist()) == set(positions):
        warnings.warn(
            f"the probabilities follow the classes {_listed(classes)}, but scikit-learn's cross_val_predict "
            "and its votes take them to be sorted; sort or omit classes there",
            stacklevel=3,
        )


def _as_array(y: Any) -> np.ndarray:
    try:
        values = y.toarray() if issparse(y) else np.asarray(y)
    except ValueError as error:
        raise ComplabelError(
            "the rows of y differ in length; give several labels a row as a boolean mask [n, K]"
        ) from error
    # NumPy would turn a NaN in a list of text into the class "nan".
    if isinstance(y, list | tuple) and values.dtype.kind == "U" and pd.isna(np.array(y, object)).any():
        return np.array(y, object)
    return values


def _from_labels(labels: np.ndarray, classes: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    if (missing := pd.isna(labels)).any():
        raise ComplabelError(f"row {missing.argmax()} of y has no label; leave such rows out")
    if classes is None:
        classes = _checked_classes(_named_classes(labels))
    columns = pd.Index(classes).get_indexer(labels)
    if (unknown := columns < 0).any():
        row = unknown.argmax()
        problem = (
            f"row {row} of y has the label {labels[row : row + 1].tolist()[0]!r}, "
            f"which is not among the classes {_listed(classes)}"
        )
        if labels.dtype.kind == "i" and labels.min() >= 0 and labels.max() < len(classes):
            problem += f"; {_RECODED}"
        raise ComplabelError(problem)
    return classes, columns[:, None] == np.arange(len(classes))


def _named_classes(labels: np.ndarray) -> np.ndarray:
    if labels.dtype.kind == "f" and (odd := ~np.isfinite(labels) | (labels != labels.round())).any():
        raise ComplabelError(
            f"row {odd.argmax()} of y is {labels[odd.argmax()]}: y must name classes, not be continuous"
        )
    try:
        return np.sort(pd.unique(labels))
    except TypeError as error:
        raise ComplabelError(
            "the labels in y must be all text or all numbers; give several a row as a boolean mask [n, K]"
        ) from error


def _from_mask(
    values: np.ndarray, names: pd.Index | None, classes: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    if values.dtype != bool:
        known = np.where(pd.isna(values), np.nan, values) if values.dtype == object else values
        if (odd := ((known != 0) & (known != 1)).any(1)).any():
            raise ComplabelError(f"row {odd.argmax()} of the mask y holds other values than True and False")
        values = values.astype(bool)
    if classes is None:
        classes = _checked_classes(range(values.shape[1]) if names is None else names)
    if values.shape[1] != len(classes):
        raise ComplabelError(f"the mask y has {values.shape[1]} columns for {len(classes)} classes")
    if names is not None:
        if set(names) != set(classes.tolist()):
            raise ComplabelError(
                f"the columns of the mask y, {_listed(names)}, are not the classes {_listed(classes)}"
            )
        values = values[:, names.get_indexer(classes)]
    check_ruled_out(values)
    return classes, values


def _checked_classes(classes: Any) -> np.ndarray:
    array = np.array(classes)
    if array.ndim != 1:
        raise ComplabelError(f"classes must be a list of class names, not {classes!r}")
    if not 2 <= len(array) <= MAX_CLASSES:
        raise ComplabelError(
            f"expected 2 to {MAX_CLASSES} classes, got {len(array)} class(es): {_listed(array)}"
        )
    if (repeated := pd.Index(array).duplicated()).any():
        raise ComplabelError(f"the class {_listed(array[repeated][:1])} is listed twice")
    return array


def _listed(names: Any) -> str:
    return ", ".join(map(repr, names[:12].tolist())) + (", ..." if len(names) > 12 else "")
