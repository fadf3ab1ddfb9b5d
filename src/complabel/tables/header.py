"""Finding the header row, and with it the separator or the sheet, among the top rows of a file."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from complabel.errors import ComplabelError
from complabel.tables.table import fold, listing, no_column

TOP_ROWS = 50  # of which one is the header
SEPARATORS = ",;\t| "
NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")

Row = tuple[int, list[str]]  # the line number and the fields
Views = Mapping[str, list[Row]]  # the top rows of each sheet, or of a text as each separator splits it


class Header(NamedTuple):
    view: str
    line: int
    names: list[str]


def find_header(views: Views, column: str, alone: bool) -> Header:
    """The likeliest row that names `column`. With `alone`, that may be the only column."""
    rows = [
        Header(view, line, fields)
        for view, top in views.items()
        for line, fields in top[:TOP_ROWS]
        if (alone or sum(map(bool, fields)) > 1) and not _wrongly_split(view, fields)
    ]
    if not rows:
        raise ComplabelError(f"expected a header with {column!r} and at least one more column, found none")
    if not (named := [row for row in rows if fold(column) in map(fold, row.names)]):
        raise no_column(column, max(rows, key=_likelihood).names)
    header = max(named, key=_likelihood)
    if _is_data(header.names, column, [fields for line, fields in views[header.view] if line > header.line]):
        raise ComplabelError(
            f"it seems to have no header: line {header.line} ({listing(header.names)}) looks like the "
            "rows under it; add a first row that names the columns"
        )
    return header


def _wrongly_split(separator: str, fields: list[str]) -> bool:
    return separator == " " and not set("".join(fields)).isdisjoint(SEPARATORS.strip(" "))


def _likelihood(header: Header) -> tuple[bool, int]:
    # Spaces come last, because they also split a title into words.
    return header.view != " " and len(header.names) > 1, len(header.names)


def _is_data(names: list[str], column: str, below: list[list[str]]) -> bool:
    """Whether the header is mostly numbers, and the column's name is also one of its values."""
    numerals = list(filter(NUMERAL.fullmatch, names))
    positions = {str(index) for index in range(2 * len(names))}
    are_positions = column in numerals and len(positions.intersection(numerals)) == len(numerals)
    if are_positions or 2 * len(numerals) < len(names):
        return False
    at = list(map(fold, names)).index(fold(column))
    return any(fields[at : at + 1] == [names[at]] and fields != names for fields in below)
