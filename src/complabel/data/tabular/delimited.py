"""From a delimited text file to a table of text cells, read a row at a time."""

import csv
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from complabel.errors import ComplabelError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # cp1252 covers the letters of Latin-1
_SEPARATORS = ",;\t| "
_TOP_ROWS = 50  # searched for the header
_SAMPLE_BYTES = 1 << 20

Row = tuple[int, list[str]]  # the line number, and the cells without the spaces around them


@dataclass(frozen=True)
class RowSource:
    """One way to see a file as rows: split at one separator, or one sheet of a workbook."""

    rows: Callable[[], Iterator[Row]]
    separator: str = ""  # none in a format that stores its numbers as numbers


@dataclass(frozen=True)
class TabularFile:
    source: RowSource
    header_line: int
    header: list[str]
    unit: str = "line"  # what messages call a row

    @property
    def separator(self) -> str:
        return self.source.separator

    def rows(self) -> Iterator[Row]:
        """The rows under the header that are neither empty nor the header again."""
        for line, cells in self.source.rows():
            if line > self.header_line and cells != self.header:
                yield line, cells

    def full_rows(self) -> Iterator[Row]:
        """The same rows, each as wide as the header."""
        width = len(self.header)
        # pandas and R write row names into a first column with no name. Other nameless columns must be empty.
        nameless = [index for index, name in enumerate(self.header) if not name and index > 0]
        for line, cells in self.rows():
            if len(cells) == 1 and width > 2 and self.separator:  # a footer would pass for a row of gaps
                raise ComplabelError(
                    f"{self.unit} {line} has only {cells[0][:40]!r} where the header has {width} columns; "
                    "delete or complete it"
                )
            cells += [""] * (width - len(cells))
            for index in (*nameless, *range(width, len(cells))):
                if cells[index]:
                    cure = f"; if a value contains {self.separator!r}, put it in quotation marks"
                    raise ComplabelError(
                        f"{self.unit} {line}, column {index + 1}: {cells[index][:40]!r} has no column name "
                        f"above it{cure if self.separator else ''}"
                    )
            del cells[width:]
            yield line, cells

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


def read_table(path: Path, column: str) -> TabularFile:
    """Read the table whose header names `column`. That name finds both the header and the separator."""
    return find_table(text_sources(path), column)


def text_sources(path: Path) -> list[RowSource]:
    encoding = _encoding(path)
    return [RowSource(partial(_split, path, encoding, separator), separator) for separator in _SEPARATORS]


def find_table(sources: Sequence[RowSource], column: str, alone: bool = False) -> TabularFile:
    """The likeliest header among the top rows. With `alone`, `column` may be the only column."""
    tables = [
        TabularFile(source, line, cells)
        for source in sources
        for line, cells in _top(source)
        if (alone or sum(map(bool, cells)) > 1) and not _wrongly_split(source, cells)
    ]
    named = [table for table in tables if fold(column) in map(fold, table.header)]
    if named:
        return max(named, key=_likelihood)
    if not tables:
        raise ComplabelError(f"expected a header with {column!r} and at least one more column, found none")
    raise _no_column(column, max(tables, key=_likelihood).header)


def fold(name: str) -> str:
    """A name apart from letter case, spacing, the coding of accents and a guard against formulas."""
    return " ".join(unicodedata.normalize("NFC", unguarded(name)).casefold().split())


def unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running the cell as a formula."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def listing(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= 12 else [*names[:6], "...", *names[-6:]])


def _no_column(column: str, header: list[str]) -> ComplabelError:
    return ComplabelError(f"no column is named {column!r}; the header seems to be: {listing(header)}")


def _wrongly_split(source: RowSource, cells: list[str]) -> bool:
    return source.separator == " " and any(mark in cell for cell in cells for mark in _SEPARATORS.strip(" "))


def _likelihood(table: TabularFile) -> tuple[bool, int]:
    # Spaces come last, because they also split a title into words.
    return table.separator != " " and len(table.header) > 1, len(table.header)


def _encoding(path: Path) -> str:
    """Judged by the first part of the file that is not plain ASCII, so that no file is held whole."""
    try:
        with path.open("rb") as file:
            while (sample := file.read(_SAMPLE_BYTES)) and b"\0" not in sample:
                sample += file.readline(_SAMPLE_BYTES)  # so as not to end inside a character
                if not sample.isascii():
                    break
    except OSError as error:
        raise ComplabelError(f"cannot read it: {error.strerror}") from error
    # Any UTF-8 is valid Windows-1252 too, and a guess by language can prefer that; the reverse is rare.
    decoded = (
        from_bytes(sample, cp_isolation=["utf_8"], threshold=1.0).best() if b"\0" not in sample else None
    )
    if decoded is None:
        decoded = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if decoded is None or "\0" in str(decoded):
        raise ComplabelError("it is not a text file; save it as CSV in UTF-8")
    return "utf-8-sig" if decoded.encoding == "utf_8" else decoded.encoding


def _top(source: RowSource) -> list[Row]:
    if not source.separator:
        return list(islice(source.rows(), _TOP_ROWS))
    rows: list[Row] = []
    with suppress(ComplabelError):  # a wrong separator, or a fault that rows() will report
        rows.extend(islice(source.rows(), _TOP_ROWS))
    return rows


def _split(path: Path, encoding: str, separator: str) -> Iterator[Row]:
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        with path.open(encoding=encoding, newline="") as file:
            yield from file
        ended = True

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield line, cells
            if ended:  # only inside quotes does the reader look beyond a row's last line
                raise csv.Error("a cell runs to the end of the file")
            line = reader.line_num + 1
    except csv.Error as error:
        raise ComplabelError(f"line {line}: {error}; is a quotation mark left open?") from error
    except UnicodeError as error:
        raise ComplabelError(f"the text encoding changes after line {line}; save it as UTF-8") from error
    except OSError as error:
        raise ComplabelError(f"cannot read it: {error.strerror}") from error
