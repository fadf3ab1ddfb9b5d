"""Opening a table in any supported format, and going through it in blocks of rows."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, islice
from pathlib import Path

from complabel.data.tabular import limits, typed_files
from complabel.data.tabular.delimited import Row, RowSource, TabularFile, find_table, text_sources
from complabel.data.tabular.plain_blocks import plain_blocks
from complabel.data.tabular.text import TextFile
from complabel.errors import ComplabelError

FIRST_BLOCK_FIELDS = 500_000  # they decide what each column holds
BLOCK_FIELDS = 30_000  # few enough to stay in the processor's cache
_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Block:
    rows: Sequence[int]  # their numbers in the file
    columns: list[Sequence[str]]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before any message about its content."""
    try:
        yield
    except ComplabelError as error:
        raise ComplabelError(f"{path}: {error}") from error


def open_table(path: Path, column: str, alone: bool = False) -> TabularFile:
    """The table whose header names `column`. The file's content tells its format."""
    signature = _signature(path)
    if signature == _PARQUET:
        table = typed_files.parquet_table(path)
    elif signature == _ZIP:
        table = _only_sheet(typed_files.sheets(path), column, alone)
    else:
        table = _text_table(TextFile(path), column, alone)
    table.index(column)
    return replace(table, unit="row")


def sources(path: Path) -> list[RowSource]:
    """The ways to see a small file that need not have a header."""
    if _signature(path) == _ZIP:
        return list(typed_files.sheets(path).values())
    return text_sources(TextFile(path))


def blocks(
    table: TabularFile, progress: Callable[[int], None] | None = None, keep_empty: bool = False
) -> Iterator[Block]:
    count = 0
    for block in _blocks(table, table.full_rows(keep_empty)):
        count += len(block.rows)
        limits.check_fields(count, len(table.header))
        yield block
        if progress:
            progress(count)
    if not count:
        raise ComplabelError("there are no rows under the header")


def _blocks(table: TabularFile, rows: Iterator[Row]) -> Iterator[Block]:
    """After the first block, Arrow takes over. If it meets anything unusual, `rows` catches up from there."""
    width = len(table.header)
    first = list(islice(rows, max(100, FIRST_BLOCK_FIELDS // width)))
    if first:
        yield _block_of(first)
    if table.separator.strip(" ") and all(table.header[1:]) and (row := next(rows, None)):
        for numbers, columns in plain_blocks(table, row[0]):
            if columns is None:
                break
            yield Block(numbers, columns)
        else:
            return
        rows = dropwhile(lambda each: each[0] < numbers.start, chain([row], rows))
    while chunk := list(islice(rows, max(100, BLOCK_FIELDS // width))):
        yield _block_of(chunk)


def _block_of(rows: list[Row]) -> Block:
    numbers, fields = zip(*rows, strict=True)
    return Block(numbers, list(zip(*fields, strict=True)))


def _text_table(text: TextFile, column: str, alone: bool) -> TabularFile:
    lines = (line[:100].strip() for line in text.lines())
    start = "".join(islice((line for line in lines if line and line[0] != "%"), 2))  # % is ARFF's comment
    if start.lower().startswith("@relation"):
        return typed_files.arff_table(text)
    if re.match(r'(\[\s*)?\{\s*("|$)', start):
        return typed_files.json_table(text, is_list=start[0] == "[")
    table = find_table(text_sources(text), column, alone)
    # Counting lines refuses a huge file in seconds, where parsing up to the limit would take minutes.
    limits.check_fields(min(text.line_breaks - 1, text.size // len(table.header)), len(table.header))
    return table


def _signature(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():  # a pipe could not be read twice
            raise ComplabelError("it is a folder or a pipe, not a file")
        with path.open("rb") as file:
            signature = file.read(4)
    except OSError as error:
        raise ComplabelError(f"cannot read it: {error.strerror}") from error
    if signature == _OLD_EXCEL:
        raise ComplabelError("it is an old or password-protected Excel file; save it as plain xlsx or CSV")
    return signature


def _only_sheet(sheets: dict[str, RowSource], column: str, alone: bool) -> TabularFile:
    found = {}
    for name, source in sheets.items():
        try:
            found[name] = find_table([source], column, alone)
        except ComplabelError as error:
            if error.__cause__:  # damage, and not just a sheet about something else
                raise
    if len(found) > 1:
        first, second, *_ = found
        raise ComplabelError(
            f"the sheets {first!r} and {second!r} both have a column {column!r}; save one in its own file"
        )
    return next(iter(found.values()), None) or find_table(list(sheets.values()), column, alone)
