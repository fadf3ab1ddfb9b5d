"""A user's NumPy or MATLAB file: features, true classes and any given labels, each an array with a name."""

import math
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from complabel.data.dataset import Dataset, number_name
from complabel.data.download import check_size
from complabel.data.own_rows import OwnRows, to_dataset
from complabel.data.sources import Source
from complabel.errors import ComplabelError
from complabel.limits import Limits
from complabel.tables.labelling import NO_LABEL
from complabel.tables.reading import naming
from complabel.tables.table import listing, spelt
from complabel.training.recipe import image_shape

_SPARSE_PARTS = {"format", "shape", "data"}  # with the indices, what scipy.sparse.save_npz writes
_SPARSE_INDICES = {"indices", "indptr", "row", "col", "coords", "offsets", "_is_array"}
_USUAL_NAMES = {
    "npz": {"features": ["X"], "target": ["y"]},
    "mat": {"features": ["data", "X"], "target": ["target", "y"]},
}
_FLOAT32_BYTES = 4
_NAMES_NEEDED = "Given labels count once `complementary` or `candidates` names them; test rows are X_test."


class _Arrays:
    """A file's arrays by name. Letter case is ignored, or an `x_test` would lose the split in silence."""

    def __init__(self, arrays: dict[str, Any]) -> None:
        self._arrays, self.unused = arrays, list(arrays)

    def find(self, *names: str) -> str | None:
        spellings = {name.lower(): name for name in self._arrays}
        found = (name if name in self._arrays else spellings.get(name.lower()) for name in names)
        return next(filter(None, found), None)

    def take(self, *names: str) -> tuple[np.ndarray, str]:
        """The first of these that is there, and its name."""
        if (name := self.find(*names)) is None:
            raise ComplabelError(f"expected an array {' or '.join(names)}, found: {', '.join(self._arrays)}")
        self.unused = [other for other in self.unused if other != name]
        array = self._arrays[name]
        if array is None or array.dtype.kind in "OV":
            raise ComplabelError(
                f"{name} holds objects or records; we read no pickle, so save plain numbers or text, as with "
                "X.astype(float) and y.astype(str), and a sparse X with scipy.sparse.save_npz"
            )
        return array, name


def read(source: Source, limits: Limits) -> Dataset:
    load = _load_mat if source["source"] == "mat" else _load_npz
    paths = [Path(source[key]).expanduser() for key in ("path", "labels_path") if key in source]
    arrays: dict[str, Any] = {}
    for path in paths:
        with naming(path), path.open("rb") as file, _reading(source["source"]):
            arrays |= load(file, limits)
    with naming(paths[0]):
        return _dataset(_Arrays(arrays), source)


def published_mat(file: BinaryIO, limits: Limits) -> Dataset:
    with _reading("mat"):
        arrays = _load_mat(file, limits)
    return _dataset(_Arrays(arrays), {"source": "mat"}, is_published=True)


def _dataset(arrays: _Arrays, source: Source, is_published: bool = False) -> Dataset:
    is_mat = source["source"] == "mat"
    if is_mat and arrays.find("partial_target") and not {"complementary", "candidates"} & set(source):
        source = {**source, "candidates": ["partial_target"]}  # the partial-label literature's layout
    first, has_test = int(is_mat), bool(arrays.find("X_test", "y_test"))  # MATLAB counts from 1
    x_names, y_names = (
        [source[key]] if source.get(key) else usual for key, usual in _USUAL_NAMES[source["source"]].items()
    )
    x, x_name = arrays.take(*x_names)
    rows = _training_rows(arrays, source, _features(x, x_name), y_names, first, has_test)
    shapes = {x.shape[1:]}
    if has_test:
        x, x_name = arrays.take("X_test")
        features, shapes = _features(x, x_name), shapes | {x.shape[1:]}
        truth = _class_names(_labels(*arrays.take("y_test"), len(features), gaps=False), rows.numbered)
        rows = rows.with_test_rows(features, truth, lambda row: f"test row {first + row}")
    if arrays.unused:
        rows = replace(rows, notes=[f"These arrays are not used: {listing(arrays.unused)}. {_NAMES_NEEDED}"])
    rows = replace(rows, items=None) if is_published else rows
    dataset = to_dataset(_without(rows, set(source.get("ignore", ()))), source)
    shape, *others = {*map(image_shape, shapes)}
    is_whole = dataset.features.shape[1] == x[0].size
    return dataset if others or not is_whole else replace(dataset, shape=shape)


