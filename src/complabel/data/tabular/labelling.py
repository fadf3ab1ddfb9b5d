"""From label columns to the mask of the classes that each row rules out."""

from array import array
from collections import Counter
from dataclasses import dataclass

import numpy as np

from complabel.data.tabular import limits, lists
from complabel.data.tabular.classes import Classes, infer, key, merging_notes
from complabel.data.tabular.columns import MISSING
from complabel.data.tabular.delimited import TabularFile, fold
from complabel.data.tabular.reading import Block
from complabel.errors import ComplabelError

_ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "1.0", "accept"], 1),
    **dict.fromkeys(["no", "n", "false", "f", "0", "0.0", "reject"], -1),
    **dict.fromkeys(["ignore", "skip", "skipped"], 0),
}
_MOST_CONFLICTS = 0.1  # of the labelled rows; beyond that, a class is missing or the column is the wrong one


@dataclass(frozen=True)
class LabelColumns:
    ruled_out: tuple[str, ...] = ()
    true: str | None = None
    asked: str | None = None
    answer: str | None = None
    candidates: str | None = None  # lists the classes that are not ruled out

    @property
    def names(self) -> list[str]:
        names = (*self.ruled_out, self.true, self.asked, self.answer, self.candidates)
        return [name for name in names if name is not None]


@dataclass(frozen=True)
class FileLabels:
    classes: Classes
    ruled_out: np.ndarray  # rows by classes; a true label rules out all the others
    denied: np.ndarray  # the same from the complementary labels alone, which can contradict a true one
    true: np.ndarray  # each row's class in the column of true classes, or -1
    answers: np.ndarray  # 1 for yes, -1 for no, and 0 for no answer
    conflicts: int  # rows that rule out every class, and so count as unlabelled
    notes: list[str]

    @property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.ruled_out.any(axis=1))


