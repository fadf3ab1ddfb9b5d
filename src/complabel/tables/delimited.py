"""Reading delimited text with Arrow, once its separator and its header row are known."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from complabel import limits
from complabel.errors import ComplabelError
from complabel.tables.header import HeaderRow, split_rows
from complabel.tables.table import TabularFile, unnamed_field
from complabel.tables.text import lines_of

_EMPTY = re.compile(r'\s*+("\s*+")?\s*+')
# Arrow is quickest on blocks that fit the processor's cache, unless they hold very few rows.
_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN = 2_000_000, 4_000


@dataclass
class _RaggedRows:
    """Arrow takes only rows of the header's width. This collects the others, by their positions."""

    separator: str
    width: int
    blank: list[int] = field(default_factory=list)
    excess: dict[int, str] = field(default_factory=dict)  # the rows with a value beyond the header
    sizes: dict[int, int] = field(default_factory=dict)  # how many fields each of the rest had
    fitted: io.BytesIO = field(default_factory=io.BytesIO)  # and their text, cut or padded to the width

    def add(self, row: csv.InvalidRow) -> str:
        position, size = row.number - 1, row.actual_columns
        text, *beyond = row.text.rsplit(self.separator, max(0, size - self.width))
        if not all(map(_EMPTY.fullmatch, beyond)):
            self.excess[position] = row.text
        elif size == 1 and _EMPTY.fullmatch(text):
            self.blank.append(position)
        else:
            self.sizes[position] = size
            self.fitted.write(f"{text}{self.separator * (self.width - size)}\n".encode())
        return "skip"

    def __len__(self) -> int:
        return len(self.blank) + len(self.excess) + len(self.sizes)

    def refuse_excess(self, numbers: np.ndarray) -> None:
        for position, text in self.excess.items():
            _, fields = next(split_rows([text], self.separator))
            index = next((index for index in range(self.width, len(fields)) if fields[index]), self.width)
            raise unnamed_field(numbers[position], index, fields[index], self.separator)


def delimited_table(content: bytes, header: HeaderRow) -> TabularFile:
    """Read the rows under the header. All columns are text, since 01 may be a class and 1,5 a number."""
    separator, width = header.source.separator, len(header.names)
    limits.check_fields(min(content.count(b"\n") - 1, len(content) // width), width)
    content = _without_leading_spaces(content, separator)
    start = sum(len(line.encode()) for line in islice(lines_of(content), header.line - 1))
    try:
        columns, ragged = _parse(pa.py_buffer(content)[start:], separator, width)
    except ComplabelError:
        _line_numbers(content, header, 0)  # names the line, if the cause is an open quotation mark
        raise
    numbers = _line_numbers(content, header, len(columns[0]) + len(ragged))
    ragged.refuse_excess(numbers)
    sizes = {int(numbers[position]): size for position, size in ragged.sizes.items()}
    if sizes:
        fitted, _ = _parse(pa.py_buffer(ragged.fitted.getbuffer()), separator, width)
        order = np.append(np.delete(numbers, [*ragged.sizes, *ragged.blank]), list(sizes)).argsort()
        for index in reversed(range(width)):  # in place, or the table would be in memory twice
            columns[index] = pa.chunked_array(columns[index].chunks + fitted.pop().chunks).take(order)
    columns[:] = (column[1:] for column in columns)  # the first row is the header
    table = TabularFile(header.names, columns, np.delete(numbers, ragged.blank)[1:], separator)
    _refuse_short_rows(table, sizes)
    return table


def _parse(text: pa.Buffer, separator: str, width: int) -> tuple[list[pa.ChunkedArray], _RaggedRows]:
    names = list(map(str, range(width)))
    usual = min(max(_BLOCK_BYTES, width * _BLOCK_BYTES_A_COLUMN), limits.MAX_ROW_BYTES)
    for block_size in (usual, limits.MAX_ROW_BYTES):
        ragged = _RaggedRows(separator, width)
        with suppress(pa.ArrowInvalid):  # a row is longer than a block
            table = csv.read_csv(
                pa.BufferReader(text),
                csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
                csv.ParseOptions(
                    delimiter=separator, newlines_in_values=True, invalid_row_handler=ragged.add
                ),
                csv.ConvertOptions(column_types=dict.fromkeys(names, "string"), check_utf8=False),
            )
            return table.columns, ragged
    raise ComplabelError(f"a row is longer than the limit of {limits.MAX_ROW_BYTES:,} bytes")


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


def _refuse_short_rows(table: TabularFile, sizes: dict[int, int]) -> None:
    """Nothing shows which field a short row has lost. `sizes` has the size of each ragged row.

    But all rows may end at one column, as Mechanical Turk's do before the two that the user is to fill in.
    """
    width, needed = len(table.header), max(index + 1 for index, name in enumerate(table.header) if name)
    short = np.isin(table.numbers, [number for number, size in sizes.items() if size < needed])
    found = {sizes[number] for number in table.numbers[short].tolist()}
    if not found or (short.all() and len(found) == 1 and found != {1}):
        return
    row = int(short.argmax())
    size = sizes[number := table.numbers[row]]
    if size == 1 and width > 2:  # likely a footer
        raise ComplabelError(
            f"row {number} has only {table.columns[0][row].as_py().strip()[:40]!r} where the header has "
            f"{width} columns; delete or complete it"
        )
    raise ComplabelError(
        f"{table.where(row, size)}: the row ends after {size} of {width} fields, "
        f"so some may have moved to the left; add the missing {table.separator!r} where the gap is"
    )
