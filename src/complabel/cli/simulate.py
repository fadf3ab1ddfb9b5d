"""`complabel simulate`: replace the true classes of a file with complementary labels or yes/no answers."""

import csv
import io
import shlex
from argparse import Namespace
from functools import cache

import numpy as np

from complabel.cli.output import csv_output, write_csv
from complabel.errors import ComplabelError
from complabel.estimate.labelled_table import DRAWN
from complabel.labels.draws import uniform_complementary_labels
from complabel.seeds import stream
from complabel.tables.classes import key
from complabel.tables.labelling import FileLabels, LabelColumns, read_labels
from complabel.tables.reading import naming, open_table
from complabel.tables.table import TabularFile, fold, listing


def run(options: Namespace) -> None:
    out = csv_output(options.out, options.file)
    with naming(options.file):
        table = open_table(options.file, options.true)
        labels = read_labels(table, LabelColumns(true=options.true), None, fate="kept without one")
        true = table.index(options.true)
        others = [index for index, name in enumerate(table.header) if name and index != true]
        size = len(labels.classes)
        telling = len(labels.labelled) >= 2 * size  # in fewer rows, any column might pair up
        copies = {index for index in others if telling and _spells_the_class(table, size, true, index)}
        dropped, kept = [true, *sorted(copies)], [index for index in others if index not in copies]
        if not kept:
            raise ComplabelError("every column gives the class away, so no feature would be left")
        drawn = _draw(labels, options.yes_no, stream("simulated labels", options.seed))
        header = [table.header[index] for index in kept]
        for name in {*drawn, DRAWN} & set(map(fold, header)):
            raise ComplabelError(f"it already has a column named {name!r}; rename that column")
    new = zip(*(fields.tolist() for fields in drawn.values()), strict=True)
    rows = ((*old, "1", *added) for old, added in zip(table.rows(kept), new, strict=True))
    # Semicolons stay, since they bear on how 1.234 is read.
    write_csv(out, [*header, DRAWN, *drawn], rows, ";" if table.separator == ";" else ",")
    flags = [part for name in drawn for part in (f"--{name}", name)]
    if not set(next(iter(drawn.values()))) >= set(labels.classes.names):  # some class was never drawn
        flags.append(f"--classes={_comma_list(labels.classes.names)}")
    written = "FILE" if out.is_stream else str(options.out)
    out.say(
        f"Wrote {len(labels.ruled_out):,} rows to {options.out}.",
        f"Left out, as they give the class away: {listing([table.header[index] for index in dropped])}.",
        *table.notes(),
        *labels.notes,
        f"Next: {shlex.join(['complabel', 'fit', written, *flags, '--out', 'my.model'])}",
    )


def _spells_the_class(table: TabularFile, size: int, true: int, index: int) -> bool:
    """Whether a column pairs one to one with the `size` true classes, as a code for each class does."""
    pairs, cached_key = set(), cache(key)
    for name, field in filter(all, table.rows([true, index])):
        pairs.add((cached_key(name), cached_key(field)))
        if len(pairs) > size:
            return False
    return len({name for name, _ in pairs}) == len({field for _, field in pairs}) == size


def _draw(labels: FileLabels, yes_no: bool, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The new columns by name. A row without a class gets empty fields."""
    true, known = labels.ruled_out.argmin(axis=1), labels.ruled_out.any(axis=1)
    names = np.array(labels.classes.names, object)
    if yes_no:
        asked = rng.integers(len(names), size=len(true))
        columns = {"asked": names[asked], "answer": np.where(asked == true, "yes", "no")}
    else:
        columns = {"not": names[uniform_complementary_labels(true, len(names), rng)]}
    return {name: np.where(known, fields, "") for name, fields in columns.items()}


def _comma_list(names: tuple[str, ...]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(names)
    return text.getvalue()