class CodedColumn:
    """One column, as a code for each row and the spelling of each code. An empty field has the code 0."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.spellings = {"": 0}
        self._codes = array("i")

    def add(self, block: Block) -> None:
        known = self.spellings
        self._codes.extend(known.setdefault(field, len(known)) for field in block.columns[self.index])

    @property
    def codes(self) -> np.ndarray:
        return np.frombuffer(self._codes, np.intc)


class LabelReader:
    """Collects label columns block by block. Without `classes`, the file's own names are the classes."""

    def __init__(self, table: TabularFile, names: LabelColumns, classes: Classes | None) -> None:
        self._table, self._names, self._classes = table, names, classes
        self.indices = [table.index(name) for name in names.names]
        for index, count in Counter(self.indices).items():
            if count > 1:
                raise ComplabelError(f"the column {table.header[index]!r} is given for two label options")
        self._columns = dict(zip(names.names, map(CodedColumn, self.indices), strict=True))
        self._naming = {name: column for name, column in self._columns.items() if name != names.answer}
        self._keys = {""}
        self._read_as: dict[str, str] = {}  # the class of each spelling
        self.rows = array("q")  # each row's number in the file

    def add(self, block: Block) -> None:
        self.rows.extend(block.rows)
        for name, column in self._naming.items():
            fields = block.columns[column.index]
            for field in dict.fromkeys(fields):
                if field not in column.spellings and (fault := self._fault(field, name)):
                    where = self._table.where(block.rows[fields.index(field)], column.index)
                    raise ComplabelError(f"{where}: {fault}")
        for column in self._columns.values():
            column.add(block)

    def finish(self) -> FileLabels:
        names, classes = self._names, self._classes or self._infer()
        limits.check_fields(len(self.rows), len(classes), "classes")
        denied, affirmed, answers = self._weak_labels(classes)
        given = self._mask(names.true, classes)
        true = np.where(given.any(axis=1), given.argmax(axis=1), -1)
        self._refuse((denied & affirmed).any(axis=1), "contradicts itself: it rules out the class of its yes")
        ruled_out = np.where(affirmed.any(axis=1, keepdims=True), ~affirmed, denied)
        ruled_out[true >= 0] = ~given[true >= 0]
        conflicts, unlabelled = ruled_out.all(axis=1), ~ruled_out.any(axis=1)
        if conflicts.sum() > _MOST_CONFLICTS * (~unlabelled).sum():
            self._refuse(conflicts, "rules out every class; if there are more, list all with --classes")
        ruled_out[conflicts] = False
        counted = {
            "Rows that rule out every class, which shows that some labels are wrong, left out": conflicts,
            "Rows whose other labels contradict their true class, which is the one used": (true >= 0)
            & ((denied & given) | (affirmed & ~given)).any(axis=1),
        }
        notes = [f"Rows without a label, left out: {unlabelled.sum():,}."] if unlabelled.any() else []
        notes += [
            f"{what}: {rows.sum():,}; the first is row {self.rows[rows.argmax()]}."
            for what, rows in counted.items()
            if rows.any()
        ]
        notes += merging_notes(self._read_as) + ([] if self._classes else _gaps_as_classes(classes))
        return FileLabels(classes, ruled_out, denied, true, answers, int(conflicts.sum()), notes)

    def _weak_labels(self, classes: Classes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The masks of the classes that are denied and affirmed, and the answers."""
        names = self._names
        denied = self._mask(names.candidates, classes)
        denied ^= denied.any(axis=1, keepdims=True)
        for name in names.ruled_out:
            denied |= self._mask(name, classes)
        asked, answers = self._mask(names.asked, classes), self._answers()
        self._refuse((answers != 0) & ~asked.any(axis=1), "has an answer, but no class was asked about")
        return denied | (asked & (answers < 0)[:, None]), asked & (answers > 0)[:, None], answers

    def _has_several(self, name: str) -> bool:
        return name in self._names.ruled_out or name == self._names.candidates

    def _listed(self, field: str, name: str) -> list[str]:
        """The spellings in a field, as far as that can be told without knowing the classes."""
        listed = lists.entries(field)
        if listed is not None and (self._has_several(name) or len(listed) < 2):
            return listed
        if name == self._names.candidates:
            return [part.strip() for part in field.replace("|", ";").split(";") if part.strip()]
        return [field] if field else []

    def _fault(self, field: str, name: str) -> str | None:
        """What can be refused at once, without reading on."""
        if ("\n" in field or "\r" in field) and lists.entries(field) is None:
            return "the class spans lines; is a quotation mark left open?"
        if self._classes is None:
            self._keys.update(map(key, self._listed(field, name)))
            if len(self._keys) - 1 > limits.MAX_CLASSES:
                return f"more classes than the limit of {limits.MAX_CLASSES:,}; is this the right column?"
        return None

    def _infer(self) -> Classes:
        counts: Counter[str] = Counter()
        places: dict[str, tuple[CodedColumn, str]] = {}
        for name, column in self._naming.items():
            for field, count in zip(column.spellings, np.bincount(column.codes).tolist(), strict=True):
                for spelling in filter(None, self._listed(field, name)):
                    counts[spelling] += count
                    places.setdefault(key(spelling), (column, field))
        if not counts:
            raise ComplabelError(f"no row has a label in the column {self._names.names[0]!r}")
        evenly_drawn = bool(self._names.ruled_out or self._names.asked)
        return infer(counts, lambda name: self._where(*places[key(name)]), evenly_drawn)

    def _mask(self, name: str | None, classes: Classes) -> np.ndarray:
        """The classes that each row names in a column, and none if there is no such column."""
        if name is None:
            return np.zeros((len(self.rows), len(classes)), bool)
        column, several = self._columns[name], self._has_several(name)
        masks = np.zeros((len(column.spellings), len(classes)), bool)
        for field, code in list(column.spellings.items())[1:]:
            try:
                positions = classes.named_in(field, several)
            except ComplabelError as error:
                raise ComplabelError(f"{self._where(column, field)}: {error}") from error
            masks[code, positions] = True
            named = (classes.names[position] for position in positions)
            self._read_as.update(zip(classes.spellings_in(field, several), named, strict=True))
        return masks[column.codes]

    def _answers(self) -> np.ndarray:
        if self._names.answer is None:
            return np.zeros(len(self.rows), np.int8)
        column = self._columns[self._names.answer]
        for field in column.spellings:
            if field not in MISSING and fold(field) not in _ANSWERS:
                raise ComplabelError(
                    f"{self._where(column, field)}: expected yes or no, found {field[:40]!r}"
                )
        return np.array([_ANSWERS.get(fold(field), 0) for field in column.spellings], np.int8)[column.codes]

    def _where(self, column: CodedColumn, field: str) -> str:
        return self._table.where(self.rows[(column.codes == column.spellings[field]).argmax()], column.index)

    def _refuse(self, faulty: np.ndarray | np.bool_, fault: str) -> None:
        if faulty.any():
            at = int(faulty.argmax())
            found = ", ".join(
                f"column {self._table.header[each.index]!r} has {list(each.spellings)[each.codes[at]]!r}"
                for each in self._columns.values()
            )
            raise ComplabelError(f"row {self.rows[at]} ({found}) {fault}")


def _gaps_as_classes(classes: Classes) -> list[str]:
    """Notes on the names that usually mean "no label": NA and the like, and -1 beside 0, 1, 2 and so on."""
    keys = list(map(key, classes.names))
    abstains = len(keys) > 2 and all(spelt.isdecimal() for spelt in keys[1:]) and keys[0] == "-1"
    return [
        f"Warning: {name!r} is read as a class. If it stands for no label, empty those fields."
        for name in classes.names
        if name in MISSING or (abstains and name == classes.names[0])
    ]
