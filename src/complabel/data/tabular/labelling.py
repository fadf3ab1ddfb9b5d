"""From label columns to the mask of the classes that each row rules out."""

from array import array
from collections import Counter
from dataclasses import dataclass

import numpy as np

from complabel.data.tabular import limits
from complabel.data.tabular.classes import Classes, infer, key
from complabel.data.tabular.columns import MISSING
from complabel.data.tabular.delimited import TabularFile, fold
from complabel.data.tabular.reading import Block
from complabel.errors import ComplabelError

_ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "1.0"], 1),
    **dict.fromkeys(["no", "n", "false", "f", "0", "0.0"], -1),
}


@dataclass(frozen=True)
class LabelColumns:
    ruled_out: tuple[str, ...] = ()
    true: str | None = None
    asked: str | None = None
    answer: str | None = None

    @property
    def names(self) -> list[str]:
        return [name for name in (*self.ruled_out, self.true, self.asked, self.answer) if name is not None]


@dataclass(frozen=True)
class FileLabels:
    classes: Classes
    ruled_out: np.ndarray  # rows by classes; a true label rules out all the others
    notes: list[str]

    @property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.ruled_out.any(axis=1))


class _Cells:
    """One label column, as a code for each row and the spelling of each code."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.spellings = {"": 0}
        self._codes = array("i")

    def add(self, block: Block) -> None:
        spellings = self.spellings
        self._codes.extend(spellings.setdefault(cell, len(spellings)) for cell in block.columns[self.index])

    @property
    def codes(self) -> np.ndarray:
        return np.frombuffer(self._codes, np.intc)

    def first(self, spelling: str) -> int:
        return int((self.codes == self.spellings[spelling]).argmax())


class LabelReader:
    """Collects label columns block by block. Without `classes`, the file's own names are the classes."""

    def __init__(self, table: TabularFile, columns: LabelColumns, classes: Classes | None) -> None:
        self._table, self._columns, self._classes = table, columns, classes
        self.indices = [table.index(name) for name in columns.names]
        for index, count in Counter(self.indices).items():
            if count > 1:
                raise ComplabelError(f"the column {table.header[index]!r} is given for two label options")
        self._cells = {name: _Cells(index) for name, index in zip(columns.names, self.indices, strict=True)}
        self._naming = [cells for name, cells in self._cells.items() if name != columns.answer]
        self._keys = {""}
        self.rows = array("q")  # each row's number in the file

    def add(self, block: Block) -> None:
        self.rows.extend(block.rows)
        for cells in self._cells.values():
            cells.add(block)
        for cells in self._naming:
            column = block.columns[cells.index]
            for cell in dict.fromkeys(column):
                if fault := self._fault(cell):
                    where = self._table.where(block.rows[column.index(cell)], cells.index)
                    raise ComplabelError(f"{where}: {fault}")

    def finish(self) -> FileLabels:
        columns, classes = self._columns, self._classes or self._infer()
        limits.check_cells(len(self.rows), len(classes), "classes")
        denied = np.zeros((len(self.rows), len(classes)), bool)
        affirmed = np.zeros_like(denied)
        for name in columns.ruled_out:
            denied |= self._mask(self._cells[name], classes, several=True)
        if columns.true is not None:
            affirmed |= self._mask(self._cells[columns.true], classes)
        if columns.asked is not None and columns.answer is not None:
            cells = self._cells[columns.asked]
            asked, answers = self._mask(cells, classes), self._answers(self._cells[columns.answer])
            self._refuse((answers != 0) & (cells.codes == 0), "has an answer, but no class was asked about")
            denied |= asked & (answers < 0)[:, None]
            affirmed |= asked & (answers > 0)[:, None]
        self._refuse((denied & affirmed).any(axis=1), "contradicts itself: it rules out its own true class")
        self._refuse(affirmed.sum(axis=1) > 1, "contradicts itself: it has two true classes")
        self._refuse(denied.all(axis=1), "rules out every class; if there are more, list all with --classes")
        known = affirmed.any(axis=1)
        denied[known] = ~affirmed[known]
        return FileLabels(classes, denied, self._notes(classes, denied))

    def _fault(self, cell: str) -> str | None:
        """What can be refused at once, without reading on."""
        if "\n" in cell or "\r" in cell:
            return "the class spans lines; is a quotation mark left open?"
        if self._classes is None:
            self._keys.add(key(cell))
            if len(self._keys) - 1 > limits.MAX_CLASSES:
                return f"more classes than the limit of {limits.MAX_CLASSES:,}; is this the right column?"
        return None

    def _infer(self) -> Classes:
        counts: Counter[str] = Counter()
        for cells in self._naming:
            counts.update(dict(zip(cells.spellings, np.bincount(cells.codes).tolist(), strict=True)))
        del counts[""]
        if not counts:
            raise ComplabelError(f"no row has a label in the column {self._columns.names[0]!r}")

        def where(spelling: str) -> str:
            return self._where(next(each for each in self._naming if spelling in each.spellings), spelling)

        return infer(counts, where, evenly_drawn=self._columns.names != [self._columns.true])

    def _mask(self, cells: _Cells, classes: Classes, several: bool = False) -> np.ndarray:
        masks = np.zeros((len(cells.spellings), len(classes)), bool)
        for spelling, code in cells.spellings.items():
            try:
                masks[code, classes.named_in(spelling, several) if spelling else []] = True
            except ComplabelError as error:
                raise ComplabelError(f"{self._where(cells, spelling)}: {error}") from error
        return masks[cells.codes]

    def _answers(self, cells: _Cells) -> np.ndarray:
        """1 for yes, -1 for no, and 0 for no answer."""
        for spelling in cells.spellings:
            if spelling not in MISSING and fold(spelling) not in _ANSWERS:
                where = self._where(cells, spelling)
                raise ComplabelError(f"{where}: expected yes or no, found {spelling[:40]!r}")
        return np.array([_ANSWERS.get(fold(spelling), 0) for spelling in cells.spellings])[cells.codes]

    def _where(self, cells: _Cells, spelling: str) -> str:
        return self._table.where(self.rows[cells.first(spelling)], cells.index)

    def _refuse(self, faulty: np.ndarray | np.bool_, fault: str) -> None:
        if faulty.any():
            at = int(faulty.argmax())
            found = ", ".join(
                f"column {self._table.header[cells.index]!r} has {list(cells.spellings)[cells.codes[at]]!r}"
                for cells in self._cells.values()
            )
            raise ComplabelError(f"row {self.rows[at]} ({found}) {fault}")

    def _notes(self, classes: Classes, ruled_out: np.ndarray) -> list[str]:
        notes = []
        if unlabelled := int((~ruled_out.any(axis=1)).sum()):
            notes.append(f"Rows without a label, left out: {unlabelled:,}.")
        for name in classes.names if self._classes is None else ():
            if name in MISSING:
                notes.append(f"{name!r} is read as a class. If it stands for no label, empty those cells.")
        return notes
