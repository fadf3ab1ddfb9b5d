"""Reading a transition matrix: a row for each true class, and a column for each label."""

from pathlib import Path

import numpy as np

from complabel.errors import ComplabelError
from complabel.tables import notation
from complabel.tables.classes import Classes
from complabel.tables.delimited import TOP_ROWS, Row
from complabel.tables.reading import naming, top_rows
from complabel.tables.table import listing


def read_transition(path: Path, classes: Classes) -> np.ndarray:
    """In the order of `classes`. The file has only numbers, or class names above them and perhaps beside."""
    size = len(classes)
    with naming(path):
        bodies = [_body(rows, size) for rows in top_rows(path, size + TOP_ROWS).values()]
        # The right separator or sheet gives about as many rows as there are classes, and the most numbers.
        fitting = [rows for rows in bodies if len(rows) in (size, size + 1)]
        rows = max(fitting or bodies, key=_count_numbers, default=[])
        widths = {len(fields) for _, fields in rows[-size:]}
        if len(rows) == size and widths == {size}:
            return _numbers(rows, 0)
        if len(rows) != size + 1 or widths not in ({size}, {size + 1}) or _are_chances(rows[0][1], classes):
            found = f"{len(rows)} line(s) with {' or '.join(map(str, sorted(widths)))} fields"
            raise ComplabelError(
                f"expected a square transition matrix of {size} rows by {size} columns, "
                f"for {listing(classes.names)}; found {found if _count_numbers(rows) else 'no numbers'}"
            )
        (_, header), *body = rows
        has_names_beside = widths != {size}
        across = down = _order(header[-size:], classes, "header")
        if has_names_beside:
            down = _order([fields[0] for _, fields in body], classes, "first column")
        return _numbers(body, int(has_names_beside))[np.ix_(down, across)]


def _body(rows: list[Row], size: int) -> list[Row]:
    """Without empty columns, and without titles and footers: rows that are short and hold no number."""
    rows = [row for row in rows if sum(map(bool, row[1])) >= size or _count_numbers([row])]
    used = sorted({index for _, fields in rows for index, field in enumerate(fields) if field})
    return [(line, [fields[index] for index in used if index < len(fields)]) for line, fields in rows]


def _are_chances(fields: list[str], classes: Classes) -> bool:
    """Whether a first line is one more row of the matrix, and so no header."""
    is_chance = (value is not None and value <= 1 for value in _parse(fields))
    return all(is_chance) and None in map(classes.find, fields)


def _count_numbers(rows: list[Row]) -> int:
    return sum(value is not None for _, fields in rows for value in _parse(fields))


def _parse(fields: list[str]) -> list[float | None]:
    # No probability has a thousands separator, so a comma is a decimal mark.
    return [notation.number(field.replace(",", "."), ".") for field in fields]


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
            raise ComplabelError(f"row {line}, column {index + 1}: {notation.complaint(fields[index], '.')}")
        matrix.append(values)
    return np.array(matrix)
