"""Reading a transition matrix: a row for each true class, and a column for each label."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from complabel.errors import ComplabelError
from complabel.tables import decimals, reading
from complabel.tables.classes import Classes
from complabel.tables.header import Row, RowSource
from complabel.tables.table import listing

_MOST_SPARE_ROWS = 50


def read_transition(path: Path, classes: Classes) -> np.ndarray:
    """In the order of `classes`. The file has only numbers, or class names above them and perhaps beside."""
    size = len(classes)
    with reading.naming(path):
        # Commas come late, as they may be decimal marks; spaces last, as they may follow a separator.
        sources = sorted(reading.sources(path), key=lambda source: {",": 1, " ": 2}.get(source.separator, 0))
        bodies, faults = [_body(source, size) for source in sources], []
        for rows in bodies:
            try:
                if (matrix := _matrix(rows, classes)) is not None:
                    return matrix
            except ComplabelError as fault:
                faults.append(fault)
        rows = max(bodies, key=_count_numbers, default=[])
        widths = " or ".join(map(str, sorted({len(fields) for _, fields in rows})))
        found = f"{len(rows)} line(s) with {widths} fields" if _count_numbers(rows) else "no numbers"
        expected = (
            f"a square transition matrix of {size} rows by {size} columns, for {listing(classes.names)}"
        )
        raise faults[0] if faults else ComplabelError(f"expected {expected}; found {found}")


def _matrix(rows: list[Row], classes: Classes) -> np.ndarray | None:
    """None if the rows have the wrong shape."""
    size = len(classes)
    widths = {len(fields) for _, fields in rows[-size:]}
    if len(rows) == size and widths == {size}:
        return _numbers(rows, 0)
    if len(rows) != size + 1 or widths not in ({size}, {size + 1}):
        return None
    header = rows[0][1]
    are_chances = all(value is not None and value <= 1 for value in _parse(header))
    if are_chances and None in map(classes.find, header):  # one more row of the matrix
        return None
    return _named(rows, classes, beside=widths != {size})


def _body(source: RowSource, size: int) -> list[Row]:
    """Without empty columns, and without titles and footers: rows that are short and hold no number."""
    rows: list[Row] = []
    with suppress(ComplabelError):  # the wrong separator
        rows = list(islice((row for row in source.rows() if any(row[1])), size + _MOST_SPARE_ROWS))
    rows = [row for row in rows if sum(map(bool, row[1])) >= size or _count_numbers([row])]
    used = sorted({index for _, fields in rows for index, field in enumerate(fields) if field})
    return [(line, [fields[index] for index in used if index < len(fields)]) for line, fields in rows]


def _count_numbers(rows: list[Row]) -> int:
    return sum(value is not None for _, fields in rows for value in _parse(fields))


def _parse(fields: list[str]) -> list[float | None]:
    # No probability has a thousands separator, so a comma is a decimal mark.
    return [decimals.parse(field.replace(",", "."), ".") for field in fields]


def _named(rows: list[Row], classes: Classes, beside: bool) -> np.ndarray:
    (_, header), *body = rows
    across = _order(header[-len(classes) :], classes, "header")
    down = _order([fields[0] for _, fields in body], classes, "first column") if beside else across
    return _numbers(body, int(beside))[np.ix_(down, across)]


def _order(names: list[str], classes: Classes, place: str) -> list[int]:
    found = [classes.find(name) for name in names]
    if set(found) != set(range(len(classes))):
        raise ComplabelError(f"the {place} has {listing(names)}; expected {listing(classes.names)}")
    return [found.index(position) for position in range(len(classes))]


def _numbers(rows: list[Row], skipped: int) -> np.ndarray:
    matrix = []
    for line, fields in rows:
        values = _parse(fields[skipped:])
        if None in values:
            index = skipped + values.index(None)
            raise ComplabelError(f"row {line}, column {index + 1}: {decimals.complaint(fields[index], '.')}")
        matrix.append(values)
    return np.array(matrix)
