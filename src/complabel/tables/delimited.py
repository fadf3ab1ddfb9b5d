"""Text files: their bytes as UTF-8, their lines as rows of fields, and the header among those rows.

pandas.read_csv is no help here: it tells neither a row's line nor whether the row was short.
"""

import csv
import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from complabel import limits
from complabel.errors import ComplabelError
from complabel.tables.table import fold, listing, no_column

# In order of preference, since the detector's own choice takes some UTF-8 for Windows-1252.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_GZIP = b"\x1f\x8b"
_BLOCK_BYTES = 3_000_000  # fits the processor's cache
TOP_ROWS = 50  # of which one is the header
_SEPARATORS = ",;\t| "
_NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")

Row = tuple[int, list[str]]  # the line number and the fields
Views = Mapping[str, list[Row]]  # the top rows of each sheet, or of a text as each separator splits it


class Header(NamedTuple):
    view: str
    line: int
    names: list[str]


def read_utf8(path: Path) -> bytes:
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
            file.seek(limits.MAX_TEXT_BYTES)  # unpacks without keeping anything
            if file.read(1):
                raise ComplabelError(f"it has more text than the limit of {limits.MAX_TEXT_BYTES:,} bytes")
            file.seek(0)
            content = file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ComplabelError(f"it is damaged or cut short ({error})") from error
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or "\0" in str(match):
        raise ComplabelError(
            "its encoding is not UTF-8, UTF-16 or Windows-1252, or it is not a text file; "
            "save it as CSV in UTF-8"
        )
    return content.removeprefix(BOM_UTF8) if match.encoding == "utf_8" else str(match).encode()


def lines_of(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def split_rows(content: bytes, separator: str) -> Iterator[Row]:
    """The rows of a text, without its blank lines. Stray quotation marks are refused."""
    line, ended = 1, False

    def end() -> Iterator[str]:
        nonlocal ended
        ended = True
        yield from ()

    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FIELD_BYTES))
    reader = csv.reader(chain(lines_of(content), end()), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if ended:  # only inside quotes does the reader look beyond a row's last line
                raise csv.Error("a field runs to the end of the file")
            if reader.line_num > line and _swallows_rows(row, separator):
                raise csv.Error(f"a field takes in the rows down to line {reader.line_num}")
            if row:
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ComplabelError(f"line {line}: {error}; is a quotation mark left open?") from error


def tidy_columns(content: bytes, header: Header) -> tuple[list[pa.ChunkedArray], np.ndarray] | None:
    """The columns and the rows' numbers, if each line is one whole row. Arrow is far quicker at that."""
    if header.view == " " or b' "' in content:  # Arrow does not skip the spaces before a field
        return None
    names = list(map(str, range(len(header.names))))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=_BLOCK_BYTES, skip_rows=header.line - 1, column_names=names
            ),
            arrow_csv.ParseOptions(delimiter=header.view, newlines_in_values=True),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, "string")),
        )[1:]
        last_line = content[-2 * _BLOCK_BYTES :].rstrip(b"\r\n").splitlines()[-1]
        next(split_rows(last_line, header.view))  # Arrow lets a quotation mark stay open at the end
    except (pa.ArrowInvalid, ComplabelError):
        return None
    lines = islice(enumerate(lines_of(content), 1), header.line, None)
    numbers = np.array([number for number, line in lines if line[0] not in "\r\n"], int)
    return (table.columns, numbers) if len(numbers) == len(table) else None


def text_views(content: bytes, count: int) -> Views:
    """The first `count` rows that are not empty, as each separator splits them."""
    views: dict[str, list[Row]] = {separator: [] for separator in _SEPARATORS}
    for separator, top in views.items():
        rows = ((line, list(map(str.strip, fields))) for line, fields in split_rows(content, separator))
        with suppress(ComplabelError):  # the separator is wrong, or else reading all rows will report it
            top.extend(islice((row for row in rows if any(row[1])), count))
    return views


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
    return separator == " " and not set("".join(fields)).isdisjoint(_SEPARATORS.strip(" "))


def _likelihood(header: Header) -> tuple[bool, int]:
    # Spaces come last, because they also split a title into words.
    return header.view != " " and len(header.names) > 1, len(header.names)


def _is_data(names: list[str], column: str, below: list[list[str]]) -> bool:
    """Whether the header is mostly numbers, and the column's name is also one of its values."""
    numerals = list(filter(_NUMERAL.fullmatch, names))
    positions = {str(index) for index in range(2 * len(names))}
    are_positions = column in numerals and len(positions.intersection(numerals)) == len(numerals)
    if are_positions or 2 * len(numerals) < len(names):
        return False
    at = list(map(fold, names)).index(fold(column))
    return any(fields[at : at + 1] == [names[at]] and fields != names for fields in below)
