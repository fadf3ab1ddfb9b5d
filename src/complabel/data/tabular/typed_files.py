"""Parquet, Excel, JSON and ARFF files as rows of text, so that they are understood exactly as CSV is."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from complabel.data.tabular import limits
from complabel.data.tabular.delimited import Row, RowSource, TabularFile
from complabel.data.tabular.text import TextFile
from complabel.errors import ComplabelError

_BATCH_FIELDS = 200_000
_ARFF_TYPE = re.compile(
    r"""^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(numeric|real|integer|date)\b.*""", re.IGNORECASE
)


def parquet_table(path: Path) -> TabularFile:
    """The index of a pandas frame comes first. If it has no name, neither has its column."""
    from pyarrow import parquet

    with _failing_as("Parquet file"), parquet.ParquetFile(path) as file:
        names, size = file.schema_arrow.names, file.metadata.num_rows
        levels = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    limits.check_fields(size, len(names))
    stored = [name for name in names if name in levels or name.startswith("__index_level_")]
    # Of an index that counts in even steps, pandas stores only a description.
    ranges = [each for each in levels if isinstance(each, dict)]
    ranges = [each for each in ranges if (each["name"], each["start"], each["step"]) != (None, 0, 1)]
    names = stored + [name for name in names if name not in stored]
    header = [str(each["name"] or "") for each in ranges] + [name.strip() for name in names]
    if header[:1] and header[0].startswith("__index_level_"):
        header[0] = ""
    source = RowSource(partial(_parquet_rows, path, names, ranges))
    return TabularFile(source, 0, header, ids=tuple(range(len(ranges) + len(stored))))


def sheets(path: Path) -> dict[str, RowSource]:
    with _workbook(path) as book:
        names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {name: RowSource(partial(_sheet_rows, path, name)) for name in names}


def json_table(text: TextFile, is_list: bool) -> TabularFile:
    """An object on each line, or one list of objects. A nested key is named as in `meta.source`."""
    keys: dict[str, None] = {}
    for size, (_, record) in enumerate(_json_records(text, is_list), 1):
        keys.update(dict.fromkeys(record))
        limits.check_fields(size, len(keys), "keys (so far)")

    def rows() -> Iterator[Row]:
        for number, record in _json_records(text, is_list):
            yield number, [_text(record.get(name)) for name in keys]

    return TabularFile(RowSource(rows), 0, [name.strip() for name in keys])


def arff_table(text: TextFile) -> TabularFile:
    import arff

    def load() -> tuple[dict[str, Any], list[int]]:
        """The content with its rows still unread, and the number of the line that was read last."""
        position = [0]

        def lines() -> Iterator[str]:
            for position[0], line in enumerate(text.lines(), 1):
                # As text, a date can be read at all, and a number keeps its spelling.
                yield _ARFF_TYPE.sub(r"\1string", line)

        return arff.load(lines(), return_type=arff.DENSE_GEN), position

    def rows() -> Iterator[Row]:
        content, position = load()
        try:
            for values in content["data"]:
                yield position[0], ["" if value is None else value.strip() for value in values]
        except (arff.ArffException, ValueError) as error:
            reason = (getattr(error, "message", "") or str(error)).replace("%d", str(position[0]))[:200]
            raise ComplabelError(f"row {position[0]} of the ARFF file is damaged: {reason}") from error

    with _failing_as("ARFF file"):
        content, (last,) = load()
    declared = (line for line in islice(text.lines(), last) if line.lower().lstrip().startswith("@attribute"))
    types = map(_ARFF_TYPE.match, declared)
    numeric = tuple(at for at, found in enumerate(types) if found and found[2].lower() != "date")
    return TabularFile(
        RowSource(rows), 0, [name.strip() for name, _ in content["attributes"]], numeric=numeric
    )


def _parquet_rows(path: Path, names: list[str], ranges: list[dict[str, Any]]) -> Iterator[Row]:
    from pyarrow import parquet

    numbers = count(1)
    with _failing_as("Parquet file"), parquet.ParquetFile(path) as file:
        for batch in file.iter_batches(max(1, _BATCH_FIELDS // len(names)), columns=names):
            for fields in zip(*map(_parquet_texts, batch.columns), strict=True):
                number = next(numbers)
                yield (
                    number,
                    [*(str(each["start"] + (number - 1) * each["step"]) for each in ranges), *fields],
                )


def _parquet_texts(column: Any) -> list[str]:
    import pyarrow

    if pyarrow.types.is_float32(column.type):  # as a double, 0.1 would be spelt 0.10000000149
        return ["" if text in (None, "nan") else text for text in column.cast("string").to_pylist()]
    return list(map(_text, column.to_pylist()))


def _sheet_rows(path: Path, name: str) -> Iterator[Row]:
    with _workbook(path) as book:
        sheet, last = book[name], 0
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            fields = list(map(_text, values))
            if any(fields):
                # Empty rows count only above a filled one, as a sheet may end in thousands.
                yield from ((empty, []) for empty in range(last + 1, number))
                yield (last := number), fields


def _json_records(text: TextFile, is_list: bool) -> Iterator[tuple[int, dict[str, Any]]]:
    def parsed(content: str, line: int) -> Any:
        try:
            return json.loads(content.rstrip())
        except json.JSONDecodeError as error:
            place = f"line {line + error.lineno - 1}, character {error.colno}"
            raise ComplabelError(f"{place}: it is not valid JSON ({error.msg})") from error
        except (RecursionError, ValueError) as error:
            raise ComplabelError(
                f"line {line}: the JSON is nested too deeply, or a number is huge"
            ) from error

    records = (
        enumerate(parsed("".join(text.lines()), 1), 1)
        if is_list
        else ((number, parsed(line, number)) for number, line in enumerate(text.lines(), 1) if line.strip())
    )
    for number, record in records:
        if not isinstance(record, dict):
            raise ComplabelError(f"row {number}: expected a JSON object, found {json.dumps(record)[:40]}")
        yield number, dict(_flattened(record, ""))


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _text(value: object) -> str:
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False, default=_text)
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
    except Exception as error:  # for a damaged file, the libraries raise errors of many unrelated types
        reason = " ".join(str(error).split())
        raise ComplabelError(f"it is not a readable {kind} ({reason}); save it again, or as CSV") from error
