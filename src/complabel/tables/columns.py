"""Turning columns into features: numbers as float32, times as seconds, and text as codes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, starmap
from typing import NoReturn

import numpy as np
import pyarrow as pa
from pyarrow import compute

from complabel import limits
from complabel.errors import ComplabelError, option
from complabel.tables import decimals, lists, times
from complabel.tables.progress import counted
from complabel.tables.table import (
    BATCH_ROWS,
    MISSING,
    Fields,
    TabularFile,
    Where,
    as_text,
    holds_lists,
    is_gap,
    is_number,
    slices,
    spelt,
    tidy,
)

SAMPLE_FIELDS = 500_000  # of a table, which decide what each column holds

_FEW_VALUES = 20
_INFINITE = re.compile(r"'?[+-]?(inf|infinity|∞)", re.IGNORECASE)
_WITH_UNIT = re.compile(r"-?\d+([.,]\d+\s?|\s)[^\W\d]{1,3}")
_CODE = re.compile(r"[^\W\d_]+[^\d]*\d[\w\s./-]*|\d+[/-]?[^\W\d_][\w./-]*")  # such as KL 1234 or 85123A
_TOTAL = re.compile(r"\b(totals?|sum|summe|gesamt)\b", re.IGNORECASE)
# Scripts without spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_WORD = re.compile(rf"[{UNSPACED}]|(?<!\S)\S*?[^\W\d]")  # matches once in each word that has a letter
_PROSE_WORDS = 3  # on average
_YEAR_2050 = 2_524_608_000  # in seconds


@dataclass(frozen=True)
class Numbers:
    unit: str | None = None  # such as "%" or "$", "" for plain numbers, and None if any will do


@dataclass(frozen=True)
class Categories:
    """Text whose values are taken whole."""


@dataclass(frozen=True)
class Prose:
    """Text that may be read word by word."""


@dataclass(frozen=True)
class Times:
    layout: str


Content = Numbers | Categories | Prose | Times | int  # the last is the length of lists of numbers
CATEGORIES = Categories()


@dataclass(frozen=True)
class FeatureColumn:
    name: str
    # Numbers with NaN for a gap, [n, length] for lists of them, or positions in the vocabulary.
    values: np.ndarray
    vocabulary: tuple[str, ...] | None  # which starts with the empty text; None in a column of numbers
    kind: Content = Numbers()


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
    lengths = {index: _length_of_lists(top) or Numbers() for index, top in tops.items()}
    return _read(table, lengths, cure, allow_gaps=False)


def _read(
    table: TabularFile, contents: Mapping[int, Content], cure: str, allow_gaps: bool
) -> list[FeatureColumn]:
    mark = decimals.mark_of(table, [index for index, each in contents.items() if isinstance(each, Numbers)])

    def numbers(column: pa.ChunkedArray, mark: str, where: Where) -> tuple[np.ndarray, dict[str, int]]:
        values, units = decimals.amounts(column, mark)
        faulty = np.isnan(values)
        if allow_gaps and faulty.any():
            faulty &= ~is_gap(column).to_numpy()
        if faulty.any():
            at = int(faulty.argmax())
            complaint = decimals.complaint(spelt(column[at].as_py()), mark)
            raise ComplabelError(f"{where(at)}: {complaint}; {cure}")
        return values, units

    def read(index: int, content: Content) -> FeatureColumn:
        name, column, where = table.header[index], table.columns[index], partial(table.where, index=index)
        if isinstance(content, Numbers):
            values, units = numbers(column, mark, where)
            return FeatureColumn(name, values, None, Numbers(_unit(column, units, content.unit, where, cure)))
        if isinstance(content, Times):
            return FeatureColumn(name, _seconds(table.fields(index), content.layout, cure), None, content)
        if not isinstance(content, int):
            return FeatureColumn(name, *_tidied(table.fields(index)), content)
        limits.check_fields(len(table), content, "numbers in a list")
        values, _ = numbers(_entries(column, content, where), ".", lambda at: where(at // content))
        return FeatureColumn(name, values.reshape(-1, content), None, content)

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
        return Numbers()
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
    if others and _are_times(filled):
        cure = f"correct that, or give the column to {option('categories')} or {option('ignore')}"
        return Times(_layout(table.fields(index), cure))
    if others and _is_prose(filled[:BATCH_ROWS]):
        return Prose()
    numbers = set(distinct) - others
    with_units = set(filter(_WITH_UNIT.fullmatch, others))
    codes = set(filter(_CODE.fullmatch, others)) - with_units
    if len(codes) >= max(3, len(others) / 2) and all(map(str.isdecimal, numbers)):
        return CATEGORIES  # some codes just happen to have no letter
    least_share = 0.2 if len(numbers) > _FEW_VALUES else 0.9
    if sum(field in numbers for field in filled) >= least_share * len(filled):
        return Numbers()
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


def _are_times(filled: list[str]) -> bool:
    """Whether half of the fields or more are, each in any layout."""
    sample = _spread(filled)
    is_time = [~np.isnan(times.seconds(sample, layout)) for layout in times.layouts_of(sample)]
    return 2 * np.any(is_time, axis=0).sum() >= len(sample)


def _spread(fields: list[str]) -> list[str]:
    return fields[:: 1 + len(fields) // _FEW_VALUES]


def _layout(fields: Fields, cure: str, usual: str = times.ISO) -> str:
    """The one layout in which all of a column's fields are times."""
    layouts = times.layouts_of(_spread(fields.spellings[1:])) or [usual]
    readings = {layout: _as_times(fields, layout) for layout in layouts}
    best = min(readings, key=lambda layout: len(readings[layout][1]))
    values, faults = readings[best]

    def refuse(field: str, fault: str) -> NoReturn:
        raise ComplabelError(f"{fields.place(field)}: {field[:40]!r} {fault}; {cure}")

    if faults:
        refuse(faults[0], f"is not {times.example(best)}")
    for other, wrong in readings.values():
        if not wrong and (differs := np.abs(other - values) > 0).any():
            refuse(
                fields.spellings[differs.argmax()], "could start with the day or the month, unlike 2024-12-31"
            )
    # The rule of strptime puts the years up to 68 in this century, where a date of birth is not.
    if "%y" in best and (is_late := values >= _YEAR_2050).any():
        refuse(fields.spellings[is_late.argmax()], "could be in either century, unlike a year of four digits")
    return best


