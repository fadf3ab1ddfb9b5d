"""`complabel evaluate`: estimate a saved model's accuracy from the labels in another file."""

import json
from argparse import Namespace

import numpy as np

from complabel.cli import inputs, verdict
from complabel.data.tabular.delimited import listing
from complabel.data.tabular.labelling import LabelReader
from complabel.data.tabular.reading import naming, open_table
from complabel.errors import ComplabelError
from complabel.estimator import encoding, model_file, overlap
from complabel.estimator.saved_model import SavedModel


def run(options: Namespace) -> None:
    names, model = inputs.label_columns(options), model_file.load(options.model)
    classes = inputs.given_classes(options) or model.classes
    # --classes may have another order, which a transition matrix without names then follows.
    positions = [classes.find(name) for name in model.classes.names]
    if len(positions) != len(classes) or set(positions) != set(range(len(classes))):
        raise ComplabelError(f"--classes must be those of the model: {listing(model.classes.names)}")
    transition = inputs.transition(options, classes)
    with naming(options.file):
        table = open_table(options.file, names.names[0])
        reader = LabelReader(table, names, classes)
        for index in inputs.not_features(options, table, reader) & set(model.indices(table)):
            raise ComplabelError(
                f"the model reads the column {table.header[index]!r}, "
                "so it cannot be ignored, or hold labels or items"
            )
        file = inputs.read(options, table, reader, model.reader(table))
        items, on_items = file.items(file.columns)
        matching = model.matching(file.columns, file.labels.labelled)
        fresh, on_overlap = overlap.fresh_rows(matching, items, model.chance_match)
        rows = file.labels.labelled[fresh]
        if not len(rows):
            raise ComplabelError("the model was trained on all these rows; an estimate needs new ones")
        predictions = np.array(positions)[model.scores(file.columns, rows, file.numbers).argmax(1)]
    found = verdict.judge(options, file.labels, transition, items, fresh, predictions)
    notes = [*file.notes, *on_overlap, *on_items, *encoding.repairs(model.features, file.columns, rows)]
    if found.estimate.true_rows < found.estimate.rows and not found.measured:
        notes += _unrepeated(model, options)
    print(
        json.dumps(found.as_dict() | {"notes": notes}) if options.json else "\n".join(found.with_notes(notes))
    )


def _unrepeated(model: SavedModel, options: Namespace) -> list[str]:
    """How labels were drawn is a fact about a file, so it is not taken over from the model."""
    if options.noise_rate is not None or options.transition:
        return []
    noise_rate = model.about.get("noise_rate")
    flags = (
        [f"--noise-rate {noise_rate:.3g}"]
        if noise_rate
        else ["--transition"] * bool(model.about.get("transition"))
    )
    return [
        f"Warning: the model was fitted with {flag}. Give it here too if it holds for this file."
        for flag in flags
    ]
