"""A user's CSV file: one column of class names, and numbers in all the others."""

from array import array
from pathlib import Path
from typing import cast

import numpy as np

from complabel.data import decimals
from complabel.data.cells import Table, fold, read_table
from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError


def read(path: Path, target: str) -> Dataset:
    try:
        return _dataset(read_table(path, target), target)
    except ComplabelError as error:
        raise ComplabelError(f"{path}: {error}") from error


def _dataset(table: Table, target: str) -> Dataset:
    header = table.header
    label = _target_column(header, target)
    kept = [index for index, name in enumerate(header) if name and index != label]
    # pandas and R write row names into a first column with no name. Other nameless columns must be empty.
    nameless = [index for index, name in enumerate(header) if not name and index > 0]
    mark = _decimal_mark(table, kept)
    values = array("f")
    names = []
    for line, cells in table.rows():
        cells += [""] * (len(header) - len(cells))
        for index in (*nameless, *range(len(header), len(cells))):
            if cells[index]:
                raise ComplabelError(
                    f"line {line}, column {index + 1}: {cells[index]!r} has no column name above it; "
                    f"if a value contains {table.separator!r}, put it in quotation marks"
                )
        if not cells[label]:
            raise ComplabelError(f"{_where(table, line, label)}: the class is missing")
        if "\n" in cells[label] or "\r" in cells[label]:  # it would swallow the following rows in silence
            raise ComplabelError(
                f"{_where(table, line, label)}: the class spans lines; is a quote left open?"
            )
        row = decimals.parse_all([cells[index] for index in kept], mark)
        if None in row:
            index = kept[row.index(None)]
            found = repr(cells[index][:40]) if cells[index] else "an empty cell"
            if decimals.parse(cells[index], "," if mark == "." else ".") is not None:
                found += f" (other numbers in the file have the decimal mark {mark!r})"
            raise ComplabelError(f"{_where(table, line, index)}: expected a finite number, found {found}")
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


def _target_column(header: list[str], target: str) -> int:
    exact = [index for index, name in enumerate(header) if name == target]
    matches = exact or [index for index, name in enumerate(header) if fold(name) == fold(target)]
    if len(matches) > 1:
        raise ComplabelError(f"columns {matches[0] + 1} and {matches[1] + 1} are both named {target!r}")
    return matches[0]


def _decimal_mark(table: Table, kept: list[int]) -> str:
    """The first number that can be read in only one way decides for the whole file."""
    doubt = None
    for line, cells in table.rows():
        joined = "".join(cells)
        if "." not in joined and "," not in joined:
            continue
        for index in kept:
            cell = cells[index] if index < len(cells) else ""
            point, comma = decimals.parse(cell, "."), decimals.parse(cell, ",")
            if (point is None) != (comma is None):
                return "," if point is None else "."
            if point != comma and "," not in cell and table.separator != ";":
                return "."  # only in a file with semicolons is 1.234 likely to mean a thousand
            if point != comma and doubt is None:
                doubt = f"{_where(table, line, index)}: {cell!r} could be {point:g} or {comma:g}"
    if doubt:
        raise ComplabelError(f"{doubt}; save the file with commas between cells and numbers such as 1234.5")
    return "."


def _where(table: Table, line: int, index: int) -> str:
    return f"line {line}, column {index + 1} ({table.header[index]})"
