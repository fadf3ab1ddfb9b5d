"""Reading an ARFF file one row at a time."""

from collections.abc import Collection
from pathlib import Path

import arff
import numpy as np

from complabel.data.dataset import Dataset, compact, number_name
from complabel.errors import ComplabelError

_BLOCK = 1024  # rows, compacted as they come


def read(path: Path, target: str | None, ignored: Collection[str], n_train: int | None) -> Dataset:
    try:
        with path.open(encoding="utf-8") as file:
            content = arff.load(file, return_type=arff.DENSE_GEN)
            columns = [name for name, _ in content["attributes"]]
            label = _target_column(columns, target)
            kept = [index for index, name in enumerate(columns) if index != label and name not in ignored]
            blocks, rows, names = [], [], []
            for number, values in enumerate(content["data"], 1):
                if values[label] is None:
                    raise ComplabelError(f"row {number} has no value in the target column {target!r}")
                names.append(values[label] if isinstance(values[label], str) else number_name(values[label]))
                rows.append(_numbers(values, kept, columns, number))
                if len(rows) == _BLOCK:
                    blocks.append(compact(np.array(rows)))
                    rows = []
    except arff.ArffException as error:
        raise ComplabelError(f"the ARFF file is damaged: {error}") from error
    if rows:
        blocks.append(compact(np.array(rows)))
    if not blocks or not kept:
        raise ComplabelError("the ARFF file has no rows or no features")
    return Dataset.from_rows(np.concatenate(blocks), names, n_train)


def _target_column(columns: list[str], target: str | None) -> int:
    if target in columns:
        return columns.index(target)
    folded = [name.casefold() for name in columns]
    if target and folded.count(target.casefold()) == 1:
        return folded.index(target.casefold())
    listed = ", ".join(columns if len(columns) <= 12 else [*columns[:6], "...", *columns[-6:]])
    problem = f"it has no column {target!r}" if target else "it has no default target"
    raise ComplabelError(f"{problem}; set `target` to one of: {listed}")


def _numbers(values: list, kept: list[int], columns: list[str], number: int) -> np.ndarray:
    row = _finite([values[index] for index in kept])
    if row is not None:
        return row
    bad = next(index for index in kept if _finite([values[index]]) is None)
    found = "a missing value" if values[bad] is None else repr(values[bad])
    raise ComplabelError(f"row {number}, column {columns[bad]!r}: expected a finite number, found {found}")


def _finite(values: list) -> np.ndarray | None:
    try:
        with np.errstate(over="ignore"):
            row = np.array(values, np.float32)
    except ValueError:
        return None
    return row if np.isfinite(row).all() else None