def _seconds(fields: Fields, layout: str, cure: str) -> np.ndarray:
    """Dates that do not fit the layout may all have another."""
    values, faults = _as_times(fields, layout)
    if faults:
        other = _layout(fields, cure, layout)
        if times.DURATION in (layout, other):
            found = f"{faults[0][:40]!r} is not {times.example(layout)}"
            raise ComplabelError(f"{fields.place(faults[0])}: {found}; {cure}")
        values, _ = _as_times(fields, other)
    return values[fields.codes]


def _as_times(fields: Fields, layout: str) -> tuple[np.ndarray, list[str]]:
    """The seconds of each spelling, and the spellings that are neither times nor gaps."""
    values = times.seconds(fields.spellings, layout)
    faulty = np.isnan(values) & ~is_gap(pa.chunked_array([fields.spellings], "string")).to_numpy()
    return values, list(compress(fields.spellings, faulty))


def _unit(column: pa.ChunkedArray, firsts: dict[str, int], known: str | None, where: Where, cure: str) -> str:
    """A column's unit, given the first row with each. A plain 5 may be $5, but it may be 5% or 500%."""
    unit, source = known, f"the model's training values, which had {repr(known) if known else 'none'}"
    for found in sorted(firsts, key=firsts.__getitem__):
        field = repr(spelt(column[firsts[found]].as_py())[:40])
        if unit is not None and unit != found and ((unit and found) or "%" in (unit, found)):
            cure = cure if known is None else "write the column as it was in training"
            raise ComplabelError(f"{where(firsts[found])}: {field} has another unit than {source}; {cure}")
        if not unit:
            unit, source = found, field
    return unit or ""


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


def _tidied(fields: Fields) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's code, and the vocabulary."""
    vocabulary: dict[str, int] = {}
    codes = [vocabulary.setdefault(text, len(vocabulary)) for text in map(tidy, fields.spellings)]
    return np.array(codes, np.intc)[fields.codes], tuple(vocabulary)


def _refuse_totals(table: TabularFile, columns: list[np.ndarray]) -> None:
    summed = [values for values in columns if np.count_nonzero(np.nan_to_num(values[:-1])) > 2]
    sums = sum(np.isclose(np.nansum(each[:-1], dtype=float), each[-1], rtol=1e-4) for each in summed)
    is_named = any(_TOTAL.search(spelt(column[-1].as_py())) for column in table.columns)
    if sums >= (1 if is_named else max(4, len(summed) - 1)):  # with no such word, a few could agree by chance
        raise ComplabelError(f"row {table.numbers[-1]} holds the sums of the columns; delete that row")
