"""Text files: their bytes as UTF-8, and their lines as rows of fields.

The csv module splits the rows. pandas.read_csv tells neither a row's line nor whether it was short.
"""

import csv
import gzip
import io
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from charset_normalizer import from_bytes

from complabel import limits
from complabel.errors import ComplabelError
from complabel.tables.header import NUMERAL, SEPARATORS, Row, Views

# In order of preference, since the detector's own choice takes some UTF-8 for Windows-1252.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_GZIP = b"\x1f\x8b"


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

    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_BYTES))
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


def text_views(content: bytes, count: int) -> Views:
    """The first `count` rows that are not empty, as each separator splits them."""
    views: dict[str, list[Row]] = {separator: [] for separator in SEPARATORS}
    for separator, top in views.items():
        rows = ((line, list(map(str.strip, fields))) for line, fields in split_rows(content, separator))
        with suppress(ComplabelError):  # the separator is wrong, or else reading all rows will report it
            top.extend(islice((row for row in rows if any(row[1])), count))
    return views


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Whether the lines of a row each look like a whole row, as those between two stray quotes do."""
    numeric = [index for index, text in enumerate(row) if NUMERAL.fullmatch(text.strip())]
    lines = [line.split(separator) for line in separator.join(row).splitlines()]
    whole = [fields for fields in lines if len(fields) == len(row) > 1]
    if not numeric and separator in ", ":  # prose has such lines by chance
        return len(whole) > max(3, 0.9 * len(lines))
    alike = sum(all(NUMERAL.fullmatch(fields[index].strip() or "0") for index in numeric) for fields in whole)
    return alike > max(1, len(lines) / 2)
