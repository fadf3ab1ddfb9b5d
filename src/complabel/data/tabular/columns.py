"""Turning columns into features: numbers as float32, times as seconds, and text as codes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, starmap

import numpy as np
import pyarrow as pa
from pyarrow import compute

from complabel.data.tabular import decimals, lists, times
from complabel.data.tabular.table import (
    BATCH_ROWS,
    MISSING,
    Fields,
    TabularFile,
    Where,
    as_text,
    fold,
    holds_lists,
    is_gap,
    is_number,
    is_text,
    slices,
    spelt,
    tidy,
)
from complabel.errors import ComplabelError
from complabel.util import limits
from complabel.util.option_names import option
from complabel.util.progress import counted

OTHER = -1  # the code of a text that is not in the vocabulary
SAMPLE_FIELDS = 500_000  # of a table, which decide what each column holds

_MAX_VOCABULARY = 20_000  # bounds the work that a column of ids or remarks can take
_FEW_VALUES = 20
_INFINITE = re.compile(r"'?[+-]?(inf|infinity|∞)", re.IGNORECASE)
_WITH_UNIT = re.compile(r"-?\d+([.,]\d+\s?|\s)[^\W\d]{1,3}")
_CODE = re.compile(r"[^\W\d_]+[^\d]*\d[\w\s./-]*|\d+[/-]?[^\W\d_][\w./-]*")  # such as KL 1234 or 85123A
_TOTAL = re.compile(r"\b(totals?|sum|summe|gesamt)\b", re.IGNORECASE)
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where each sign counts as a word
_WORD = re.compile(rf"[{UNSPACED}]|(?<!\S)\S*?[^\W\d]")  # matches once in each word that has a letter
_PROSE_WORDS = 3  # on average


@dataclass(frozen=True)
class Prose:
    """Text that may be read word by word, so that no value of it can be let go."""


@dataclass(frozen=True)
class Times:
    layout: str


# Known categories, the length of lists of numbers, one of the above, or None for numbers.
Content = Sequence[str] | int | Prose | Times | None
CATEGORIES: Content = ("",)


@dataclass(frozen=True)
class FeatureColumn:
    name: str
    # Numbers with NaN for a gap, [n, length] for lists of them, or positions in the vocabulary.
    values: np.ndarray
    vocabulary: tuple[str, ...] | None  # None in a column of numbers
    kind: Prose | Times | None = None


def read_columns(
    table: TabularFile, indices: Sequence[int], known: Mapping[int, Content] | None = None
) -> list[FeatureColumn]:
    """Read the columns at `indices`. Their top rows decide what they hold, unless that is `known`."""
    known, cure = known or {}, "correct or empty the field"
    contents = {index: known[index] if index in known else _content(table, index) for index in indices}
    if not known.keys() >= set(indices):
        cure += f", or leave the column out with {option('ignore')}"
    return _read(table, contents, cure, allow_gaps=True)


def read_numbers(table: TabularFile, indices: Sequence[int], cure: str) -> list[FeatureColumn]:
    """Read columns in which every field must be a number or a list of numbers. `cure` ends a refusal."""
    tops = {index: as_text(table.columns[index][:_FEW_VALUES]).to_pylist() for index in indices}
    lengths = {index: _length_of_lists(top) or None for index, top in tops.items()}
    return _read(table, lengths, cure, allow_gaps=False)


def _read(
    table: TabularFile, contents: Mapping[int, Content], cure: str, allow_gaps: bool
) -> list[FeatureColumn]:
    mark = decimals.mark_of(table, [index for index, content in contents.items() if content is None])

    def numbers(column: pa.ChunkedArray, mark: str, where: Where) -> np.ndarray:
        values = decimals.parse_column(column, mark)
        faulty = np.isnan(values)
        if allow_gaps and faulty.any():
            faulty &= ~is_gap(column).to_numpy()
        if faulty.any():
            at = int(faulty.argmax())
            complaint = decimals.complaint(spelt(column[at].as_py()), mark)
            raise ComplabelError(f"{where(at)}: {complaint}; {cure}")
        return values

    def seconds(index: int, layout: str) -> np.ndarray:
        fields, values, faults = _as_times(table, index, layout)
        if faults:
            found = f"expected {times.example(layout)}, found {faults[0][:40]!r}"
            raise ComplabelError(f"{fields.place(faults[0])}: {found}; {cure}")
        return values[fields.codes]

    def read(index: int, content: Content) -> FeatureColumn:
        name, column, where = table.header[index], table.columns[index], partial(table.where, index=index)
        if content is None:
            _refuse_two_units(column, where, cure)
            return FeatureColumn(name, numbers(column, mark, where), None)
        if isinstance(content, Times):
            return FeatureColumn(name, seconds(index, content.layout), None, content)
        if isinstance(content, Prose):
            return FeatureColumn(name, *_categories(table.fields(index), [""], len(table) + 2), content)
        if not isinstance(content, int):
            return FeatureColumn(name, *_categories(table.fields(index), content, _MAX_VOCABULARY))
        limits.check_fields(len(table), content, "numbers in a list")
        values = numbers(_entries(column, content, where), ".", lambda at: where(at // content))
        return FeatureColumn(name, values.reshape(-1, content), None)

    columns = list(starmap(read, counted("Reading", "columns", contents.items())))
    _refuse_totals(
        table, [each.values for each in columns if each.values.dtype == "f" and each.values.ndim == 1]
    )
    return columns


def _content(table: TabularFile, index: int) -> Content:
    """Decide what a column holds. A few words among many numbers are faults, and do not make it text."""
    column, size = table.columns[index], max(100, SAMPLE_FIELDS // len(table.header))
    if index in table.categorical:
        return CATEGORIES
    if is_number(column.type) and not np.isnan(decimals.parse_column(column[:size], ".")).any():
        return None
    if holds_lists(column.type):
        column, size = column.drop_null(), 1000
    samples = (
        (start, as_text(column[start : start + size]).to_pylist()) for start in range(0, len(column), size)
    )
    start, fields = next((sample for sample in samples if any(sample[1])), (0, []))
    filled = list(compress(fields, ~is_gap(pa.chunked_array([fields], "string")).to_numpy()))
    if length := _length_of_lists(filled):
        return length
    distinct = list(set(filled))
    are_plain = ~np.isnan(decimals.parse_column(pa.chunked_array([distinct], "string"), "."))
    others = {
        field
        for field in compress(distinct, ~are_plain)
        if decimals.amount(field, ",") is None and not _INFINITE.fullmatch(field)
    }
    if others and _is_prose(filled[:BATCH_ROWS]):
        return Prose()
    numbers = set(distinct) - others
    with_units = set(filter(_WITH_UNIT.fullmatch, others))
    codes = set(filter(_CODE.fullmatch, others)) - with_units
    if len(codes) >= max(3, len(others) / 2) and all(map(str.isdecimal, numbers)):
        return CATEGORIES  # some codes just happen to have no letter
    least_share = 0.2 if len(numbers) > _FEW_VALUES else 0.9
    if sum(field in numbers for field in filled) >= least_share * len(filled):
        return None
    if layout := _layout(table, index, filled[0]):
        return Times(layout)
    if len(with_units) > max(_FEW_VALUES, len(distinct) / 2):
        at = next(at for at, field in enumerate(fields) if field in with_units)
        raise ComplabelError(
            f"{table.where(start + at, index)}: {fields[at]!r} is a number with a unit; "
            f"write plain numbers, or leave the column out with {option('ignore')}"
        )
    return CATEGORIES


def _is_prose(filled: list[str]) -> bool:
    texts = (field[:200] for field in filled if not field.startswith(("[{", '{"', '["')))  # JSON is none
    return sum(len(_WORD.findall(text)) for text in texts) >= _PROSE_WORDS * len(filled)


def _layout(table: TabularFile, index: int, first: str) -> str | None:
    """The one layout in which all of a column's fields are times. If it is in doubt, the table notes that."""
    readings = {layout: _as_times(table, index, layout) for layout in times.layouts_of(first)}
    if not readings:
        return None
    best = min(readings, key=lambda layout: len(readings[layout][2]))
    fields, values, faults = readings[best]
    rivals = [other for _, other, wrong in readings.values() if not wrong]
    if faults:
        doubt = f"{fields.place(faults[0])}: {faults[0][:40]!r} is not {times.example(best)}"
    elif not all(np.array_equal(values, other, equal_nan=True) for other in rivals):
        doubt = f"{fields.place(first)}: in {first!r} the day or the month could come first; write 2024-12-31"
    else:
        return best
    table.doubts.append(
        f"Warning: a column is read as text, and not as times. {doubt[0].upper()}{doubt[1:]}."
    )
    return None


