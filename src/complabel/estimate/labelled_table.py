"""What fitting and evaluating share: the options that describe a table's labels, and reading it by them."""

import csv
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from complabel.errors import ComplabelError, option
from complabel.estimate.labelled_rows import LabelledRows, StatedModel
from complabel.labels.model import check_label_model
from complabel.tables import paths
from complabel.tables.answers import AnswerWords
from complabel.tables.classes import Classes
from complabel.tables.columns import FeatureColumn, Prose
from complabel.tables.ids import is_id_name
from complabel.tables.items import MOST_ROWS, Items, distinct, find_items, first_rows, words_of
from complabel.tables.labelling import FileLabels, LabelColumns, read_labels
from complabel.tables.reading import TableSource, open_table
from complabel.tables.table import Fields, TabularFile, listing, spelt
from complabel.tables.transition import read_transition

Names = str | Sequence[str]
# `simulate` writes the labels into columns of these names, and vouches for them by a column of ones.
SIMULATED, DRAWN = {"not", "asked", "answer"}, "drawn_at_random"
_USUAL_ANSWERS = 10  # about an item, at most
_FEWEST_WORDS = 4  # on average, in texts that tell items


@dataclass(frozen=True)
class LabelOptions:
    """The label options of the commands `fit` and `evaluate` (docs/own-labels.md)."""

    ruled_out: Names = ()
    true: str | None = None
    asked: str | None = None
    answer: str | None = None
    candidates: str | None = None
    item: str | None = None
    labeller: str | None = None
    classes: str | Sequence[object] | None = None
    ignore: Names = ()
    noise_rate: float | None = None
    transition: str | PathLike[str] | ArrayLike | None = None
    yes: Names = ()
    no: Names = ()
    skip: Names = ()
    random: bool = False

    def __post_init__(self) -> None:
        self.columns().words.meanings()  # a fault in the options is none of a file's

    def columns(self) -> LabelColumns:
        asked, answer = option("asked"), option("answer")
        if (self.asked is None) != (self.answer is None):
            raise ComplabelError(
                f"{asked} and {answer} go together: the class asked about, and the yes or no"
            )
        words = AnswerWords(
            *(
                [word for text in _several(each) for word in _split(text)]
                for each in (self.yes, self.no, self.skip)
            )
        )
        columns = LabelColumns(
            _several(self.ruled_out), self.true, self.asked, self.answer, self.candidates, words
        )
        if not columns.names:
            others = ", ".join(map(option, ("ruled_out", "true", "candidates")))
            raise ComplabelError(f"name the labels: give a column to {others}, or {asked} and {answer}")
        return columns

    def open(self, source: TableSource) -> TabularFile:
        """Read a table, with a column for each of these options that names a path into lists."""
        table = open_table(source, self.columns().names[0])
        for name in self._names():
            paths.add_column(table, name)
        return table

    def stated_classes(self) -> Classes | None:
        if self.classes is None:
            return None
        try:
            return Classes(
                _split(self.classes) if isinstance(self.classes, str) else list(map(spelt, self.classes))
            )
        except ComplabelError as error:
            raise ComplabelError(f"{option('classes')}: {error}") from error

    def matrix(self, classes: Classes) -> np.ndarray | None:
        """The transition matrix, if one is given. The noise rate is checked here too."""
        given = self.transition
        matrix = read_transition(Path(given), classes) if isinstance(given, str | PathLike) else given
        check_label_model(len(classes), self.noise_rate or 0.0, matrix)
        return None if matrix is None else np.asarray(matrix, float)

    def not_features(self, table: TabularFile, wanted: Collection[str | None] = ()) -> set[int]:
        """The positions of the columns of labels, labellers and, unless `wanted`, items; and the ignored."""
        uses = dict.fromkeys(map(table.index, self.columns().names), "labels")
        for name, column in (("item", self.item), ("labeller", self.labeller)):
            if column is None:
                continue
            if use := uses.get(table.index(column)):
                raise ComplabelError(
                    f"the column {column!r} holds {use}, so it cannot also be the {option(name)}"
                )
            uses[table.index(column)] = f"{name}s"
        roots = [root for root in [*map(paths.root, self._names()), DRAWN] if root in table]
        others = {*uses, *map(table.index, roots)}
        others -= {table.index(name) for name in wanted if name and uses.get(table.index(name)) == "items"}
        return others | set(map(table.index, column_names(self.ignore, table)))

    def are_random(self, table: TabularFile, rows: np.ndarray) -> bool:
        """Whether the user states that the labels of these rows are random and right, or `simulate` does."""
        if self.random or DRAWN not in table or not {*self.columns().names} <= {*SIMULATED, self.true}:
            return self.random
        drawn = table.fields(table.index(DRAWN))
        return {drawn.spellings[code] for code in distinct(drawn.codes[rows])} <= {"1", "1.0"}

    def _names(self) -> list[str]:
        return [*self.columns().names, *filter(None, (self.item, self.labeller))]


