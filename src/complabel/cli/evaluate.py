"""`complabel evaluate`: estimate a saved model's accuracy from the labels in another file."""

import json
from argparse import Namespace

from complabel.cli import inputs, verdict
from complabel.data.tabular.delimited import listing
from complabel.data.tabular.labelling import LabelReader
from complabel.data.tabular.reading import naming, open_table
from complabel.errors import ComplabelError
from complabel.estimator import encoding, model_file, overlap
from complabel.estimator.accuracy import estimate_accuracy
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
        for index in (inputs.ignored(options, table) | set(reader.indices)) & set(model.indices(table)):
            raise ComplabelError(
                f"the model reads the column {table.header[index]!r}, so it cannot be ignored or hold labels"
            )
        labels, columns = inputs.read(table, reader, model.reader(table))
        rows = labels.labelled
        if not len(rows):
            raise ComplabelError(f"no row has a label in the column {names.names[0]!r}")
        fresh, seen = overlap.fresh_rows(model.matching(columns, rows), model.chance_match)
        rows = rows[fresh]
        if not len(rows):
            raise ComplabelError("the model was trained on all these rows; an estimate needs new ones")
        predictions = model.predict(columns, rows, reader.rows)
    reordered = predictions.copy()
    for own, position in enumerate(positions):
        reordered[predictions == own] = position
    estimate = estimate_accuracy(reordered, labels.ruled_out[rows], options.noise_rate, transition)
    notes = [*labels.notes, *seen, *encoding.repairs(model.features, columns, rows)]
    if estimate.true_rows < estimate.rows:
        notes += _unrepeated(model, options)
    if options.json:
        print(json.dumps(verdict.as_dict(estimate) | {"notes": notes}))
    else:
        print(*notes, *verdict.as_lines(estimate, options), sep="\n")


def _unrepeated(model: SavedModel, options: Namespace) -> list[str]:
    """How labels were drawn is a fact about a file, so it is not taken over from the model."""
    if options.noise_rate or options.transition:
        return []
    return [
        f"The model was fitted with {flag}. Give it here too if it holds for this file."
        for name, flag in (("noise_rate", "--noise-rate"), ("transition", "--transition"))
        if model.about.get(name)
    ]
