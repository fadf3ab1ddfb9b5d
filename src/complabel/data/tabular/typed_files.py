"""Parquet files and Excel workbooks as rows of text, so that they are understood exactly as CSV is."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from complabel.data.tabular import limits
from complabel.data.tabular.delimited import Row, RowSource, TabularFile
from complabel.errors import ComplabelError

_BATCH_CELLS = 200_000


def parquet_table(path: Path) -> TabularFile:
    from pyarrow import parquet

    with _failing_as("Parquet file"), parquet.ParquetFile(path) as file:
        # pandas stores a nameless index under such a name.
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        limits.check_cells(file.metadata.num_rows, len(names))
    return TabularFile(RowSource(partial(_parquet_rows, path, names)), 0, [name.strip() for name in names])


def sheets(path: Path) -> dict[str, RowSource]:
    with _workbook(path) as book:
        names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {name: RowSource(partial(_sheet_rows, path, name)) for name in names}


def _parquet_rows(path: Path, names: list[str]) -> Iterator[Row]:
    from pyarrow import parquet

    number = 0
    with _failing_as("Parquet file"), parquet.ParquetFile(path) as file:
        for batch in file.iter_batches(max(1, _BATCH_CELLS // len(names)), columns=names):
            for cells in zip(*map(_parquet_texts, batch.columns), strict=True):
                number += 1
                yield number, list(cells)


def _parquet_texts(column: Any) -> list[str]:
    import pyarrow

    if pyarrow.types.is_float32(column.type):  # as a double, 0.1 would be spelt 0.10000000149
        return ["" if text in (None, "nan") else text for text in column.cast("string").to_pylist()]
    return list(map(_text, column.to_pylist()))


def _sheet_rows(path: Path, name: str) -> Iterator[Row]:
    with _workbook(path) as book:
        sheet = book[name]
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells = list(map(_text, values))
            if any(cells):
                yield number, cells


def _text(value: object) -> str:
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list):
        return ";".join(map(_text, value))
    return (value.decode() if isinstance(value, bytes) else str(value)).strip()


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook

    # Its warnings are about styles and extensions that a saved copy would lose, and nothing is saved.
    warnings.filterwarnings("ignore", module="openpyxl")
    with _failing_as("xlsx workbook"), path.open("rb") as file:
        yield load_workbook(file, read_only=True, data_only=True)


@contextmanager
def _failing_as(kind: str) -> Iterator[None]:
    try:
        yield
    except (ComplabelError, MemoryError):
        raise
    except Exception as error:  # for a damaged file, both libraries raise errors of many unrelated types
        reason = " ".join(str(error).split())
        raise ComplabelError(f"it is not a readable {kind} ({reason}); save it again, or as CSV") from error
