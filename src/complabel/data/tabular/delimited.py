"""A table of text fields, read a row at a time, and how one is found in delimited text."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from complabel.data.tabular import limits
from complabel.data.tabular.text import TextFile
from complabel.errors import ComplabelError
from complabel.util.csv_output import unguarded

_SEPARATORS = ",;\t| "
_TOP_ROWS = 50  # searched for the header
_NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")

Row = tuple[int, list[str]]  # the line number, and the fields without the spaces around them


@dataclass(frozen=True)
class RowSource:
    """One way to see a file as rows: split at one separator, or one sheet of a workbook."""

    rows: Callable[[], Iterator[Row]]
    separator: str = ""  # none in a format that stores its numbers as numbers
    lines: Callable[[], Iterator[str]] = lambda: iter(())  # those that are split at the separator


@dataclass(frozen=True)
class TabularFile:
    source: RowSource
    header_line: int
    header: list[str]  # pandas and R write row names into a first column with no name
    unit: str = "line"  # what messages call a row
    ids: tuple[int, ...] = ()  # the columns that the file itself marks as its index
    numeric: tuple[int, ...] = ()  # the columns that it declares to hold numbers, as ARFF does
    notes: list[str] = field(default_factory=list)  # on the rows that `full_rows` last skipped or completed

    @property
    def separator(self) -> str:
        return self.source.separator

    def rows(self) -> Iterator[Row]:
        """The rows under the header that are neither empty nor the header again."""
        return (row for row in self._body() if any(row[1]) and row[1] != self.header)

    def full_rows(self, keep_empty: bool = False) -> Iterator[Row]:
        """The same rows, each as wide as the header. `keep_empty` adds the rows of empty fields."""
        width, empty, short, again = len(self.header), [], [], []
        nameless = [index for index, name in enumerate(self.header) if not name and index > 0]
        needed = max(index + 1 for index, name in enumerate(self.header) if name) if self.separator else 0
        # Some programs leave out the empty fields that end a row. In other files a short row has lost one.
        are_short = [len(fields) < needed for _, fields in _top(self.rows, self.separator)]
        trimmed = sum(are_short) >= min(2, len(are_short))
        counted = -1
        for line, fields in self._body():
            if fields == self.header:
                again.append(line)
                continue
            if not any(fields):
                if self.separator and len(fields) == 1 < width:  # a line of spaces
                    continue
                if not keep_empty:
                    empty.append(line)
                    continue
            elif len(fields) < needed:
                self._check_short(line, fields, trimmed)
                short.append(line)
            if nameless or len(fields) != width:
                fields = self._fitted(line, fields, nameless)
            if counted != len(empty) + len(short) + len(again):  # a reader may stop before the end
                counted = len(empty) + len(short) + len(again)
                self._note(empty, again, short)
            yield line, fields
        self._note(empty, again, short)

    def index(self, column: str) -> int:
        """The position of a column. Letter case and spacing count only where they tell two apart."""
        exact = [index for index, name in enumerate(self.header) if name == column]
        matches = exact or [index for index, name in enumerate(self.header) if fold(name) == fold(column)]
        if not matches or not column.strip():
            raise _no_column(column, self.header)
        if len(matches) > 1:
            raise ComplabelError(f"columns {matches[0] + 1} and {matches[1] + 1} are both named {column!r}")
        return matches[0]

    def where(self, line: int, index: int) -> str:
        return f"{self.unit} {line}, column {index + 1} ({self.header[index]})"

    def _body(self) -> Iterator[Row]:
        return (row for row in self.source.rows() if row[0] > self.header_line)

    def _note(self, empty: list[int], again: list[int], short: list[int]) -> None:
        found = {
            "Empty rows, skipped": empty,
            "Repeats of the header, left out": again,
            "Short rows, read as ending in empty fields": short,
        }
        self.notes[:] = [
            f"{what}: {len(lines):,}; the first is {self.unit} {lines[0]}."
            for what, lines in found.items()
            if lines
        ]

    def _check_short(self, line: int, fields: list[str], trimmed: bool) -> None:
        place, width = f"{self.unit} {line}", len(self.header)
        if len(fields) == 1 and width > 2:  # a footer would pass for a row of gaps
            raise ComplabelError(
                f"{place} has only {fields[0][:40]!r} where the header has {width} columns; "
                "delete or complete it"
            )
        if not trimmed:
            raise ComplabelError(
                f"{self.where(line, len(fields))}: the row ends after {len(fields)} of {width} fields, so "
                f"some may have moved to the left; add the missing {self.separator!r} where the gap is"
            )

    def _fitted(self, line: int, fields: list[str], nameless: list[int]) -> list[str]:
        width = len(self.header)
        fields += [""] * (width - len(fields))
        for index in (*nameless, *range(width, len(fields))):
            if fields[index]:
                cure = f"; if a value contains {self.separator!r}, put it in quotation marks"
                raise ComplabelError(
                    f"{self.unit} {line}, column {index + 1}: {fields[index][:40]!r} has no column name "
                    f"above it{cure if self.separator else ''}"
                )
        return fields[:width]


def text_sources(text: TextFile) -> list[RowSource]:
    return [RowSource(partial(_split, text, separator), separator, text.lines) for separator in _SEPARATORS]


def find_table(sources: Sequence[RowSource], column: str, alone: bool = False) -> TabularFile:
    """The likeliest header among the top rows. The name `column` finds both it and the separator.

    With `alone`, that may be the only column.
    """
    tables = [
        TabularFile(source, line, fields)
        for source in sources
        for line, fields in _top(source.rows, source.separator)
        if (alone or sum(map(bool, fields)) > 1) and not _wrongly_split(source, fields)
    ]
    named = [table for table in tables if fold(column) in map(fold, table.header)]
    if not tables:
        raise ComplabelError(f"expected a header with {column!r} and at least one more column, found none")
    if not named:
        raise _no_column(column, max(tables, key=_likelihood).header)
    table = max(named, key=_likelihood)
    if _is_data(table, column):
        raise ComplabelError(
            f"it seems to have no header: line {table.header_line} ({listing(table.header)}) looks like the "
            "rows under it; add a first row that names the columns"
        )
    return table


def tidy(name: str) -> str:
    """A name apart from repeated spaces, the coding of accents and a guard against formulas."""
    return " ".join(unicodedata.normalize("NFC", unguarded(name)).split())


def fold(name: str) -> str:
    """The same, and apart from letter case."""
    return tidy(name).casefold()


def listing(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= 12 else [*names[:6], "...", *names[-6:]])


def _no_column(column: str, header: list[str]) -> ComplabelError:
    return ComplabelError(f"no column is named {column!r}; the header seems to be: {listing(header)}")


def _wrongly_split(source: RowSource, fields: list[str]) -> bool:
    return source.separator == " " and not set("".join(fields)).isdisjoint(_SEPARATORS.strip(" "))


def _likelihood(table: TabularFile) -> tuple[bool, int]:
    # Spaces come last, because they also split a title into words.
    return table.separator != " " and len(table.header) > 1, len(table.header)


def _is_data(table: TabularFile, column: str) -> bool:
    """Whether the header is mostly numbers, and the column's name is also one of its values."""
    numerals = list(filter(_NUMERAL.fullmatch, table.header))
    positions = {str(index) for index in range(2 * len(table.header))}
    are_positions = column in numerals and len(positions.intersection(numerals)) == len(numerals)
    if are_positions or 2 * len(numerals) < len(table.header):
        return False
    at = list(map(fold, table.header)).index(fold(column))
    return any(fields[at : at + 1] == [table.header[at]] for _, fields in _top(table.rows, table.separator))


def _top(rows: Callable[[], Iterator[Row]], separator: str) -> list[Row]:
    top: list[Row] = []
    # In text, a fault here comes from a wrong separator, or else reading all rows will report it.
    with suppress(*[ComplabelError] if separator else []):
        top.extend(islice((row for row in rows() if any(row[1])), _TOP_ROWS))
    return top


def _split(text: TextFile, separator: str) -> Iterator[Row]:
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        yield from text.lines()
        ended = True

    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FIELD_LENGTH))
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and not ended and _swallows_rows(row, separator):
                raise csv.Error(f"a field takes in the rows down to line {reader.line_num}")
            if row:
                yield line, list(map(str.strip, row))
            if ended:  # only inside quotes does the reader look beyond a row's last line
                raise csv.Error("a field runs to the end of the file")
            line = reader.line_num + 1
    except csv.Error as error:
        raise ComplabelError(f"line {line}: {error}; is a quotation mark left open?") from error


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
