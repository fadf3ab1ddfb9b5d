"""A table in memory, whatever its format was: a header over Arrow columns."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from pyarrow import compute

from complabel.errors import ComplabelError
from complabel.files import unguarded

_GAPS = ("", "-", "'-", "?", ".", "NA", "N/A", "#N/A", "NaN", "None", "null", "<NA>")
MISSING = frozenset(form for gap in _GAPS for form in (gap, gap.lower(), gap.upper(), gap.title()))
# Among text, the other gaps may well be values: None, Na, or the - beside a +.
NEVER_A_NAME = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL"})
_FAILED_FORMULA = re.compile(r"#([¡¿]?[^\W\da-z]+(/0)?[!?]|NV)")  # such as #DIV/0! or #WERT!
BATCH_ROWS = 1000  # become Python values at a time, since those take many times the memory

Where = Callable[[int], str]  # what a message calls the row or field at a position


@dataclass(frozen=True)
class Fields:
    """A column as text: each distinct spelling once, and a code for each row. The empty one comes first."""

    spellings: list[str]
    codes: np.ndarray
    where: Where

    @classmethod
    def of(cls, texts: pa.ChunkedArray | Sequence[str], where: Where) -> "Fields":
        column = texts if isinstance(texts, pa.ChunkedArray) else pa.chunked_array([texts], pa.string())
        coded = pa.chunked_array([[""], *column.cast("large_string").chunks], "large_string")
        coded = coded.combine_chunks().dictionary_encode()
        return cls(coded.dictionary.to_pylist(), coded.indices.to_numpy()[1:], where)

    def place(self, spelling: str) -> str:
        """Where a spelling first occurs."""
        return self.where(int((self.codes == self.spellings.index(spelling)).argmax()))


@dataclass
class TabularFile:
    header: list[str]  # pandas and R write row names into a first column with no name
    columns: list[pa.ChunkedArray]  # of text, of numbers or of lists of numbers
    numbers: np.ndarray  # of the rows, in the file
    separator: str = ""  # none in a format that stores its numbers as numbers
    ids: tuple[int, ...] = ()  # the columns that the file itself marks as its index
    numeric: tuple[int, ...] = ()  # the columns of text that it declares to hold numbers, as ARFF does
    categorical: tuple[int, ...] = ()  # and those that its types make categories, even if spelt in digits
    empty: Sequence[int] = field(init=False)  # the numbers of the two kinds of row that are left out
    headers: Sequence[int] = field(init=False)

    def __post_init__(self) -> None:
        """Leave out empty rows and repeats of the header, and refuse fields that stand under no name."""
        is_empty, is_header = self._rows_like([""] * len(self.header)), self._rows_like(self.header)
        self.empty, self.headers = self.numbers[is_empty].tolist(), self.numbers[is_header].tolist()
        if not (kept := ~is_empty & ~is_header).all():
            self.numbers = self.numbers[kept]
            for index, column in enumerate(self.columns):  # in place, or the table would be in memory twice
                self.columns[index] = column.filter(kept)
        for index in (index for index, name in enumerate(self.header) if index and not name):
            if len((fields := self.fields(index)).spellings) > 1:
                row = self.numbers[(fields.codes == 1).argmax()]
                raise unnamed_field(row, index, fields.spellings[1], self.separator)

    def __len__(self) -> int:
        return len(self.numbers)

    def __contains__(self, column: str) -> bool:
        return fold(column) in self._positions

    def index(self, column: str) -> int:
        """The position of a column. Letter case and spacing count only where they tell two apart."""
        alike = self._positions.get(fold(column), [])
        matches = [index for index in alike if self.header[index] == column] or alike
        if not matches or not column.strip():
            raise no_column(column, self.header)
        if len(matches) > 1:
            raise ComplabelError(f"columns {matches[0] + 1} and {matches[1] + 1} are both named {column!r}")
        return matches[0]

    def append(self, name: str, column: pa.ChunkedArray) -> None:
        self._positions.setdefault(fold(name), []).append(len(self.header))
        self.header, self.columns = [*self.header, name], [*self.columns, column]

    def where(self, row: int, index: int) -> str:
        return f"row {self.numbers[row]}, column {index + 1} ({self.header[index]})"

    def fields(self, index: int) -> Fields:
        return Fields.of(as_text(self.columns[index]), partial(self.where, index=index))

    def rows(self, indices: Sequence[int]) -> Iterator[tuple[str, ...]]:
        """The fields of some columns as text, a row at a time."""
        size = 100 if len(indices) > 100 else BATCH_ROWS
        for start in range(0, len(self), size):
            texts = [as_text(self.columns[index][start : start + size]).to_pylist() for index in indices]
            yield from zip(*texts, strict=True) if texts else [()] * min(size, len(self) - start)

    def notes(self, empty_rows: str = "skipped") -> list[str]:
        """What to tell the user about the rows that were left out."""
        found = {f"Empty rows, {empty_rows}": self.empty, "Repeats of the header, left out": self.headers}
        return [f"{what}: {len(rows):,}; the first is row {rows[0]}." for what, rows in found.items() if rows]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for index, name in enumerate(self.header):
            positions.setdefault(fold(name), []).append(index)
        return positions

    def _rows_like(self, fields: Sequence[str]) -> np.ndarray:
        """Which rows have exactly these fields. Columns of text come first, as they need no spelling out."""
        alike = np.ones(len(self), bool)
        for column, text in sorted(zip(self.columns, fields, strict=True), key=lambda at: not is_text(at[0])):
            if not alike.any():
                break
            alike[alike] = compute.equal(as_text(column.filter(alike)), text).to_numpy()
        return alike


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def holds_lists(kind: pa.DataType) -> bool:
    """Whether a type is a list of numbers."""
    return pa.types.is_nested(kind) and is_number(getattr(kind, "value_type", pa.null()))


def is_gap(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_number(column.type):
        return column.is_null(nan_is_null=True)
    text = as_text(column)
    hashed = text.filter(compute.starts_with(text, "#")).unique().to_pylist()
    return compute.is_in(text, pa.array([*MISSING, *filter(_FAILED_FORMULA.fullmatch, hashed)]))


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column's values as a CSV file would have them, without spaces around them. A gap is empty."""
    if is_text(column):
        return compute.utf8_trim_whitespace(column).fill_null("")
    if pa.types.is_float32(column.type):  # as a double, 0.1 would be spelt 0.10000000149
        return compute.if_else(is_gap(column), "", column.cast("string"))
    batches = (pa.array(list(map(spelt, batch.to_pylist())), pa.string()) for batch in slices(column))
    return pa.chunked_array(batches, pa.string())


