"""`complabel predict`: write a saved model's class for each row of a file."""

from argparse import Namespace
from array import array
from collections.abc import Iterator

import numpy as np

from complabel.cli.progress import progress
from complabel.data.tabular.delimited import TabularFile, fold
from complabel.data.tabular.ids import is_id_name
from complabel.data.tabular.reading import blocks, naming, open_table
from complabel.data.tabular.writing import csv_output, write_csv
from complabel.estimator import bias, encoding, model_file
from complabel.estimator.predictor import probabilities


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
        scores = model.scores(columns, rows, numbers)
    notes = [note.replace("skipped", "written without a prediction") for note in table.notes]
    notes += encoding.repairs(model.features, columns, rows)
    if warning := bias.few_classes(scores.argmax(1), len(model.classes)):
        notes.append(f"Warning: {warning}")

    names = model.classes.names
    added = ["prediction", *(f"p({name})" for name in names if options.proba)]
    kept = _kept_columns(table, set(model.indices(table)))
    header = [table.header[index] or "index" * ("index" not in table.header) for index in kept]
    header = [f"{name} (input)" if fold(name) in map(fold, added) else name for name in header]
    write_csv(out, header + added, _rows(table, kept, _results(scores, names, options.proba), len(added)))
    out.say(*notes, f"Wrote {len(scores):,} predictions to {options.out}.")


def _kept_columns(table: TabularFile, used: set[int]) -> list[int]:
    """Ids, row names and remarks come along, so that the output can be joined to the input."""
    has_row_names = not table.header[0] and any(fields[0] for _, fields in table.rows())
    return [0] * has_row_names + [
        index
        for index, name in enumerate(table.header)
        if name and (index not in used or index in table.ids or is_id_name(name))
    ]


def _results(scores: np.ndarray, names: tuple[str, ...], with_probabilities: bool) -> Iterator[list[str]]:
    for block in np.array_split(scores, 1 + scores.size // 100_000):
        shares = probabilities(block) if with_probabilities else block[:, :0]
        for best, row in zip(block.argmax(1).tolist(), shares.tolist(), strict=True):
            yield [names[best], *(f"{share:.6g}" for share in row)]


def _rows(
    table: TabularFile, kept: list[int], results: Iterator[list[str]], width: int
) -> Iterator[list[str]]:
    if not kept and not table.notes:  # then the file need not be read again
        yield from results
        return
    with progress("Writing", "rows") as report:
        for done, (_, fields) in enumerate(table.full_rows(keep_empty=True), 1):
            yield [fields[index] for index in kept] + (next(results) if any(fields) else [""] * width)
            report(done)
