"""A user's CSV file: one column of class names, and numbers in all the others."""

from array import array
from pathlib import Path
from typing import cast

import numpy as np

from complabel.data.dataset import Dataset
from complabel.data.tabular import decimals
from complabel.data.tabular.delimited import TabularFile, read_table
from complabel.errors import ComplabelError


def read(path: Path, target: str) -> Dataset:
    try:
        return _dataset(read_table(path, target), target)
    except ComplabelError as error:
        raise ComplabelError(f"{path}: {error}") from error


def _dataset(table: TabularFile, target: str) -> Dataset:
    label = table.index(target)
    kept = [index for index, name in enumerate(table.header) if name and index != label]
    mark = decimals.mark_of(table, kept)
    values = array("f")
    names = []
    for line, cells in table.full_rows():
        if not cells[label]:
            raise ComplabelError(f"{table.where(line, label)}: the class is missing")
        if "\n" in cells[label] or "\r" in cells[label]:  # it would swallow the following rows in silence
            raise ComplabelError(f"{table.where(line, label)}: the class spans lines; is a quote left open?")
        row = decimals.parse_all([cells[index] for index in kept], mark)
        if None in row:
            index = kept[row.index(None)]
            raise ComplabelError(f"{table.where(line, index)}: {decimals.complaint(cells[index], mark)}")
        values.extend(cast(list[float], row))
        names.append(cells[label])
    if not names:
        raise ComplabelError(f"there are no rows under the header on line {table.header_line}")
    features = np.frombuffer(values, np.float32).reshape(len(names), -1)
    if _ends_in_totals(features, names):
        raise ComplabelError(f"line {line} ({names[-1]!r}) holds the sums of the columns; delete that row")
    return Dataset.from_rows(features, names, None)


def _ends_in_totals(features: np.ndarray, names: list[str]) -> bool:
    """A spreadsheet's last row of sums would otherwise become a class of its own."""
    if len(names) < 3 or names.count(names[-1]) > 1:
        return False
    return np.allclose(features[:-1].sum(axis=0, dtype=float), features[-1], rtol=1e-4)
