"""Estimating the accuracy of any classifier, such as a language model, from a column of its predictions."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from complabel.errors import ComplabelError, option
from complabel.estimate.accuracy import Estimate
from complabel.estimate.labelled_table import LabelledTable, LabelOptions
from complabel.estimate.verdict import judge
from complabel.tables.classes import Classes
from complabel.tables.columns import FeatureColumn, Prose
from complabel.tables.reading import TableSource, naming
from complabel.tables.table import Fields, array_of, fields_of, find, holds_lists, listing

_AT_EACH_END = 20  # columns of a wide table, which suffice to tell its rows apart


def evaluate_predictions(table: TableSource, predictions: str, **options: Any) -> Estimate:
    """Estimate how often the column `predictions` of a data frame or a file names the true class.

        print(evaluate_predictions(frame, "guess", ruled_out="not"))

    The label options are those of `fit_table`. The rows must have played no part in making the classifier.
    """
    labelling = LabelOptions(**options)
    classes = labelling.stated_classes()
    with naming(table):
        opened = labelling.open(table)
        heading = find(opened, predictions)
        if heading in labelling.not_features(opened):
            raise ComplabelError(
                f"the column {predictions!r} holds the predictions, so it cannot be given to another option"
            )
        file = LabelledTable.read(opened, _as_codes(opened, labelling), labelling, classes, [heading])
        fields = fields_of(opened, heading)
        predicted, on_predictions = _positions(fields, file.labels.classes, file.labels.labelled)
    # Columns with about as many values as there are classes, such as predictions, cannot tell items.
    is_telling = any(column.values.max() > 2 * len(file.labels.classes) for column in file.columns)
    labels, items, on_items = file.labelled_rows(file.columns if is_telling else [], labelling)
    # A classifier need not have been run on the rows without a label.
    rows = np.union1d(file.labels.labelled, np.flatnonzero(fields.codes))
    estimate = judge(labels, rows, predicted[rows], file.repeated_ids(items))
    return replace(estimate, notes=[*file.notes, *on_items, *on_predictions])


def _as_codes(table: pd.DataFrame, options: LabelOptions) -> list[FeatureColumn]:
    """Unless items are stated, the columns that might tell them. The classifier's features are unknown."""
    excluded, columns = options.not_features(table), []
    others = [heading for heading in table if heading.name and heading not in excluded]
    for heading in sorted({*others[:_AT_EACH_END], *others[-_AT_EACH_END:]} if options.item is None else ()):
        name, fields = heading.name, fields_of(table, heading)
        if not any(map(str.isalpha, fields.spellings[-1])) or holds_lists(array_of(table, heading).type):
            columns.append(FeatureColumn(name, fields.codes, None))
        else:
            columns.append(FeatureColumn(name, fields.codes, tuple(fields.spellings), Prose()))
    return columns


def _positions(fields: Fields, classes: Classes, labelled: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each row's predicted class, or -1 if it names none, and a note on those."""
    found = [classes.find("".join(classes.spellings_in(field, several=False))) for field in fields.spellings]
    predicted = np.array([-1 if position is None else position for position in found])[fields.codes]
    strays = labelled[predicted[labelled] < 0]
    if not len(strays):
        return predicted, []
    first = f"{fields.where(strays[0])}: {fields.spellings[fields.codes[strays[0]]][:40]!r}"
    if len(strays) > len(labelled) / 2:
        raise ComplabelError(
            f"{first} is not one of the classes ({listing(classes.names)}), nor are most predictions; "
            "spell them as the labels do"
        )
    return predicted, [
        f"Predictions that name no class, and so count as wrong: {len(strays):,}; the first is {first}. "
        f"If a class is missing, list all with {option('classes')}."
    ]
