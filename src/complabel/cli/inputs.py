"""What `fit` and `evaluate` share: the label options, and one pass over a labelled file."""

import csv
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from complabel.cli.progress import progress
from complabel.data.tabular.classes import Classes
from complabel.data.tabular.columns import ColumnReader, FeatureColumn
from complabel.data.tabular.delimited import TabularFile
from complabel.data.tabular.labelling import CodedColumn, FileLabels, LabelColumns, LabelReader
from complabel.data.tabular.reading import blocks
from complabel.data.tabular.transition import read_transition
from complabel.errors import ComplabelError
from complabel.estimator.items import find_items
from complabel.labels.model import check_label_model


@dataclass(frozen=True)
class LabelledFile:
    labels: FileLabels
    columns: list[FeatureColumn]
    numbers: Sequence[int]  # of the rows, in the file
    groups: np.ndarray | None  # a code for each row's field in the column of --item, and -1 for none
    notes: list[str]

    def items(self, columns: Sequence[FeatureColumn]) -> tuple[np.ndarray, list[str]]:
        """The item of each labelled row, judged by --item and by `columns`, and notes on that."""
        rows = self.labels.labelled
        values = [column.values[rows].reshape(len(rows), -1) for column in columns]
        x = np.hstack([np.zeros((len(rows), 1)), *values], dtype=np.float32)
        items, telling = find_items(x, None if self.groups is None else self.groups[rows])
        if items.max() + 1 < len(rows):
            return items, [f"The {len(rows):,} labelled rows belong to {items.max() + 1:,} items."]
        if telling or self.groups is not None:
            return items, []
        return items, [
            "Rows with equal features count as separate items, since the columns have few values. "
            "If an item has several rows, name its column with --item."
        ]


def label_columns(options: Namespace) -> LabelColumns:
    asked, answer = options.asked, options.answer
    columns = LabelColumns(tuple(options.ruled_out), options.true, asked, answer, options.candidates)
    if (asked is None) != (answer is None):
        raise ComplabelError("--asked and --answer go together: the class asked about, and the yes or no")
    if not columns.names:
        raise ComplabelError(
            "name the labels: --not COLUMN, --is COLUMN, --candidates COLUMN, "
            "or --asked COLUMN --answer COLUMN"
        )
    return columns


def given_classes(options: Namespace) -> Classes | None:
    if options.classes is None:
        return None
    try:
        return Classes(_names(options.classes))
    except ComplabelError as error:
        raise ComplabelError(f"--classes: {error}") from error


def column_names(texts: Sequence[str], table: TabularFile) -> list[str]:
    """From the values of an option that takes columns, separated by commas."""
    return [name for text in texts for name in ([text] if text in table.header else _names(text))]


def not_features(options: Namespace, table: TabularFile, labels: LabelReader) -> set[int]:
    if options.item is not None and table.index(options.item) in labels.indices:
        raise ComplabelError(f"the column {options.item!r} holds labels, so it cannot also be the --item")
    names = column_names(options.ignore, table) + [options.item] * (options.item is not None)
    return {*map(table.index, names), *labels.indices}


def read(options: Namespace, table: TabularFile, labels: LabelReader, features: ColumnReader) -> LabelledFile:
    item = None if options.item is None else CodedColumn(table.index(options.item))
    with progress("Reading", "rows") as report:
        for block in blocks(table, report):
            labels.add(block)
            features.add(block)
            if item:
                item.add(block)
    columns = features.finish()  # first, since it explains a row of totals better
    found = labels.finish()
    if not len(found.labelled):
        raise ComplabelError(f"no row has a label in the column {table.header[labels.indices[0]]!r}")
    groups = item.codes - 1 if item else None
    return LabelledFile(found, columns, labels.rows, groups, table.notes + found.notes)


def transition(options: Namespace, classes: Classes) -> np.ndarray | None:
    """The matrix, if one is given. A noise rate is checked here too."""
    matrix = read_transition(options.transition, classes) if options.transition else None
    check_label_model(len(classes), options.noise_rate or 0.0, matrix)
    return matrix


def _names(text: str) -> list[str]:
    """Split at commas. As in CSV, quotation marks keep a name with a comma whole."""
    fields = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [field.strip() for field in fields if field.strip()]
