"""A user's .npz file: arrays X and y, and optionally X_test and y_test."""

from pathlib import Path

import numpy as np

from complabel.data.dataset import Dataset, compact, number_name
from complabel.errors import ComplabelError


def read(path: Path) -> Dataset:
    try:
        arrays = _arrays(path)
        features, names = _pool(arrays, "X", "y")
        if "X_test" not in arrays:
            return Dataset.from_rows(features, names, None)
        test_features, test_names = _pool(arrays, "X_test", "y_test")
        if test_features.shape[1] != features.shape[1]:
            raise ComplabelError(
                f"X has {features.shape[1]} features, but X_test has {test_features.shape[1]}"
            )
        return Dataset.from_rows(np.concatenate([features, test_features]), names + test_names, len(names))
    except ComplabelError as error:
        raise ComplabelError(f"{path}: {error}") from error


def _arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            # Letter case is ignored: an `x_test` that was passed over would lose the split in silence.
            present = {name.lower(): name for name in archive.files}
            wanted = ["X", "y", *(["X_test", "y_test"] if {"x_test", "y_test"} & set(present) else [])]
            for name in wanted:
                if name.lower() not in present:
                    raise ComplabelError(f"expected an array {name}, found: {', '.join(archive.files)}")
            return {name: archive[present[name.lower()]] for name in wanted}
    except ComplabelError:
        raise
    except OSError as error:
        raise ComplabelError(f"cannot read it: {error.strerror or error}") from error
    except Exception as error:  # zipfile and NumPy each fail in several ways on other bytes
        if "Object arrays" in str(error):
            raise ComplabelError(
                "it holds Python objects, which would need pickle; save X.astype(float) and y.astype(str)"
            ) from error
        raise ComplabelError("it is damaged, or was not written by numpy.savez") from error


def _pool(arrays: dict[str, np.ndarray], x_name: str, y_name: str) -> tuple[np.ndarray, list[str]]:
    x, y = arrays[x_name], arrays[y_name]
    if x.ndim < 2 or x.size == 0 or x.dtype.kind not in "biuf":
        raise ComplabelError(
            f"{x_name} must be numbers, rows by features; found {x.dtype} of shape {x.shape}"
        )
    if y.shape not in ((len(x),), (len(x), 1)):
        raise ComplabelError(f"{y_name} must have one label for each of {len(x)} rows; found shape {y.shape}")
    x = x.reshape(len(x), -1)  # images become rows
    if x.dtype != np.uint8:
        with np.errstate(over="ignore"):
            x = x.astype(np.float32, copy=False)
        _require_finite(x, x_name)
    return compact(x), _names(y.ravel(), y_name)


def _names(y: np.ndarray, name: str) -> list[str]:
    if y.dtype.kind == "f":
        _require_finite(y, name)
        return [number_name(label) for label in y]
    return [
        label.decode(errors="replace") if isinstance(label, bytes) else str(label) for label in y.tolist()
    ]


def _require_finite(array: np.ndarray, name: str) -> None:
    finite = np.isfinite(array)
    if not finite.all():
        index = np.unravel_index(finite.argmin(), array.shape)
        raise ComplabelError(
            f"{name}[{', '.join(map(str, index))}] is {array[index]}; expected a finite number"
        )