def _as_times(table: TabularFile, index: int, layout: str) -> tuple[Fields, np.ndarray, list[str]]:
    """A column's fields, the seconds of each spelling, and the spellings that are neither times nor gaps."""
    fields = table.fields(index)
    values = times.seconds(fields.spellings, layout)
    faulty = np.isnan(values) & ~is_gap(pa.chunked_array([fields.spellings], "string")).to_numpy()
    return fields, values, list(compress(fields.spellings, faulty))


def _refuse_two_units(column: pa.ChunkedArray, where: Where, cure: str) -> None:
    """Dollars and euros are not one scale. Nor are 5% and 5, since that could mean 5% too."""
    if not is_text(column) or not decimals.UNIT.search("".join(column[:BATCH_ROWS].drop_null().to_pylist())):
        return
    fields = Fields.of(compute.if_else(is_gap(column), "", as_text(column)), where)
    units = {
        decimals.unit(field): field for field in fields.spellings[:0:-1] if decimals.parse(field, ".") != 0
    }
    if "%" not in units:
        units.pop("", None)
    if len(units) > 1:
        first, second, *_ = sorted(units.values(), key=fields.spellings.index)
        raise ComplabelError(f"{fields.place(second)}: {second!r} has another unit than {first!r}; {cure}")


def _length_of_lists(filled: list[str]) -> int:
    """The length of the lists of numbers in a column, if nearly all have the same, and otherwise 0."""
    top = [lists.entries(field) or [] for field in filled[:_FEW_VALUES]]
    lengths = [
        len(listed)
        for listed in top
        if all(entry in MISSING or decimals.parse(entry, ".") is not None for entry in listed)
    ]
    length = max(lengths, key=lengths.count, default=0)
    return length if lengths.count(length) >= 0.9 * len(top) else 0


