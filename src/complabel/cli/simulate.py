"""`complabel simulate`: replace the true classes of a file with complementary labels or yes/no answers."""

import csv
import io
import shlex
from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from complabel.cli.progress import progress
from complabel.data.tabular.classes import key
from complabel.data.tabular.delimited import TabularFile, fold, listing
from complabel.data.tabular.labelling import FileLabels, LabelColumns, LabelReader
from complabel.data.tabular.reading import blocks, naming, open_table
from complabel.data.tabular.writing import csv_output, write_csv
from complabel.errors import ComplabelError
from complabel.labels.draws import uniform_complementary_labels
from complabel.util.seeds import stream


def run(options: Namespace) -> None:
    out = csv_output(options.out, options.file)
    with naming(options.file):
        table = open_table(options.file, options.true)
        labels, copies = _read(table, options.true)
        dropped = [table.index(options.true), *copies]
        kept = [index for index, name in enumerate(table.header) if name and index not in dropped]
        if not kept:
            raise ComplabelError("every column gives the class away, so no feature would be left")
        drawn = _draw(labels, options.yes_no, stream("simulated labels", options.seed))
        header = [table.header[index] for index in kept]
        for name in drawn.keys() & set(map(fold, header)):
            raise ComplabelError(f"it already has a column named {name!r}; rename that column")
    # Semicolons stay, since they bear on how 1.234 is read.
    write_csv(out, [*header, *drawn], _rows(table, kept, drawn), ";" if table.separator == ";" else ",")
    flags = [part for name in drawn for part in (f"--{name}", name)]
    if not set(next(iter(drawn.values()))) >= set(labels.classes.names):  # some class was never drawn
        flags.append(f"--classes={_comma_list(labels.classes.names)}")
    written = "FILE" if out.is_stream else str(options.out)
    out.say(
        f"Wrote {len(labels.ruled_out):,} rows to {options.out}.",
        f"Left out, as they give the class away: {listing([table.header[index] for index in dropped])}.",
        *table.notes,
        *(note.replace("left out", "kept without one") for note in labels.notes),
        f"Next: {shlex.join(['complabel', 'fit', written, *flags, '--out', 'my.model'])}",
    )


def _read(table: TabularFile, column: str) -> tuple[FileLabels, list[int]]:
    """The true labels, and the columns that only spell them another way, such as a code for each class."""
    reader = LabelReader(table, LabelColumns(true=column), None)
    (true,) = reader.indices
    pairs: dict[int, set[tuple[str, str]]] = {
        index: set() for index, name in enumerate(table.header) if name and index != true
    }
    with progress("Reading", "rows") as report:
        for block in blocks(table, report):
            reader.add(block)
            for index, seen in list(pairs.items()):
                fields = set(zip(block.columns[true], block.columns[index], strict=True))
                seen.update((key(name), key(field)) for name, field in fields if name and field)
                if not len(seen) == len({name for name, _ in seen}) == len({field for _, field in seen}):
                    del pairs[index]
    labels = reader.finish()
    telling = len(labels.labelled) >= 2 * len(labels.classes)  # in fewer rows, any column might pair up
    return labels, [index for index, seen in pairs.items() if telling and len(seen) == len(labels.classes)]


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


def _rows(table: TabularFile, kept: list[int], drawn: dict[str, np.ndarray]) -> Iterator[tuple[str, ...]]:
    start = 0
    with progress("Writing", "rows") as report:
        for block in blocks(table, report):
            new = [fields[start : start + len(block.rows)].tolist() for fields in drawn.values()]
            yield from zip(*(block.columns[index] for index in kept), *new, strict=True)
            start += len(block.rows)


def _comma_list(names: tuple[str, ...]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(names)
    return text.getvalue()
