"""What `fit` and `evaluate` share: the label options, and one pass over a labelled file."""

import csv
from argparse import Namespace

import numpy as np

from complabel.cli.progress import progress
from complabel.data.tabular.classes import Classes
from complabel.data.tabular.columns import ColumnReader, FeatureColumn
from complabel.data.tabular.delimited import TabularFile
from complabel.data.tabular.labelling import FileLabels, LabelColumns, LabelReader
from complabel.data.tabular.reading import blocks
from complabel.data.tabular.transition import read_transition
from complabel.errors import ComplabelError
from complabel.estimator.accuracy import check_label_model


def label_columns(options: Namespace) -> LabelColumns:
    columns = LabelColumns(tuple(options.ruled_out), options.true, options.asked, options.answer)
    if (columns.asked is None) != (columns.answer is None):
        raise ComplabelError("--asked and --answer go together: the class asked about, and the yes or no")
    if not columns.names:
        raise ComplabelError("name the labels: --not COLUMN, --is COLUMN, or --asked COLUMN --answer COLUMN")
    return columns


def given_classes(options: Namespace) -> Classes | None:
    if options.classes is None:
        return None
    try:
        return Classes(_names(options.classes))
    except ComplabelError as error:
        raise ComplabelError(f"--classes: {error}") from error


def ignored(options: Namespace, table: TabularFile) -> set[int]:
    names = [name for text in options.ignore for name in ([text] if text in table.header else _names(text))]
    return set(map(table.index, names))


def read(
    table: TabularFile, labels: LabelReader, features: ColumnReader
) -> tuple[FileLabels, list[FeatureColumn]]:
    with progress("Reading", "rows") as report:
        for block in blocks(table, report):
            labels.add(block)
            features.add(block)
    columns = features.finish()  # first, since it explains a row of totals better
    return labels.finish(), columns


def transition(options: Namespace, classes: Classes) -> np.ndarray | None:
    """The matrix, if one is given. A noise rate is checked here too."""
    matrix = read_transition(options.transition, classes) if options.transition else None
    check_label_model(len(classes), options.noise_rate, matrix)
    return matrix


def _names(text: str) -> list[str]:
    """Split at commas. As in CSV, quotation marks keep a name with a comma whole."""
    fields = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [field.strip() for field in fields if field.strip()]