def slices(column: pa.ChunkedArray) -> Iterator[pa.ChunkedArray]:
    return (column[start : start + BATCH_ROWS] for start in range(0, len(column), BATCH_ROWS))


def spelt(value: object) -> str:
    """A value as a CSV file would have it."""
    if isinstance(value, list | np.ndarray):
        listed = value if isinstance(value, list) else value.tolist()
        value = json.dumps(listed, ensure_ascii=False, default=spelt)
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    # JSON can hold half of a surrogate pair, which Arrow cannot.
    encoded = value if isinstance(value, bytes) else str(value).encode(errors="replace")
    return encoded.decode(errors="replace").strip()


def tidy(name: str) -> str:
    """A name apart from repeated spaces, the coding of accents and a guard against formulas."""
    return " ".join(unicodedata.normalize("NFC", unguarded(name)).split())


def fold(name: str) -> str:
    """A tidy name apart from letter case."""
    return tidy(name).casefold()


def listing(names: Sequence[str]) -> str:
    """Join names with commas. Of many, only the first and the last few are shown."""
    return ", ".join(names if len(names) <= 12 else [*names[:6], "...", *names[-6:]])


def no_column(column: str, header: list[str]) -> ComplabelError:
    return ComplabelError(f"no column is named {column!r}; the header seems to be: {listing(header)}")


def unnamed_field(row: int, index: int, text: str, separator: str) -> ComplabelError:
    cure = f"; if a value contains {separator!r}, put it in quotation marks" if separator else ""
    return ComplabelError(f"row {row}, column {index + 1}: {text[:40]!r} has no column name above it{cure}")
