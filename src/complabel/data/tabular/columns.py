"""Feature columns as compact arrays: numbers as float32, and text as codes."""

import re
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from complabel.data.tabular import decimals, limits, lists
from complabel.data.tabular.delimited import TabularFile, fold, tidy
from complabel.data.tabular.reading import Block
from complabel.errors import ComplabelError

_GAPS = ("", "-", "'-", "?", ".", "NA", "N/A", "#N/A", "NaN", "None", "null", "<NA>")
MISSING = frozenset(form for gap in _GAPS for form in (gap, gap.lower(), gap.upper(), gap.title()))
OTHER = -1  # the code of a text that is not in the vocabulary

_MAX_VOCABULARY = 20_000  # bounds the memory that a column of ids or remarks can take
_FEW_VALUES = 20
_INFINITE = re.compile(r"'?[+-]?(inf|infinity|∞)", re.IGNORECASE)
_WITH_UNIT = re.compile(r"-?[$€£¥] ?-?\d[\d.,]*|-?\d[\d.,]*\s?[%$€£¥]|-?\d+([.,]\d+\s?|\s)[^\W\d]{1,3}")
_CODE = re.compile(r"[^\W\d_]+[^\d]*\d[\w\s./-]*|\d+[/-]?[^\W\d_][\w./-]*")  # such as KL 1234 or 85123A
_MARK = re.compile(r"\d[.,]|[.,]\d")
_TOTAL = re.compile(r"\b(totals?|sum|summe|gesamt)\b", re.IGNORECASE)

Content = Sequence[str] | int | None


@dataclass(frozen=True)
class FeatureColumn:
    name: str
    values: (
        np.ndarray
    )  # numbers with NaN for a gap, [n, length] for lists of them, or positions in the vocabulary
    vocabulary: tuple[str, ...] | None  # None in a column of numbers


