"""Reading a transition matrix: a row for each true class, and a column for each label."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from complabel.data import decimals
from complabel.data.cells import Row, listing
from complabel.errors import ComplabelError
from complabel.tabular import reading
from complabel.tabular.classes import Classes


def read_transition(path: Path, classes: Classes) -> np.ndarray:
    """In the order of `classes`. The file has only numbers, or class names above them and perhaps beside."""
    size = len(classes)
    with reading.naming(path):
        for source in sorted(reading.sources(path), key=lambda source: source.separator == ","):
            rows: list[Row] = []
            with suppress(ComplabelError):  # the wrong separator
                rows = list(islice(source.rows(), size + 2))
            widths = {len(cells) for _, cells in rows[-size:]}
            if len(rows) == size and widths == {size}:
                return _numbers(rows, 0)
            if len(rows) == size + 1 and widths in ({size}, {size + 1}):
                return _named(rows, classes, beside=widths != {size})
        raise ComplabelError(
            f"expected a transition matrix of {size} rows by {size} columns, for {listing(classes.names)}"
        )


def _named(rows: list[Row], classes: Classes, beside: bool) -> np.ndarray:
    (_, header), *body = rows
    across = _order(header[-len(classes) :], classes, "header")
    down = _order([cells[0] for _, cells in body], classes, "first column") if beside else across
    return _numbers(body, int(beside))[np.ix_(down, across)]


def _order(names: list[str], classes: Classes, place: str) -> list[int]:
    found = [classes.find(name) for name in names]
    if set(found) != set(range(len(classes))):
        raise ComplabelError(f"the {place} has {listing(names)}; expected {listing(classes.names)}")
    return [found.index(position) for position in range(len(classes))]


def _numbers(rows: list[Row], skipped: int) -> np.ndarray:
    matrix = []
    for line, cells in rows:
        # No probability has a thousands separator, so a comma is a decimal mark.
        values = decimals.parse_all([cell.replace(",", ".") for cell in cells[skipped:]], ".")
        if None in values:
            index = skipped + values.index(None)
            raise ComplabelError(f"row {line}, column {index + 1}: {decimals.complaint(cells[index], '.')}")
        matrix.append(values)
    return np.array(matrix)
