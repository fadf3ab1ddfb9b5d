"""Opening a table in any supported format, and going through it in blocks of rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from complabel.data.tabular import limits, typed_files
from complabel.data.tabular.delimited import RowSource, TabularFile, find_table, text_sources
from complabel.errors import ComplabelError

BLOCK_CELLS = 500_000  # only so many are ever held as Python strings
_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Block:
    rows: tuple[int, ...]  # their numbers in the file
    columns: list[tuple[str, ...]]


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
        table.index(column)
    elif signature == _ZIP:
        table = _only_sheet(typed_files.sheets(path), column, alone)
    else:
        table = find_table(text_sources(path), column, alone)
        _check_size(path, len(table.header))
    return replace(table, unit="row")


def sources(path: Path) -> list[RowSource]:
    """The ways to see a small file that need not have a header."""
    return list(typed_files.sheets(path).values()) if _signature(path) == _ZIP else text_sources(path)


def blocks(table: TabularFile, progress: Callable[[int], None] | None = None) -> Iterator[Block]:
    rows, width, count = table.full_rows(), len(table.header), 0
    while chunk := list(islice(rows, max(100, BLOCK_CELLS // width))):
        count += len(chunk)
        limits.check_cells(count, width)
        numbers, cells = zip(*chunk, strict=True)
        yield Block(numbers, list(zip(*cells, strict=True)))
        if progress:
            progress(count)
    if not count:
        raise ComplabelError("there are no rows under the header")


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


def _check_size(path: Path, width: int) -> None:
    """Counting lines refuses a huge file in a second, where parsing up to the limit would take minutes."""
    if path.stat().st_size <= limits.MAX_CELLS:  # a cell takes at least a byte
        return
    lines = 0
    with path.open("rb") as file:
        for chunk in iter(partial(file.read, 1 << 22), b""):
            lines += chunk.count(b"\n")
            limits.check_cells(lines - 1, width, "columns (so far)")