class ColumnReader:
    """Collects feature columns block by block.

    `known` says what each column holds: None for numbers, the length of its lists of numbers, or a fitted
    model's categories. Without it, the first block in which a column has values decides.
    With `strict`, every field must be a number or a list of numbers.
    """

    def __init__(
        self,
        table: TabularFile,
        indices: Sequence[int],
        known: Mapping[int, Content] | None = None,
        strict: bool = False,
    ) -> None:
        self._table, self._indices, self._learning, self._strict = table, indices, known is None, strict
        self._numbers: dict[int, array] = {}
        self._lists: dict[int, tuple[array, int]] = {}
        self._texts: dict[int, tuple[array, dict[str, int]]] = {}
        self._undecided = set(indices)
        self._count, self._last_row, self._last_fields = 0, 0, ""
        self._mark = "" if table.separator else "."
        for index, content in (known or {}).items():
            self._start(index, content)

    def add(self, block: Block) -> None:
        for index in sorted(self._undecided):
            if self._strict:
                self._start(index, _length_of_lists(list(block.columns[index])) or None)
            elif any(block.columns[index]):
                self._start(index, self._content(block, index))
        for index, numbers in self._numbers.items():
            numbers.frombytes(self._parse(block.columns[index], block, index).tobytes())
        for index, (numbers, length) in self._lists.items():
            limits.check_fields(self._count + len(block.rows), length, "numbers in a list")
            numbers.frombytes(self._parse(self._entries(block, index, length), block, index).tobytes())
        for index, (codes, vocabulary) in self._texts.items():
            fields = block.columns[index]
            code_of = {field: _code(tidy(field), vocabulary) for field in dict.fromkeys(fields)}
            codes.extend(map(code_of.__getitem__, fields))
        self._count += len(block.rows)
        self._last_row, self._last_fields = block.rows[-1], " ".join(fields[-1] for fields in block.columns)

    def finish(self) -> list[FeatureColumn]:
        for index in sorted(self._undecided):  # empty throughout
            self._start(index, None)
        columns = list(map(self._column, self._indices))
        if self._ends_in_totals([np.frombuffer(each, np.float32) for each in self._numbers.values()]):
            raise ComplabelError(f"row {self._last_row} holds the sums of the columns; delete that row")
        return columns

    def _column(self, index: int) -> FeatureColumn:
        name = self._table.header[index]
        if index in self._texts:
            codes, vocabulary = self._texts[index]
            return FeatureColumn(name, np.frombuffer(codes, np.intc), tuple(vocabulary))
        if index in self._lists:
            numbers, length = self._lists[index]
            return FeatureColumn(name, np.frombuffer(numbers, np.float32).reshape(-1, length), None)
        return FeatureColumn(name, np.frombuffer(self._numbers[index], np.float32), None)

    def _start(self, index: int, content: Content) -> None:
        """Any rows so far were empty in this column."""
        self._undecided.discard(index)
        if content is None:
            self._numbers[index] = array("f", [np.nan]) * self._count
        elif isinstance(content, int):
            self._lists[index] = array("f", [np.nan]) * (self._count * content), content
        else:
            vocabulary = {text: code for code, text in enumerate(content)}
            self._texts[index] = array("i", [0]) * self._count, vocabulary

    def _content(self, block: Block, index: int) -> Content:
        """A few words among many numbers are faults to report, and no reason to treat numbers as text."""
        fields = block.columns[index]
        filled = [field for field in fields if field not in MISSING]
        if length := _length_of_lists(filled):
            return length
        distinct = list(set(filled))
        numbers = {
            field
            for field, value in zip(distinct, decimals.parse_all(distinct, "."), strict=True)
            if value is not None or decimals.parse(field, ",") is not None or _INFINITE.fullmatch(field)
        }
        others = [field for field in distinct if field not in numbers]
        with_units = set(filter(_WITH_UNIT.fullmatch, others))
        codes = set(filter(_CODE.fullmatch, others)) - with_units
        if len(codes) >= max(3, len(others) / 2) and all(map(str.isdecimal, numbers)):
            return [""]  # some codes just happen to have no letter
        if sum(field in numbers for field in filled) >= (0.2 if len(numbers) > _FEW_VALUES else 0.9) * len(
            filled
        ):
            return None
        if len(with_units) > max(_FEW_VALUES, len(distinct) / 2):
            at = next(at for at, field in enumerate(fields) if field in with_units)
            raise ComplabelError(
                f"{self._table.where(block.rows[at], index)}: {fields[at]!r} is a number with a unit; "
                "write plain numbers, or leave the column out with --ignore"
            )
        return [""]

    def _entries(self, block: Block, index: int, length: int) -> list[str]:
        """The entries of all lists in a column, one list after the other."""
        entries = []
        for row, field in zip(block.rows, block.columns[index], strict=True):
            listed = [] if field in MISSING else lists.entries(field)
            if listed is None or len(listed) not in (0, length):
                found = repr(field[:40]) if listed is None else f"{len(listed):,}"
                where = self._table.where(row, index)
                raise ComplabelError(f"{where}: expected a list of {length:,} numbers, found {found}")
            entries += listed or [""] * length
        return entries

    def _parse(self, fields: Sequence[str], block: Block, index: int) -> np.ndarray:
        mark = "." if index in self._lists else self._decimal_mark(fields)
        if (plain := decimals.parse_plain(fields, mark)) is not None:
            return plain.astype(np.float32)
        gaps = [] if self._strict else [at for at, field in enumerate(fields) if field in MISSING]
        fields = list(fields)
        for at in gaps:
            fields[at] = "0"
        values = np.array(decimals.parse_all(fields, mark), np.float32)  # None becomes NaN
        if np.isnan(values).any():
            at = int(np.isnan(values).argmax())
            where = self._table.where(block.rows[at * len(block.rows) // len(fields)], index)
            cure = "; correct or empty the field" + ", or leave the column out with --ignore" * self._learning
            raise ComplabelError(
                f"{where}: {decimals.complaint(fields[at], mark)}{cure * (not self._strict)}"
            )
        values[gaps] = np.nan
        return values

    def _decimal_mark(self, fields: Sequence[str]) -> str:
        # Asked only when needed, since in a file of whole numbers the search would read every row.
        text = "" if self._mark else decimals.joined(fields)
        if ("." in text or "," in text) and _MARK.search(text):
            self._mark = decimals.mark_of(self._table, list(self._numbers))
        return self._mark or "."

    def _ends_in_totals(self, columns: list[np.ndarray]) -> bool:
        summed = [values for values in columns if np.count_nonzero(np.nan_to_num(values[:-1])) > 2]
        sums = sum(np.isclose(np.nansum(each[:-1], dtype=float), each[-1], rtol=1e-4) for each in summed)
        if _TOTAL.search(self._last_fields):
            return bool(sums)
        return bool(sums >= max(4, len(summed) - 1))  # with no such word, a few could agree by chance


def _code(text: str, vocabulary: dict[str, int]) -> int:
    if len(vocabulary) < _MAX_VOCABULARY:
        return vocabulary.setdefault(text, len(vocabulary))
    return vocabulary.get(text, vocabulary.get(fold(text), OTHER))


def _length_of_lists(filled: list[str]) -> int:
    """The length of the lists of numbers in a column, if nearly all have the same, and otherwise 0."""
    top = [lists.entries(field) or [] for field in filled[:_FEW_VALUES]]
    lengths = [
        len(listed) for listed in top if None not in decimals.parse_all(list(set(listed) - MISSING), ".")
    ]
    length = max(lengths, key=lengths.count, default=0)
    return length if lengths.count(length) >= 0.9 * len(top) else 0
