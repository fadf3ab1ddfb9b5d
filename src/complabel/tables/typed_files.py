"""Reading Parquet, Excel, JSON, ARFF and data frames. Values that are stored as numbers stay numbers."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from complabel import limits
from complabel.errors import ComplabelError
from complabel.tables.header import TOP_ROWS, HeaderRow, Row, RowSource, find_header
from complabel.tables.progress import counted
from complabel.tables.table import (
    BATCH_ROWS,
    TabularFile,
    as_text,
    holds_lists,
    is_number,
    is_text,
    spelt,
)
from complabel.tables.text import lines_of

_ARFF_TYPE = re.compile(
    r"""^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(numeric|real|integer|date)\b.*""", re.IGNORECASE
)

Values = tuple[int, Sequence[Any]]  # a row's number and its values


def frame_table(frame: Any) -> TabularFile:
    """A pandas frame without its index. Its rows are numbered from 0."""
    from pandas import DataFrame

    if not isinstance(frame, DataFrame):
        raise ComplabelError(
            f"expected a pandas data frame or the path of a file, not {type(frame).__name__}"
        )
    limits.check_fields(*frame.shape)
    columns = [
        pa.array(each.to_numpy())
        if isinstance(each.dtype, np.dtype) and each.dtype.kind in "iuf"
        else _typed(each.astype(object).where(each.notna(), None).tolist())
        for _, each in frame.items()
    ]
    header = [str(name).strip() for name in frame.columns]
    table = TabularFile(header, [_joined([each]) for each in columns], np.arange(len(frame)))
    return _with_categories(table, [kind == "category" for kind in map(str, frame.dtypes)])


def parquet_table(path: Path) -> TabularFile:
    """A Parquet file, with the index of a pandas frame first. If that has no name, neither has its column."""
    from pyarrow import parquet

    with _failing_as("Parquet file"), parquet.ParquetFile(path) as file:
        limits.check_fields(file.metadata.num_rows, len(file.schema_arrow))
        stored = file.read(use_threads=False)
        named = list(zip(stored.column_names, map(_plain, stored.columns), strict=True))
        of_pandas = stored.schema.pandas_metadata or {}
    levels = of_pandas.get("index_columns", [])
    declared = {each.name for each in stored.schema if pa.types.is_dictionary(each.type)}
    declared |= {
        each["name"] for each in of_pandas.get("columns", []) if each["pandas_type"] == "categorical"
    }
    # Of an index that counts in even steps, pandas stores only a description.
    index = [
        (str(each["name"] or ""), pa.chunked_array([each["start"] + each["step"] * np.arange(len(stored))]))
        for each in levels
        if isinstance(each, dict) and (each["name"], each["start"], each["step"]) != (None, 0, 1)
    ]
    others: list[tuple[str, pa.ChunkedArray]] = []
    for name, column in named:
        (index if name in levels or name.startswith("__index_level_") else others).append((name, column))
    header, columns = [name.strip() for name, _ in index + others], [column for _, column in index + others]
    if header[:1] and header[0].startswith("__index_level_"):
        header[0] = ""
    table = TabularFile(header, columns, np.arange(len(stored)) + 1, ids=tuple(range(len(index))))
    return _with_categories(table, [name in declared for name, _ in index + others])


def sheets(path: Path) -> dict[str, RowSource]:
    """The visible sheets of a workbook, as text."""

    def rows(name: str) -> Iterator[Row]:
        return ((number, list(map(spelt, values))) for number, values in _sheet_rows(path, name))

    with _workbook(path) as book:
        names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {name: RowSource(partial(rows, name)) for name in names}


def sheet_table(path: Path, column: str, alone: bool) -> TabularFile:
    """The one sheet whose header names `column`."""
    sources, found = sheets(path), dict[str, HeaderRow]()
    for name, source in sources.items():
        top = RowSource(source.top(2 * TOP_ROWS).__iter__)  # outside `suppress`, so that damage is reported
        with suppress(ComplabelError):  # a sheet about something else
            found[name] = find_header([top], column, alone)
    if not found:
        find_header(list(sources.values()), column, alone)  # says what is missing
    (name, header), *others = found.items()
    if others:
        raise ComplabelError(
            f"the sheets {name!r} and {others[0][0]!r} both have a column {column!r}; "
            "save one in its own file"
        )
    return _table(header.names, (row for row in _sheet_rows(path, name) if row[0] > header.line))


def json_table(content: bytes, is_list: bool) -> TabularFile:
    """An object on each line, or one list of objects. A nested key is named as in `meta.source`."""
    keys: dict[str, None] = {}

    def rows() -> Iterator[Values]:
        lines = enumerate(lines_of(content), 1)
        records = (
            enumerate(_parsed(content.decode(), 1), 1)
            if is_list
            else ((number, _parsed(line, number)) for number, line in lines if line.strip())
        )
        for number, record in records:
            if not isinstance(record, dict):
                raise ComplabelError(f"row {number}: expected a JSON object, found {json.dumps(record)[:40]}")
            flat = dict(_flattened(record, ""))
            keys.update(dict.fromkeys(flat))
            yield number, list(map(flat.get, keys))

    return _table(keys, rows())


def arff_table(content: bytes) -> TabularFile:
    import arff

    number, numeric = 0, []

    def lines() -> Iterator[str]:
        nonlocal number
        for number, line in enumerate(lines_of(content), 1):  # noqa: B007
            found = _ARFF_TYPE.match(line)
            if line.lstrip()[:10].lower() == "@attribute":
                numeric.append(bool(found and found[2].lower() != "date"))
            # As text, a date can be read at all, and a number keeps its spelling.
            yield f"{found[1]}string" if found else line

    with _failing_as("ARFF file"):
        loaded = arff.load(lines(), return_type=arff.DENSE_GEN)
    try:
        table = _table([name for name, _ in loaded["attributes"]], ((number, row) for row in loaded["data"]))
    except ComplabelError:
        raise
    except (arff.ArffException, ValueError) as error:
        reason = (getattr(error, "message", "") or str(error)).replace("%d", str(number))[:200]
        raise ComplabelError(f"row {number} of the ARFF file is damaged: {reason}") from error
    table.numeric = tuple(np.flatnonzero(numeric).tolist())
    table.categorical = tuple(
        at for at, (_, kind) in enumerate(loaded["attributes"]) if isinstance(kind, list)
    )
    return table


def _with_categories(table: TabularFile, declared: Sequence[bool]) -> TabularFile:
    """Mark the columns that are `declared` as categories, and text that is all digits, as postal codes are.

    Digits that seldom repeat, or stand among marks such as "?", are likelier numbers that were read as text.
    """

    def holds_codes(column: pa.ChunkedArray) -> bool:
        if not is_text(column) or not compute.all(compute.match_substring_regex(column, r"^\d*$")).as_py():
            return False
        return 2 * compute.count_distinct(column).as_py() <= len(column)

    table.categorical = tuple(
        at for at, each in enumerate(table.columns) if declared[at] or holds_codes(each)
    )
    return table


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A stored column as it is if it holds numbers or lists of them, and otherwise as text."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    return column if is_number(column.type) or holds_lists(column.type) else as_text(column)


def _table(names: Iterable[str], rows: Iterator[Values]) -> TabularFile:
    """Collect rows of values into columns. `names` may grow meanwhile."""
    numbers: list[int] = []
    batches: list[tuple[int, list[pa.Array]]] = []
    rows = counted("Reading", "rows", rows)
    while batch := list(islice(rows, BATCH_ROWS)):
        numbers += [number for number, _ in batch]
        limits.check_fields(len(numbers), max(len(values) for _, values in batch))
        batches.append((len(batch), list(map(_typed, zip_longest(*(values for _, values in batch))))))
    header = [name.strip() for name in names]
    header += [""] * (max((len(parts) for _, parts in batches), default=0) - len(header))
    columns = [
        _joined([parts[index] if index < len(parts) else pa.nulls(size) for size, parts in batches])
        for index in range(len(header))
    ]
    return TabularFile(header, columns, np.array(numbers, int))


def _typed(values: Sequence[Any]) -> pa.Array:
    """Numbers, or lists of them, if all values are; and otherwise text."""
    if set(map(type, values)) <= {int, float, list, np.ndarray, type(None)}:
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            kind = (typed := pa.array(values)).type
            if pa.types.is_null(kind) or is_number(kind) or holds_lists(kind):
                return typed
    return pa.array(map(spelt, values), pa.string(), size=len(values))


def _joined(parts: list[pa.Array]) -> pa.ChunkedArray:
    """One column from its batches, as text if they have no type in common."""
    with suppress(pa.ArrowException):
        return pa.concat_tables([pa.table([each], ["x"]) for each in parts], promote_options="permissive")[0]
    return pa.chunked_array(
        [as_text(pa.chunked_array([each])).combine_chunks() for each in parts], pa.string()
    )


def _sheet_rows(path: Path, name: str) -> Iterator[Values]:
    with _workbook(path) as book:
        sheet, last = book[name], 0
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if any(map(spelt, values)):
                # Empty rows count only above a filled one, as a sheet may end in thousands.
                yield from ((empty, []) for empty in range(last + 1, number))
                yield (last := number), values


def _parsed(text: str, line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        place = f"line {line + error.lineno - 1}, character {error.colno}"
        raise ComplabelError(f"{place}: it is not valid JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise ComplabelError(f"line {line}: the JSON is nested too deeply, or a number is huge") from error


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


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
    except Exception as error:  # for a damaged file, the libraries raise errors of many unrelated types
        reason = " ".join(str(error).split())
        raise ComplabelError(f"it is not a readable {kind} ({reason}); save it again, or as CSV") from error
