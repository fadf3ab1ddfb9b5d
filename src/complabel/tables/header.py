"""Finding the header row, and with it the separator, among the top rows of a text file or a sheet."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from complabel import limits
from complabel.errors import ComplabelError
from complabel.tables.table import fold, listing, no_column
from complabel.tables.text import lines_of

TOP_ROWS = 50
_SEPARATORS = ",;\t| "
_NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")

Row = tuple[int, list[str]]  # the line number, and the fields without the spaces around them


@dataclass(frozen=True)
class RowSource:
    """One way to see a file as rows: split at one separator, or one sheet of a workbook."""

    rows: Callable[[], Iterator[Row]]
    separator: str = ""

    def top(self, count: int = TOP_ROWS, below: int = 0) -> list[Row]:
        """The first rows that are not empty."""
        top: list[Row] = []
        # In text, a fault here comes from a wrong separator, or else reading all rows will report it.
        with suppress(*[ComplabelError] if self.separator else []):
            top.extend(islice((row for row in self.rows() if row[0] > below and any(row[1])), count))
        return top


@dataclass(frozen=True)
class HeaderRow:
    source: RowSource
    line: int
    names: list[str]


def text_sources(content: bytes) -> list[RowSource]:
    def rows(separator: str) -> Iterator[Row]:
        return split_rows(lines_of(content), separator)

    return [RowSource(partial(rows, separator), separator) for separator in _SEPARATORS]


def find_header(sources: Sequence[RowSource], column: str, alone: bool) -> HeaderRow:
    """The likeliest row that names `column`. With `alone`, that may be the only column."""
    rows = [
        HeaderRow(source, line, fields)
        for source in sources
        for line, fields in source.top()
        if (alone or sum(map(bool, fields)) > 1) and not _wrongly_split(source, fields)
    ]
    if not rows:
        raise ComplabelError(f"expected a header with {column!r} and at least one more column, found none")
    if not (named := [row for row in rows if fold(column) in map(fold, row.names)]):
        raise no_column(column, max(rows, key=_likelihood).names)
    header = max(named, key=_likelihood)
    if _is_data(header, column):
        raise ComplabelError(
            f"it seems to have no header: line {header.line} ({listing(header.names)}) looks like the "
            "rows under it; add a first row that names the columns"
        )
    return header


def split_rows(lines: Iterable[str], separator: str, line: int = 1) -> Iterator[Row]:
    """The rows of some lines, of which the first has the number `line`. Stray quotation marks are refused."""
    first, ended = line, False

    def end() -> Iterator[str]:
        nonlocal ended
        ended = True
        yield from ()

    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_BYTES))
    reader = csv.reader(chain(lines, end()), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            last = first + reader.line_num - 1
            if ended:  # only inside quotes does the reader look beyond a row's last line
                raise csv.Error("a field runs to the end of the file")
            if last > line and _swallows_rows(row, separator):
                raise csv.Error(f"a field takes in the rows down to line {last}")
            if row:
                yield line, list(map(str.strip, row))
            line = last + 1
    except csv.Error as error:
        raise ComplabelError(f"line {line}: {error}; is a quotation mark left open?") from error


def _wrongly_split(source: RowSource, fields: list[str]) -> bool:
    return source.separator == " " and not set("".join(fields)).isdisjoint(_SEPARATORS.strip(" "))


def _likelihood(header: HeaderRow) -> tuple[bool, int]:
    # Spaces come last, because they also split a title into words.
    return header.source.separator != " " and len(header.names) > 1, len(header.names)


def _is_data(header: HeaderRow, column: str) -> bool:
    """Whether the header is mostly numbers, and the column's name is also one of its values."""
    names = header.names
    numerals = list(filter(_NUMERAL.fullmatch, names))
    positions = {str(index) for index in range(2 * len(names))}
    are_positions = column in numerals and len(positions.intersection(numerals)) == len(numerals)
    if are_positions or 2 * len(numerals) < len(names):
        return False
    at, below = list(map(fold, names)).index(fold(column)), header.source.top(below=header.line)
    return any(fields[at : at + 1] == [names[at]] and fields != names for _, fields in below)


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Whether the lines of a row each look like a whole row, as those between two stray quotes do."""
    numeric = [index for index, text in enumerate(row) if _NUMERAL.fullmatch(text.strip())]
    lines = [line.split(separator) for line in separator.join(row).splitlines()]
    whole = [fields for fields in lines if len(fields) == len(row) > 1]
    if not numeric and separator in ", ":  # prose has such lines by chance
        return len(whole) > max(3, 0.9 * len(lines))
    alike = sum(
        all(_NUMERAL.fullmatch(fields[index].strip() or "0") for index in numeric) for fields in whole
    )
    return alike > max(1, len(lines) / 2)
