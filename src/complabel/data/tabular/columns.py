"""Feature columns as compact arrays: numbers as float32, and text as codes."""

import re
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from complabel.data.tabular import decimals
from complabel.data.tabular.delimited import TabularFile, fold
from complabel.data.tabular.reading import Block
from complabel.errors import ComplabelError

_GAPS = ("", "-", "'-", "?", ".", "NA", "N/A", "#N/A", "NaN", "None", "null", "<NA>")
MISSING = frozenset(form for gap in _GAPS for form in (gap, gap.lower(), gap.upper(), gap.title()))
OTHER = -1  # the code of a text that is not in the vocabulary

_MAX_VOCABULARY = 20_000  # bounds the memory that a column of ids or remarks can take
_FEW_VALUES = 20
_INFINITE = re.compile(r"'?[+-]?(inf|infinity|∞)", re.IGNORECASE)
_WITH_UNIT = re.compile(r"-?[$€£¥] ?-?\d[\d.,]*|-?\d[\d.,]*\s?[%$€£¥]|-?\d+([.,]\d+\s?|\s)[^\W\d]{1,3}")
_TOTAL = re.compile(r"\b(totals?|sum|summe|gesamt)\b", re.IGNORECASE)


@dataclass(frozen=True)
class FeatureColumn:
    name: str
    values: np.ndarray  # numbers with NaN for a gap, or positions in the vocabulary
    vocabulary: tuple[str, ...] | None  # None in a column of numbers


class ColumnReader:
    """Collects feature columns block by block.

    `known` gives a fitted model's categories for each column, or None for numbers. Without it, the first
    block in which a column has values decides what it holds.
    """

    def __init__(
        self,
        table: TabularFile,
        indices: Sequence[int],
        known: Mapping[int, Sequence[str] | None] | None = None,
    ) -> None:
        self._table, self._indices, self._learning = table, indices, known is None
        self._numbers: dict[int, array] = {}
        self._texts: dict[int, tuple[array, dict[str, int]]] = {}
        self._count, self._last_row, self._last_cells = 0, 0, ""
        self._mark = "" if table.separator else "."
        for index, categories in (known or {}).items():
            self._start(index, categories)

    def add(self, block: Block) -> None:
        for index in self._indices:
            cells = block.columns[index]
            if index not in self._numbers and index not in self._texts and any(cells):
                self._start(index, None if self._holds_numbers(block, index) else [""])
        for index, numbers in self._numbers.items():
            numbers.frombytes(self._parse(block, index).tobytes())
        for index, (codes, vocabulary) in self._texts.items():
            cells = block.columns[index]
            code_of = {cell: self._code(fold(cell), vocabulary) for cell in dict.fromkeys(cells)}
            codes.extend(map(code_of.__getitem__, cells))
        self._count += len(block.rows)
        self._last_row, self._last_cells = block.rows[-1], " ".join(cells[-1] for cells in block.columns)

    def finish(self) -> list[FeatureColumn]:
        columns = []
        for index in self._indices:
            name = self._table.header[index]
            if index in self._texts:
                codes, vocabulary = self._texts[index]
                columns.append(FeatureColumn(name, np.frombuffer(codes, np.intc), tuple(vocabulary)))
                continue
            if index not in self._numbers:  # empty throughout
                self._start(index, None)
            columns.append(FeatureColumn(name, np.frombuffer(self._numbers[index], np.float32), None))
        if self._ends_in_totals([column.values for column in columns if column.vocabulary is None]):
            raise ComplabelError(f"row {self._last_row} holds the sums of the columns; delete that row")
        return columns

    def _start(self, index: int, categories: Sequence[str] | None) -> None:
        """Any rows so far were empty in this column."""
        if categories is None:
            self._numbers[index] = array("f", [np.nan]) * self._count
        else:
            vocabulary = {text: code for code, text in enumerate(categories)}
            self._texts[index] = array("i", [0]) * self._count, vocabulary

    def _code(self, text: str, vocabulary: dict[str, int]) -> int:
        if self._learning and len(vocabulary) < _MAX_VOCABULARY:
            return vocabulary.setdefault(text, len(vocabulary))
        return vocabulary.get(text, OTHER)

    def _holds_numbers(self, block: Block, index: int) -> bool:
        """A few words among many numbers are faults to report, and no reason to treat numbers as text."""
        cells = block.columns[index]
        filled = [cell for cell in cells if cell not in MISSING]
        distinct = list(set(filled))
        plain = decimals.parse_all(distinct, ".")
        numbers = {
            cell
            for cell, value in zip(distinct, plain, strict=True)
            if value is not None or decimals.parse(cell, ",") is not None or _INFINITE.fullmatch(cell)
        }
        count = sum(cell in numbers for cell in filled)
        if count >= (0.2 if len(numbers) > _FEW_VALUES else 0.9) * len(filled):
            return True
        with_units = {cell for cell in distinct if _WITH_UNIT.fullmatch(cell)}
        if len(with_units) > max(_FEW_VALUES, len(distinct) / 2):
            at = next(at for at, cell in enumerate(cells) if cell in with_units)
            raise ComplabelError(
                f"{self._table.where(block.rows[at], index)}: {cells[at]!r} is a number with a unit; "
                "write plain numbers, or leave the column out with --ignore"
            )
        return False

    def _parse(self, block: Block, index: int) -> np.ndarray:
        cells = list(block.columns[index])
        gaps = [] if MISSING.isdisjoint(cells) else [at for at, cell in enumerate(cells) if cell in MISSING]
        for at in gaps:
            cells[at] = "0"
        # Asked only now, since in a file of whole numbers the search would read every row.
        if not self._mark and ("." in (joined := "".join(cells)) or "," in joined):
            self._mark = decimals.mark_of(self._table, list(self._numbers))
        mark = self._mark or "."
        values = np.array(decimals.parse_all(cells, mark), np.float32)  # None becomes NaN
        if np.isnan(values).any():
            at = int(np.isnan(values).argmax())
            cure = ", or leave the column out with --ignore" if self._learning else ""
            raise ComplabelError(
                f"{self._table.where(block.rows[at], index)}: {decimals.complaint(cells[at], mark)}; "
                f"correct or empty the cell{cure}"
            )
        values[gaps] = np.nan
        return values

    def _ends_in_totals(self, columns: list[np.ndarray]) -> bool:
        summed = [values for values in columns if np.count_nonzero(np.nan_to_num(values[:-1])) > 2]
        sums = sum(np.isclose(np.nansum(each[:-1], dtype=float), each[-1], rtol=1e-4) for each in summed)
        if _TOTAL.search(self._last_cells):
            return bool(sums)
        return bool(sums >= max(4, len(summed) - 1))  # with no such word, a few could agree by chance
