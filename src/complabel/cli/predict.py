"""`complabel predict`: write a saved model's class for each row of a file."""

from argparse import Namespace
from array import array
from collections.abc import Iterator

import numpy as np

from complabel.cli.progress import progress
from complabel.data.tabular.delimited import TabularFile, fold
from complabel.data.tabular.reading import blocks, naming, open_table
from complabel.data.tabular.writing import csv_output, write_csv
from complabel.estimator import encoding, model_file

COLUMN = "prediction"


def run(options: Namespace) -> None:
    out = csv_output(options.out, options.model, options.file)
    model = model_file.load(options.model)
    with naming(options.file):
        table = open_table(options.file, model.features[0].name, alone=len(model.features) == 1)
        reader, numbers = model.reader(table), array("q")
        with progress("Reading", "rows") as report:
            for block in blocks(table, report):
                reader.add(block)
                numbers.extend(block.rows)
        columns, rows = reader.finish(), np.arange(len(numbers))
        predictions = [model.classes.names[at] for at in model.predict(columns, rows, numbers).tolist()]
    # Ids and remarks come along, so that the output can be joined to the input.
    used = set(model.indices(table))
    kept = [index for index, name in enumerate(table.header) if name and index not in used]
    header = [f"{name} (input)" if fold(name) == COLUMN else name for name in (table.header[i] for i in kept)]
    write_csv(out, [*header, COLUMN], _rows(table, kept, predictions))
    notes = encoding.repairs(model.features, columns, rows)
    out.say(*notes, f"Wrote {len(predictions):,} predictions to {options.out}.")


def _rows(table: TabularFile, kept: list[int], predictions: list[str]) -> Iterator[tuple[str, ...]]:
    if not kept:
        yield from zip(predictions, strict=True)
        return
    start = 0
    with progress("Writing", "rows") as report:
        for block in blocks(table, lambda done: report(done, len(predictions))):
            end = start + len(block.rows)
            yield from zip(*(block.columns[index] for index in kept), predictions[start:end], strict=True)
            start = end
