"""Reading delimited text with Arrow, once its separator and its header row are known."""

import io
import re
from collections.abc import Callable
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from complabel.data.tabular.header import TOP_ROWS, HeaderRow, split_rows
from complabel.data.tabular.table import TabularFile, unnamed_field
from complabel.data.tabular.text import lines_of
from complabel.errors import ComplabelError
from complabel.util import limits

_EMPTY = re.compile(r'\s*("\s*")?\s*')


def delimited_table(content: bytes, header: HeaderRow) -> TabularFile:
    separator, width = header.source.separator, len(header.names)
    limits.check_fields(min(content.count(b"\n") - 1, len(content) // width), width)
    content = _without_leading_spaces(content, separator)
    start = sum(len(line.encode()) for line in islice(lines_of(content), header.line - 1))
    # Arrow takes only rows of the header's width. The others are set aside, cut or padded to that width.
    sizes: dict[int, int] = {}
    excess: dict[int, str] = {}
    blank: list[int] = []
    fitted = io.BytesIO()

    def set_aside(row: csv.InvalidRow) -> str:
        position, size = row.number - 1, row.actual_columns
        text, *beyond = row.text.rsplit(separator, max(0, size - width))
        if any(not _EMPTY.fullmatch(field) for field in beyond):
            excess[position] = row.text
        elif size == 1 and _EMPTY.fullmatch(text):
            blank.append(position)
        else:
            sizes[position] = size
            fitted.write(f"{text}{separator * (width - size)}\n".encode())
        return "skip"

    try:
        columns = _parse(pa.py_buffer(content)[start:], separator, width, set_aside)
    except pa.ArrowInvalid as error:
        _line_numbers(content, header, 0)  # names the line of an open quotation mark
        raise ComplabelError(f"a row is longer than the limit of {limits.MAX_ROW_BYTES:,} bytes") from error
    numbers = _line_numbers(content, header, len(columns[0]) + len(sizes) + len(excess) + len(blank))
    if excess:
        fields = next(split_rows([excess[min(excess)]], separator))[1]
        index = next((index for index in range(width, len(fields)) if fields[index]), width)
        raise unnamed_field(numbers[min(excess)], index, fields[index], separator)
    numbers = np.append(np.delete(numbers, [*sizes, *blank]), numbers[list(sizes)])
    size_at = dict(zip(numbers[len(columns[0]) :].tolist(), sizes.values(), strict=True))
    if sizes:
        more, order = _parse(pa.py_buffer(fitted.getbuffer()), separator, width), numbers.argsort()
        for index, column in enumerate(columns):
            columns[index] = pa.chunked_array(column.chunks + more[index].chunks).take(order)
            more[index] = None
    columns[:] = (column[1:] for column in columns)  # the first row is the header
    table = TabularFile(header.names, columns, np.sort(numbers)[1:], separator)
    table.short = _short_rows(table, size_at)
    return table


def _parse(
    text: pa.Buffer, separator: str, width: int, on_ragged: Callable[[csv.InvalidRow], str] | None = None
) -> list[pa.ChunkedArray]:
    """All columns as text, since 01 may be a class and 1,5 a number."""
    names = list(map(str, range(width)))
    return csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(column_names=names, block_size=limits.MAX_ROW_BYTES, use_threads=False),
        csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=on_ragged),
        csv.ConvertOptions(column_types=dict.fromkeys(names, "string"), check_utf8=False),
    ).columns


def _without_leading_spaces(content: bytes, separator: str) -> bytes:
    """Drop the spaces before a field. Arrow would miss a quotation mark after them, or split at each."""
    if separator != " " and b' "' not in content:
        return content
    field_start = rf'(?<![^{separator}\r\n])(?: *("[^"]*+(?:""[^"]*+)*+")| +)'
    return re.sub(field_start.encode(), rb"\1", content)


def _line_numbers(content: bytes, header: HeaderRow, count: int) -> np.ndarray:
    """The line on which each of `count` rows starts, from the header on."""
    separator, numbers, last = header.source.separator, [], ""
    for number, line in islice(enumerate(lines_of(content), 1), header.line - 1, None):
        if line[0] not in "\r\n":
            numbers.append(number)
            last = line
    if len(numbers) == count:
        next(split_rows([last], separator, numbers[-1]))  # refuses a quotation mark that is left open
        return np.array(numbers)
    # Some field spans lines, which may be the work of a stray quotation mark.
    return np.array(
        [number for number, _ in split_rows(lines_of(content), separator) if number >= header.line]
    )


def _short_rows(table: TabularFile, sizes: dict[int, int]) -> list[int]:
    """The numbers of the rows that lack fields, given the size of each ragged row.

    Some programs leave out the empty fields that end a row. In other files a short row has lost one.
    """
    width, needed = len(table.header), max(index + 1 for index, name in enumerate(table.header) if name)
    short = np.flatnonzero(
        np.isin(table.numbers, [number for number, size in sizes.items() if size < needed])
    )
    is_usual = (short < TOP_ROWS).sum() >= min(2, len(table))
    for row, number in zip(short.tolist(), table.numbers[short].tolist(), strict=True):
        if sizes[number] == 1 and width > 2:  # a footer would pass for a row of gaps
            raise ComplabelError(
                f"row {number} has only {table.columns[0][row].as_py().strip()[:40]!r} where the header has "
                f"{width} columns; delete or complete it"
            )
        if not is_usual:
            raise ComplabelError(
                f"{table.where(row, sizes[number])}: the row ends after {sizes[number]} of {width} fields, "
                f"so some may have moved to the left; add the missing {table.separator!r} where the gap is"
            )
    return table.numbers[short].tolist()