def _training_rows(
    arrays: _Arrays, source: Source, features: np.ndarray, y_names: list[str], first: int, has_test: bool
) -> OwnRows:
    given = source.get("complementary") or source.get("candidates") or []
    count = len(features)
    needs_truth = arrays.find(*y_names) or not (given and has_test)
    truth = _labels(*arrays.take(*y_names), count, gaps=bool(given)) if needs_truth else [""] * count
    named = [each for name in given for each in _given_labels(*arrays.take(name), count, truth)]

    widths = {each.shape[1] for each in (truth, *named) if isinstance(each, np.ndarray)}
    if len(widths) > 1:
        raise ComplabelError(f"the labels' matrices differ in their classes: {min(widths)} and {max(widths)}")
    classes = source.get("classes") or [str(first + at) for at in range(max(widths, default=0))]
    if widths - {len(classes)}:
        raise ComplabelError(
            f"the labels' matrix has {max(widths)} classes, but `classes` lists {len(classes)}"
        )
    return OwnRows(
        features,
        columns=[str(first + at) for at in range(features.shape[1])],
        truth=_class_names(truth, classes),
        given=named,
        where=lambda row: f"row {first + row}",
        numbered=classes,
        items=_items(*arrays.take(source["item"]), count) if "item" in source else [""] * count,
    )


def _items(names: np.ndarray, name: str, count: int) -> list[str]:
    if names.size != count:
        raise ComplabelError(f"{name} must name the item of each of {count} rows; found shape {names.shape}")
    return list(map(spelt, names.ravel().tolist()))


def _without(rows: OwnRows, ignored: set[str]) -> OwnRows:
    if not ignored:
        return rows
    if unknown := ignored.difference(rows.columns):
        raise ComplabelError(
            f"cannot ignore {min(unknown)!r}: the columns are {rows.columns[0]} to {rows.columns[-1]}"
        )
    return rows.without(ignored)


def _features(x: np.ndarray, name: str) -> np.ndarray:
    if x.ndim < 2 or x.size == 0 or x.dtype.kind not in "biuf":
        raise ComplabelError(f"{name} must be numbers, rows by features; found {x.dtype} of shape {x.shape}")
    x = x.reshape(len(x), -1)  # images become rows
    if x.dtype != np.uint8:
        with np.errstate(over="ignore"):
            x = x.astype(np.float32, copy=False)
        _require(np.isfinite(x), x, name, "a finite number")
    return x


def _labels(y: np.ndarray, name: str, count: int, gaps: bool) -> list[str] | np.ndarray:
    """A class name for each row, or marks [n, K] from a matrix of 0 and 1 that may lie either way."""
    if y.shape in ((count,), (count, 1), (1, count)):
        y = y.ravel()
        if y.dtype.kind != "f":
            return [
                each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in y.tolist()
            ]
        _require(np.isfinite(y) | (np.isnan(y) & gaps), y, name, "a finite number")
        return ["" if math.isnan(label) else number_name(label) for label in y]
    if y.ndim != 2 or count not in y.shape or y.dtype.kind not in "biuf":
        raise ComplabelError(
            f"{name} must have one label for each of {count} rows, or a 0 or 1 for each row and class; "
            f"found {y.dtype} of shape {y.shape}"
        )
    _require((y == 0) | (y == 1), y, name, "0 or 1, as in any matrix of labels")
    return (y if len(y) == count else y.T) == 1


