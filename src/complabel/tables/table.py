"""A table in memory, whatever its format was: a data frame that knows its place in the file.

Its index holds the rows' numbers, and each column is labelled by a Heading. A column is an Arrow array of
text, of numbers or of lists of numbers.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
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


@dataclass(frozen=True, order=True)
class Heading:
    number: int  # tells apart two columns of one name
    name: str  # pandas and R write row names into a first column without one
    declared: str = ""  # "ids", "numbers" or "categories", if the file itself says so

    def __str__(self) -> str:
        return f"column {self.number} ({self.name})"


def make_table(
    headings: Sequence[Heading], columns: list[pa.ChunkedArray], numbers: np.ndarray, separator: str = ""
) -> pd.DataFrame:
    """Leave out empty rows, repeats of the header, and empty columns that have no name."""
    is_empty = _rows_like(columns, [""] * len(columns), len(numbers))
    is_header = _rows_like(columns, [heading.name for heading in headings], len(numbers))
    kept, arrays = ~is_empty & ~is_header, {}
    for heading in headings:
        column = columns.pop(0)  # or the table would be in memory twice
        column = column if kept.all() else column.filter(kept)
        if not heading.name:
            if (row := compute.index(compute.equal(as_text(column), ""), False).as_py()) < 0:
                continue
            if heading.number > 1:
                cure = f"; if a value contains {separator!r}, put it in quotation marks" if separator else ""
                raise ComplabelError(
                    f"row {numbers[kept][row]}, column {heading.number}: "
                    f"{spelt(column[row].as_py())[:40]!r} has no column name above it{cure}"
                )
            heading = Heading(1, "", "ids")
        arrays[heading] = pd.arrays.ArrowExtensionArray(column)
    table = pd.DataFrame(arrays, numbers[kept], copy=False)
    table.attrs = {"separator": separator, "empty": numbers[is_empty], "headers": numbers[is_header]}
    return table


def _rows_like(columns: list[pa.ChunkedArray], fields: list[str], count: int) -> np.ndarray:
    """Which rows have exactly these fields. Columns of text come first, as they need no spelling out."""
    alike = np.ones(count, bool)
    for column, text in sorted(zip(columns, fields, strict=True), key=lambda at: not is_text(at[0])):
        if not alike.any():
            break
        alike[alike] = compute.equal(as_text(column.filter(alike)), text).to_numpy()
    return alike


def rows_left_out(table: pd.DataFrame, empty_rows: str = "skipped") -> list[str]:
    """What to tell the user about the rows that `make_table` left out."""
    found = {
        f"Empty rows, {empty_rows}": table.attrs["empty"],
        "Repeats of the header, left out": table.attrs["headers"],
    }
    return [
        f"{what}: {len(rows):,}; the first is row {rows[0]}." for what, rows in found.items() if len(rows)
    ]


def find_all(table: pd.DataFrame, names: Iterable[str]) -> list[Heading]:
    """The columns of these names. Letter case and spacing count only where they tell two apart."""
    by_name: dict[str, list[Heading]] = {}
    for heading in table:
        by_name.setdefault(fold(heading.name), []).append(heading)
    found = []
    for name in names:
        alike = by_name.get(fold(name), [])
        if not alike or not name.strip():
            raise no_column(name, [heading.name for heading in table])
        first, *others = [heading for heading in alike if heading.name == name] or alike
        if others:
            raise ComplabelError(f"columns {first.number} and {others[0].number} are both named {name!r}")
        found.append(first)
    return found


def find(table: pd.DataFrame, name: str) -> Heading:
    return find_all(table, [name])[0]


def has(table: pd.DataFrame, name: str) -> bool:
    return fold(name) in (fold(heading.name) for heading in table)


def no_column(name: str, header: list[str]) -> ComplabelError:
    return ComplabelError(f"no column is named {name!r}; the header seems to be: {listing(header)}")


def array_of(table: pd.DataFrame, heading: Heading) -> pa.ChunkedArray:
    return table[heading].array.__arrow_array__()


def places(table: pd.DataFrame, heading: Heading) -> Where:
    numbers = table.index  # and not the table, which may then be freed
    return lambda row: f"row {numbers[row]}, {heading}"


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

    def tolist(self) -> list[str]:
        return [self.spellings[code] for code in self.codes.tolist()]


def fields_of(table: pd.DataFrame, heading: Heading) -> Fields:
    return Fields.of(as_text(array_of(table, heading)), places(table, heading))


def text_rows(table: pd.DataFrame, headings: Sequence[Heading]) -> Iterator[tuple[str, ...]]:
    """The fields of some columns as text, a row at a time."""
    columns, size = [array_of(table, each) for each in headings], 100 if len(headings) > 100 else BATCH_ROWS
    for start in range(0, len(table), size):
        texts = [as_text(column[start : start + size]).to_pylist() for column in columns]
        yield from zip(*texts, strict=True) if texts else [()] * min(size, len(table) - start)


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
    if pa.types.is_null(column.type):
        column = column.cast("string")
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
