"""`complabel predict`: write a saved model's class for each row of a file."""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from complabel.classifier.model_file import load_model
from complabel.classifier.predictor import probabilities
from complabel.cli.output import csv_output, write_csv
from complabel.tables.ids import is_id_name
from complabel.tables.table import TabularFile, fold


def run(options: Namespace) -> None:
    out = csv_output(options.out, options.saved, options.file)
    model = load_model(options.saved)
    table, scores, notes = model.score_table(options.file)
    names = model.classes.names
    added = ["prediction", *(f"p({name})" for name in names if options.proba)]
    kept = _kept_columns(table, set(model.indices(table)))
    row_names = "" if "index" in table.header else "index"
    header = [table.header[index] or row_names for index in kept]
    header = [f"{name} (input)" if fold(name) in map(fold, added) else name for name in header] + added
    rows = (
        [*fields, *result]
        for fields, result in zip(table.rows(kept), _results(scores, names, options.proba), strict=True)
    )
    # Empty rows stay in place, so that the output can be pasted beside the input.
    empty, numbers = set(table.empty), sorted([*table.numbers.tolist(), *table.empty])
    write_csv(out, header, (next(rows) if number not in empty else [""] * len(header) for number in numbers))
    out.say(*notes, f"Wrote {len(scores):,} predictions to {options.out}.")


def _kept_columns(table: TabularFile, used: set[int]) -> list[int]:
    """The ids, row names and remarks, which come along so that the output can be joined to the input."""
    has_row_names = not table.header[0] and any(field for (field,) in table.rows([0]))
    return [
        index
        for index, name in enumerate(table.header)
        if (name or (index == 0 and has_row_names))
        and (index not in used or index in table.ids or is_id_name(name))
    ]


def _results(scores: np.ndarray, names: tuple[str, ...], with_probabilities: bool) -> Iterator[list[str]]:
    for block in np.array_split(scores, 1 + scores.size // 100_000):
        shares = probabilities(block) if with_probabilities else block[:, :0]
        for best, row in zip(block.argmax(1).tolist(), shares.tolist(), strict=True):
            yield [names[best], *(f"{share:.6g}" for share in row)]