@dataclass(frozen=True)
class LabelledTable:
    """A table's features and labels as compact arrays, without its text."""

    labels: FileLabels
    columns: list[FeatureColumn]
    numbers: np.ndarray  # of the rows, in the file
    ids: Fields | None  # of the items, as stated
    possible_ids: dict[str, np.ndarray]  # or else the codes of the columns that might be those
    labellers: Fields | None
    are_random: bool
    notes: list[str]

    @classmethod
    def read(
        cls,
        table: TabularFile,
        columns: list[FeatureColumn],
        options: LabelOptions,
        classes: Classes | None,
        settled: Collection[int] = (),
    ) -> "LabelledTable":
        """The columns at `settled` are known to hold no ids."""
        labels = read_labels(table, options.columns(), classes)
        if not len(labels.labelled):
            raise ComplabelError(f"no row has a label in the column {options.columns().names[0]!r}")
        ids, labellers = (
            # Without its `where`, which would keep the table in memory.
            None if name is None else replace(table.fields(table.index(name)), where=str)
            for name in (options.item, options.labeller)
        )
        possible_ids = {} if ids else _possible_ids(table, {*options.not_features(table), *settled}, columns)
        are_random = options.are_random(table, np.flatnonzero(labels.said.any(1)))
        notes = table.notes() + labels.notes
        return cls(labels, columns, table.numbers, ids, possible_ids, labellers, are_random, notes)

    def labelled_rows(
        self, columns: Sequence[FeatureColumn], options: LabelOptions
    ) -> tuple[LabelledRows, Items, list[str]]:
        """The labels of all rows; their items, which the ids and `columns` tell; and a note on those."""
        labels, count = self.labels, len(self.numbers)
        values = [column.values.astype(np.float32, copy=False) for column in columns]
        prose = [column for column in columns if tells_items(column)]
        items = find_items(
            np.column_stack(values or [np.arange(count, dtype=np.float32)]),
            None if self.ids is None else self.ids.codes - 1,
            texts_of(prose, np.arange(count)) if prose else None,
        )
        found = LabelledRows(
            labels.classes.names,
            labels.said,
            labels.true,
            items=items.voters,
            groups=items.groups,
            weights=np.ones(count),
            skipped=labels.skipped,
            stated=StatedModel(options.noise_rate, options.matrix(labels.classes), self.are_random),
            answers=labels.answers,
            labellers=self.labellers.codes if self.labellers else None,
            labeller_names=self.labellers.spellings if self.labellers else (),
            conflicts=labels.conflicts,
        )
        rows, size = len(labels.labelled), len(distinct(items.groups[labels.labelled]))
        how = "" if self.ids else f", judging by their values; {option('item')} names others"
        return found, items, [f"The {rows:,} labelled rows belong to {size:,} items{how}."] * (size < rows)

    def repeated_ids(self, items: Items) -> str | None:
        """Find columns that may name larger items: each of their values is in a few of the `items`."""
        rows, repeated = self.labels.labelled[first_rows(items.groups[self.labels.labelled])], []
        for name, codes in self.possible_ids.items():
            sizes = np.unique(codes[rows][codes[rows] > 0], return_counts=True)[1]
            fewest, most = (
                (_USUAL_ANSWERS, MOST_ROWS / 2) if is_id_name(name) else (MOST_ROWS, _USUAL_ANSWERS)
            )
            if len(sizes) > fewest and 1.1 < sizes.mean() <= most:
                repeated.append(name)
        if not repeated:
            return None
        return (
            f"ids seem to repeat in {listing(repeated)}, so one item may count several times. Give the "
            f"column to {option('item')} if it names items, and else to {option('ignore')} or, in fitting, "
            f"to {option('categories')}."
        )


def texts_of(columns: Sequence[FeatureColumn], rows: np.ndarray) -> list[str]:
    """Each row's prose, from all these columns."""
    texts = (np.array(column.vocabulary, object)[column.values[rows]] for column in columns)
    return list(map(" ".join, zip(*texts, strict=True)))


def tells_items(column: FeatureColumn) -> bool:
    """Whether a column is prose, and not names or a few stock phrases."""
    texts = column.vocabulary or ()
    if not isinstance(column.kind, Prose) or len(texts) <= MOST_ROWS:
        return False
    return bool(np.mean([len(words_of(text)) for text in texts[:1000]]) >= _FEWEST_WORDS)


def _possible_ids(
    table: TabularFile, excluded: Collection[int], columns: Sequence[FeatureColumn]
) -> dict[str, np.ndarray]:
    """The columns that are named like ids, or were read as text. The code 0 is a gap."""
    texts = {column.name for column in columns if column.vocabulary is not None}
    return {
        name: table.fields(at).codes
        for at, name in enumerate(table.header)
        if at not in excluded and (is_id_name(name) or name in texts)
    }


def column_names(given: Names, table: TabularFile) -> list[str]:
    """The names in an option that takes columns, where commas may separate them."""
    header = set(table.header)
    return [name for text in _several(given) for name in ([text] if text in header else _split(text))]


def _several(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def _split(text: str) -> list[str]:
    """Split at commas. As in CSV, quotation marks keep a name with a comma whole."""
    fields = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [field.strip() for field in fields if field.strip()]