def _given_labels(
    y: np.ndarray, name: str, count: int, truth: list[str] | np.ndarray
) -> list[list[str] | np.ndarray]:
    """Read given labels. An array [n, m] that holds more than 0 and 1 names m classes for each row."""
    if y.ndim != 2 or count not in y.shape or 1 in y.shape or np.isin(y, (0, 1)).all():
        return [_labels(y, name, count, gaps=True)]
    columns = y.T if len(y) == count else y
    n_classes = len(set(truth) - NO_LABEL) if isinstance(truth, list) else truth.shape[1]
    if len(columns) == n_classes and y.dtype.kind in "iuf":
        cure = f"0 or 1, since it has a column for each class. If it names classes, save {name}.astype(str)"
        _require(np.isin(y, (0, 1)), y, name, cure)
    return [_labels(column, name, count, gaps=True) for column in columns]


def _class_names(truth: list[str] | np.ndarray, classes: Sequence[str]) -> list[str]:
    if isinstance(truth, list):
        return truth
    if truth.shape[1] != len(classes):
        raise ComplabelError(f"the true labels' matrix has {truth.shape[1]} classes, not {len(classes)}")
    if (several := truth.sum(axis=1) > 1).any():
        raise ComplabelError(f"{several.sum():,} rows have several true classes; are these the `candidates`?")
    return [classes[row.argmax()] if row.any() else "" for row in truth]


def _require(sound: np.ndarray, array: np.ndarray, name: str, expected: str) -> None:
    if not sound.all():
        index = np.unravel_index(sound.argmin(), array.shape)
        raise ComplabelError(f"{name}[{', '.join(map(str, index))}] is {array[index]}; expected {expected}")


def _load_npz(file: BinaryIO, limits: Limits) -> dict[str, Any]:
    with np.load(file, allow_pickle=False) as archive:
        packed = (each for each in archive.zip.infolist() if each.compress_type != zipfile.ZIP_STORED)
        check_size(sum(each.file_size for each in packed), limits, "unpacked_mb")
        is_sparse = _SPARSE_PARTS.issubset(archive.files)
        names = [
            name for name in archive.files if not (is_sparse and name in _SPARSE_PARTS | _SPARSE_INDICES)
        ]
        arrays = {name: _unless_pickled(archive, name) for name in names}
    if is_sparse:
        from scipy import sparse

        file.seek(0)
        arrays["X"] = _dense(sparse.load_npz(file), limits)
    return arrays


def _unless_pickled(archive: Any, name: str) -> np.ndarray | None:
    """Read an array, or give None for one of objects, which is a fault only if it is needed."""
    try:
        return archive[name]
    except ValueError as error:
        if "allow_pickle" in str(error):
            return None
        raise


def _load_mat(file: BinaryIO, limits: Limits) -> dict[str, Any]:
    from scipy import io, sparse

    check_size(
        _FLOAT32_BYTES * sum(math.prod(shape) for _, shape, _ in io.whosmat(file)), limits, "unpacked_mb"
    )
    arrays = {name: array for name, array in io.loadmat(file).items() if not name.startswith("__")}
    return {name: _dense(each, limits) if sparse.issparse(each) else each for name, each in arrays.items()}


def _dense(matrix: Any, limits: Limits) -> np.ndarray:
    check_size(_FLOAT32_BYTES * math.prod(matrix.shape), limits, "unpacked_mb")
    if hasattr(matrix, "check_format"):  # a damaged index would write outside the array
        matrix.check_format(full_check=True)
    with np.errstate(over="ignore"):
        return matrix.astype(np.float32).toarray()


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except ComplabelError:
        raise
    except NotImplementedError as error:
        raise ComplabelError("its format is too new, as MATLAB's -v7.3 is; save it with -v7") from error
    except Exception as error:  # zipfile, NumPy and SciPy each fail in several ways on other bytes
        writer = "MATLAB" if kind == "mat" else "numpy.savez"
        raise ComplabelError(f"it is truncated or damaged, or was not written by {writer}") from error
