"""Splitting the bulk of a large CSV file with Arrow, for as long as its lines need none of our care."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from complabel.data.tabular.delimited import TabularFile

PLAIN_BLOCK_FIELDS = 200_000


class ArrowFields(Sequence[str]):
    """A column's fields, which become Python strings only if someone looks at them."""

    def __init__(self, array: Any) -> None:
        self._array = array

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, at: Any) -> Any:
        return self._array[at].as_py().strip() if isinstance(at, int) else self._texts[at]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    @cached_property
    def _texts(self) -> list[str]:
        return list(map(str.strip, self._array.to_pylist()))

    def joined(self) -> str:
        return str(self._array.buffers()[2] or b"", "utf-8")

    def numbers(self) -> np.ndarray | None:
        """None unless every field is a bare number with a decimal point or none."""
        try:
            return self._array.cast("float64").to_numpy()
        except ValueError:
            return None


def plain_blocks(table: TabularFile, first: int) -> Iterator[tuple[range, list[Sequence[str]] | None]]:
    """Line numbers and columns from the line `first` on. The first block that is not plain has no columns."""
    lines = islice(table.source.lines(), first - 1, None)
    while chunk := list(islice(lines, max(100, PLAIN_BLOCK_FIELDS // len(table.header)))):
        yield range(first, first + len(chunk)), _columns(table, chunk)
        first += len(chunk)


def _columns(table: TabularFile, lines: list[str]) -> list[Sequence[str]] | None:
    """Plain lines have no quotes and are each one full row, which is neither empty nor the header again."""
    from pyarrow import BufferReader, csv, system_memory_pool

    text, names = "".join(lines).encode(), list(map(str, range(len(table.header))))
    if b'"' in text or text.startswith(BOM_UTF8):  # Arrow would drop that mark
        return None
    try:
        parsed = csv.read_csv(
            BufferReader(text),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=min(len(text) + 1, 2**30)),
            csv.ParseOptions(delimiter=table.separator),
            csv.ConvertOptions(column_types=dict.fromkeys(names, "string")),
            memory_pool=system_memory_pool(),  # Arrow's own would keep what it has freed
        )
    except ValueError:
        return None
    columns: list[Sequence[str]] = [ArrowFields(each.combine_chunks()) for each in parsed.columns]
    are_data = ({"", name}.isdisjoint(fields) for name, fields in zip(table.header, columns, strict=True))
    return columns if parsed.num_rows == len(lines) and any(are_data) else None