def _entries(column: pa.ChunkedArray, length: int, where: Where) -> pa.ChunkedArray:
    """The entries of all lists in a column, one list after the other. A missing list is all gaps."""
    listed, size_of_null = column, 0
    if not holds_lists(column.type):
        batches = (
            [[] if text in MISSING else lists.entries(text) for text in batch.to_pylist()]
            for batch in slices(as_text(column))
        )
        # Here a null stands for a field that is no list.
        listed, size_of_null = pa.chunked_array(pa.array(each, pa.list_(pa.string())) for each in batches), -1
    sizes = compute.list_value_length(listed).fill_null(size_of_null).to_numpy()
    if (faulty := (sizes != 0) & (sizes != length)).any():
        row = int(faulty.argmax())
        found = repr(spelt(column[row].as_py())[:40]) if sizes[row] < 0 else f"{sizes[row]:,}"
        raise ComplabelError(f"{where(row)}: expected a list of {length:,} numbers, found {found}")
    entries = compute.list_flatten(listed)
    if sizes.all():
        return entries
    is_there = (sizes > 0).repeat(length)
    return entries.take(pa.array(is_there.cumsum(dtype=np.int32) - 1, mask=~is_there))


def _categories(fields: Fields, known: Sequence[str], most: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's code, and the vocabulary, which starts with the `known` categories."""
    vocabulary = {text: code for code, text in enumerate(known)}
    codes = [
        vocabulary.setdefault(text, len(vocabulary))
        if len(vocabulary) < most
        else vocabulary.get(text, vocabulary.get(fold(text), OTHER))
        for text in map(tidy, fields.spellings)
    ]
    return np.array(codes, np.intc)[fields.codes], tuple(vocabulary)


def _refuse_totals(table: TabularFile, columns: list[np.ndarray]) -> None:
    summed = [values for values in columns if np.count_nonzero(np.nan_to_num(values[:-1])) > 2]
    sums = sum(np.isclose(np.nansum(each[:-1], dtype=float), each[-1], rtol=1e-4) for each in summed)
    is_named = any(_TOTAL.search(spelt(column[-1].as_py())) for column in table.columns)
    if sums >= (1 if is_named else max(4, len(summed) - 1)):  # with no such word, a few could agree by chance
        raise ComplabelError(f"row {table.numbers[-1]} holds the sums of the columns; delete that row")
