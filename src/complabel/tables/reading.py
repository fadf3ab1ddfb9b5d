"""Opening a table in any supported format. A file's content tells its format, whatever its name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from complabel.errors import ComplabelError
from complabel.tables import paths, typed_files
from complabel.tables.delimited import delimited_table
from complabel.tables.header import RowSource, find_header, text_sources
from complabel.tables.table import TabularFile
from complabel.tables.text import lines_of, read_utf8

if TYPE_CHECKING:
    from pandas import DataFrame

_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


TableSource: TypeAlias = "str | PathLike[str] | DataFrame"


@contextmanager
def naming(source: TableSource) -> Iterator[None]:
    """Put the file's name before any message about its content."""
    name = f"{source}: " if isinstance(source, str | PathLike) else ""
    try:
        yield
    except ComplabelError as error:
        raise ComplabelError(f"{name}{error}") from error
    except OSError as error:
        raise ComplabelError(f"{name}cannot read it: {error.strerror}") from error


def open_table(source: TableSource, column: str, alone: bool = False) -> TabularFile:
    """Read the table that has `column`, which may be a path. With `alone`, that may be its only column."""
    try:
        return _open(source, column, alone)
    except ComplabelError:
        if paths.root(column) == column:
            raise
    table = _open(source, paths.root(column), alone)
    paths.add_column(table, column)
    return table


def _open(source: TableSource, column: str, alone: bool) -> TabularFile:
    if not isinstance(source, str | PathLike):
        table = typed_files.frame_table(source)
    elif (signature := _signature(path := Path(source))) == _PARQUET:
        table = typed_files.parquet_table(path)
    elif signature == _ZIP:
        table = typed_files.sheet_table(path, column, alone)
    else:
        table = _text_table(read_utf8(path), column, alone)
    table.index(column)
    if not len(table):
        raise ComplabelError("there are no rows under the header")
    return table


def sources(path: Path) -> list[RowSource]:
    """The ways to see a small file that need not have a header."""
    if _signature(path) == _ZIP:
        return list(typed_files.sheets(path).values())
    return text_sources(read_utf8(path))


def _text_table(content: bytes, column: str, alone: bool) -> TabularFile:
    lines = (line[:100].strip() for line in lines_of(content))
    start = "".join(islice((line for line in lines if line and line[0] != "%"), 2))  # % is ARFF's comment
    if start.lower().startswith("@relation"):
        return typed_files.arff_table(content)
    if re.match(r'(\[\s*)?\{\s*("|$)', start):
        return typed_files.json_table(content, start[0] == "[")
    return delimited_table(content, find_header(text_sources(content), column, alone))


def _signature(path: Path) -> bytes:
    if path.exists() and not path.is_file():  # a pipe could not be read twice
        raise ComplabelError("it is a folder or a pipe, not a file")
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == _OLD_EXCEL:
        raise ComplabelError("it is an old or password-protected Excel file; save it as plain xlsx or CSV")
    return signature
