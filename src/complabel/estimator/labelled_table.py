"""What fitting and evaluating share: the options that describe a table's labels, and reading it by them."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from complabel.data.tabular import paths
from complabel.data.tabular.answers import AnswerWords
from complabel.data.tabular.classes import Classes
from complabel.data.tabular.columns import FeatureColumn
from complabel.data.tabular.labelling import FileLabels, LabelColumns, read_labels
from complabel.data.tabular.reading import TableSource, open_table
from complabel.data.tabular.table import Fields, TabularFile, spelt
from complabel.data.tabular.transition import read_transition
from complabel.errors import ComplabelError
from complabel.estimator.labelled_rows import LabelledRows, StatedModel
from complabel.estimator.repeated_items import (
    Repeats,
    as_matrix,
    find_repeats,
    possible_keys,
    repeats_of_predictions,
    voting_items,
)
from complabel.labels.model import check_label_model
from complabel.util.items import distinct, find_items, in_order
from complabel.util.option_names import option

Names = str | Sequence[str]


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

    def not_features(self, table: TabularFile) -> set[int]:
        """The positions of the columns that hold labels, items or labellers, or are ignored."""
        uses = dict.fromkeys(map(table.index, self.columns().names), "labels")
        for name, column in (("item", self.item), ("labeller", self.labeller)):
            if column is None:
                continue
            if use := uses.get(table.index(column)):
                raise ComplabelError(
                    f"the column {column!r} holds {use}, so it cannot also be the {option(name)}"
                )
            uses[table.index(column)] = f"{name}s"
        roots = [root for root in map(paths.root, self._names()) if root in table]
        return {*uses, *map(table.index, [*roots, *column_names(self.ignore, table)])}

    def _names(self) -> list[str]:
        return [*self.columns().names, *filter(None, (self.item, self.labeller))]


@dataclass(frozen=True)
class LabelledTable:
    """A table's features and labels as compact arrays, without its text."""

    labels: FileLabels
    columns: list[FeatureColumn]
    numbers: np.ndarray  # of the rows, in the file
    repeats: Repeats | None  # as stated, or as found
    labellers: Fields | None
    notes: list[str]

    @classmethod
    def read(
        cls,
        table: TabularFile,
        columns: list[FeatureColumn],
        options: LabelOptions,
        classes: Classes | None,
        predictions: int | None = None,
    ) -> "LabelledTable":
        """With no features in `columns`, the column at `predictions` helps to find the items."""
        labels = read_labels(table, options.columns(), classes)
        if not len(labels.labelled):
            raise ComplabelError(f"no row has a label in the column {options.columns().names[0]!r}")
        keys = possible_keys(table, {*options.not_features(table), predictions})
        repeats: Repeats | None
        if options.item is not None:
            repeats = Repeats(table.fields(table.index(options.item)).codes - 1, [options.item])
        elif predictions is None:
            repeats = find_repeats(table, columns, keys)
        else:
            repeats = repeats_of_predictions(table, predictions, keys)
        labellers = None
        if options.labeller is not None:  # without its `where`, which would keep the table in memory
            labellers = replace(table.fields(table.index(options.labeller)), where=str)
        return cls(labels, columns, table.numbers, repeats, labellers, table.notes() + labels.notes)

    def labelled_rows(
        self, columns: Sequence[FeatureColumn], options: LabelOptions
    ) -> tuple[LabelledRows, list[str]]:
        """The labels of all rows, and notes on their items, which the groups and `columns` tell."""
        labels, count = self.labels, len(self.numbers)
        x = as_matrix(columns, slice(None)) if columns else np.zeros((count, 1))
        groups, telling = find_items(x, self.repeats.items if self.repeats else None)
        if self.repeats:  # two items may have equal features, and yet differ in class
            items = in_order(np.where(self.repeats.items >= 0, self.repeats.items, -1 - groups))
        else:
            items = voting_items(x, groups)
        found = LabelledRows(
            labels.classes.names,
            labels.said,
            labels.true,
            items=items,
            groups=groups,
            weights=np.ones(count),
            skipped=labels.skipped,
            stated=StatedModel(options.noise_rate, options.matrix(labels.classes), options.random),
            answers=labels.answers,
            labellers=self.labellers.codes if self.labellers else None,
            labeller_names=self.labellers.spellings if self.labellers else (),
            conflicts=labels.conflicts,
        )
        rows, labelled_items = len(labels.labelled), len(distinct(groups[labels.labelled]))
        if labelled_items < rows:
            note = f"The {rows:,} labelled rows belong to {labelled_items:,} items"
            if self.repeats and options.item is None:
                keys = self.repeats.keys
                shown = repr(keys[0]) if len(keys) == 1 else "their values"
                note += f", judging by {shown}; {option('item')} overrules that"
            return found, [f"{note}."]
        if columns and not telling and self.repeats is None:
            return found, [
                "Rows with equal features count as separate items, since the columns have few values. "
                f"If an item has several rows, name its column with {option('item')}."
            ]
        return found, []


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
