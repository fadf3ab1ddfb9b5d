"""From a delimited text file to a table of text cells."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from complabel.errors import ComplabelError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # cp1252 covers the letters of Latin-1
_SEPARATORS = ",;\t| "
_TOP_ROWS = 50  # searched for the header

Row = tuple[int, list[str]]  # the line number, and the cells without the spaces around them


@dataclass(frozen=True)
class Table:
    content: bytes  # UTF-8
    separator: str
    header_line: int
    header: list[str]

    def rows(self) -> Iterator[Row]:
        """The rows under the header that are neither empty nor the header again."""
        for line, cells in _split(self.content, self.separator):
            if line > self.header_line and cells != self.header:
                yield line, cells


def read_table(path: Path, column: str) -> Table:
    """Read the table whose header names `column`. That name finds both the header and the separator."""
    try:
        decoded = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0).best()
    except OSError as error:
        raise ComplabelError(f"cannot read it: {error.strerror}") from error
    if decoded is None or "\0" in str(decoded):
        raise ComplabelError("it is not a text file; save it as CSV in UTF-8")
    content = str(decoded).encode()
    tables = [
        Table(content, separator, line, cells)
        for separator in _SEPARATORS
        for line, cells in _top(content, separator)
        if sum(map(bool, cells)) > 1
    ]
    named = [table for table in tables if fold(column) in map(fold, table.header)]
    if named:
        return max(named, key=_likelihood)
    if not tables:
        raise ComplabelError(f"expected a header with {column!r} and at least one more column, found none")
    header = max(tables, key=_likelihood).header
    listed = ", ".join(header if len(header) <= 12 else [*header[:6], "...", *header[-6:]])
    raise ComplabelError(f"no column is named {column!r}; the header seems to be: {listed}")


def fold(name: str) -> str:
    """A column's name, apart from letter case and spacing."""
    return " ".join(name.casefold().split())


def _likelihood(table: Table) -> tuple[bool, int]:
    # Spaces come last, because they also split a title into words.
    return table.separator != " ", len(table.header)


def _top(content: bytes, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(ComplabelError):  # a wrong separator, or a fault that rows() will report
        rows.extend(islice(_split(content, separator), _TOP_ROWS))
    return rows


def _split(content: bytes, separator: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ComplabelError(f"line {line}: {error}; is a quotation mark left open?") from error
