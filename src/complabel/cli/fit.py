"""`complabel fit`: hold out some items, train on the rest, estimate that model's accuracy and save it."""

import math
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import complabel
from complabel.cli import inputs, verdict
from complabel.cli.inputs import LabelledFile
from complabel.cli.progress import progress
from complabel.data.tabular.classes import Classes
from complabel.data.tabular.columns import ColumnReader
from complabel.data.tabular.delimited import TabularFile, fold, listing
from complabel.data.tabular.ids import is_id_name
from complabel.data.tabular.labelling import LabelReader
from complabel.data.tabular.reading import naming, open_table
from complabel.data.tabular.writing import output
from complabel.errors import ComplabelError
from complabel.estimator import encoding, model_file, overlap
from complabel.estimator.choices import MIN_ROWS, takes_matrix
from complabel.estimator.encoding import Feature
from complabel.estimator.items import distinct, first_rows, held_out
from complabel.estimator.saved_model import SavedModel
from complabel.util.seeds import stream

HELD_OUT_ONE_IN = 5
MIN_LABELLED = max(10, math.ceil(MIN_ROWS * HELD_OUT_ONE_IN / (HELD_OUT_ONE_IN - 1)))
_PASSED_ON = ("method", "model", "hidden", "steps", "learning_rate", "device")


def run(options: Namespace) -> None:
    out = output(options.out, options.file, options.transition)
    file, wanted = _read(options)
    labels, rows = file.labels, file.labels.labelled
    transition = inputs.transition(options, labels.classes)
    each_row = np.arange(len(rows))
    items, on_items = file.items(
        [
            each
            for each in file.columns
            if each.name in wanted or not encoding.why_unused(each, rows, each_row)
        ]
    )
    with naming(options.file):
        training, held = split(items, options.seed)
        features, columns, unused = encoding.learn(file.columns, rows[training], items[training], wanted)
    notes = [
        *file.notes,
        *on_items,
        *(_repeated_ids(file, items) if options.item is None else ()),
        *unused,
        *_text_notes(features, labels.classes),
        *encoding.repairs(features, columns, rows),
    ]
    x = encoding.encode(features, columns, rows[training])
    # Training needs the memory that the file's columns take, so only their held-out rows are kept.
    columns = [replace(column, values=column.values[rows[held]]) for column in columns]
    file.columns.clear()
    model = _train(options, file, features, x, rows[training], items[training], transition)
    with naming(options.file):
        numbers = np.asarray(file.numbers)[rows[held]].tolist()
        predictions = model.scores(columns, each_row[: len(held)], numbers).argmax(1)
    found = verdict.judge(options, labels, transition, items, held, predictions)
    chance = float(model.matching(columns, each_row[: len(held)]).mean())
    model_file.save(
        replace(model, chance_match=chance, about=model.about | {"estimate": found.as_dict()}), out
    )
    more = "" if options.classes else " (if there are others, --classes adds them)"
    method = model.about["method"]
    summary = [
        f"Read {len(file.numbers):,} rows with {len(features):,} feature columns.",
        f"{len(labels.classes)} classes: {listing(labels.classes.names)}{more}",
        *notes,
        f"Trained {method} ({options.model}) on {len(training):,} rows; saved as {options.out}.",
    ]
    out.say(*found.with_notes(summary))


def split(items: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the training rows and of the held-out rows. The labels have no say."""
    count = len(distinct(items))
    if count < MIN_LABELLED:
        found = (
            f"rows: {count} have" if count == len(items) else f"items: {count}, in {len(items):,} rows, have"
        )
        raise ComplabelError(f"too few {found} a label, and fit needs {MIN_LABELLED}")
    is_held = held_out(items, count // HELD_OUT_ONE_IN, stream("held-out rows", seed))
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def _read(options: Namespace) -> tuple[LabelledFile, list[str]]:
    """The file, and the columns that --features names in full."""
    names, classes = inputs.label_columns(options), inputs.given_classes(options)
    with naming(options.file):
        table = open_table(options.file, names.names[0])
        labels, patterns = LabelReader(table, names, classes), inputs.column_names(options.features, table)
        chosen = {index for pattern in patterns or ["*"] for index in _matching(table, pattern)}
        wanted = [table.header[table.index(pattern)] for pattern in patterns if not pattern.endswith("*")]
        chosen -= inputs.not_features(options, table, labels)
        index = [at for at in table.ids if at in chosen and table.header[at] not in wanted]
        # By way of the name, which refuses two columns that a prediction could not tell apart.
        indices = [table.index(table.header[at]) for at in sorted(chosen.difference(index))]
        file = inputs.read(options, table, labels, ColumnReader(table, indices))
    if index:
        file.notes.append(f"Left out as the file's index: {listing([table.header[at] for at in index])}.")
    return file, wanted


def _matching(table: TabularFile, pattern: str) -> list[int]:
    if not pattern.endswith("*"):
        return [table.index(pattern)]
    found = [at for at, name in enumerate(table.header) if name and fold(name).startswith(fold(pattern[:-1]))]
    if not found:
        raise ComplabelError(f"no column's name starts with {pattern[:-1]!r}")
    return found


def _train(
    options: Namespace,
    file: LabelledFile,
    features: list[Feature],
    x: np.ndarray,
    rows: np.ndarray,
    items: np.ndarray,
    transition: np.ndarray | None,
) -> SavedModel:
    labels, noise_rate = file.labels, options.noise_rate or 0.0
    if found := verdict.measured(options, labels, rows, items):
        if found.is_biased and takes_matrix(options.method):
            transition = found.matrix
        elif not found.is_biased:
            noise_rate = float(found.matrix[0, 0])
    trained_on = distinct(overlap.fingerprints(x))
    chosen = {name: getattr(options, name) for name in _PASSED_ON}
    chosen["noise_rate"] = noise_rate
    classifier = complabel.ComplementaryClassifier(
        classes=list(range(len(labels.classes))), random_state=options.seed, transition=transition, **chosen
    )
    with progress("Training", "steps") as report:
        classifier._fit(x, labels.ruled_out[rows], report, groups=items)
    matrix = None if transition is None else transition.tolist()
    about = chosen | {"method": classifier.method_, "seed": options.seed, "transition": matrix}
    return SavedModel(labels.classes, features, classifier._predictor(), trained_on, 0.0, about)


def _repeated_ids(file: LabelledFile, items: np.ndarray) -> Iterator[str]:
    """A column such as the time that each answer took keeps the rows of an item from being equal."""
    rows = file.labels.labelled[first_rows(items)]
    named = [column for column in file.columns if is_id_name(column.name) and column.values.ndim == 1]
    counts = {column.name: len(np.unique(column.values[rows])) for column in named}
    if repeated := [
        name for name, count in counts.items() if 1 / 50 < count / len(rows) < 0.9 and count > 10
    ]:
        yield (
            f"Warning: ids repeat in {listing(repeated)}. If rows with one id are one item, name the column "
            "with --item, or the estimate can be far too high."
        )


def _text_notes(features: list[Feature], classes: Classes) -> Iterator[str]:
    texts = {feature.name: feature.categories for feature in features if feature.categories is not None}
    if texts:
        sizes = [f"{name} ({len(categories)})" for name, categories in texts.items()]
        yield f"Text columns encoded as categories: {listing(sizes)}."
    if gaps := [name for name, categories in texts.items() if "" in categories]:
        yield f"Missing text filled with a category of its own: {listing(gaps)}."
    if cased := [name for name, each in texts.items() if len(set(map(fold, each))) < len(each)]:
        yield f"Values that differ only in letter case are kept apart, as each is common: {listing(cased)}."
    for name, categories in texts.items():
        if all(classes.find(text) is not None for text in categories if text):
            yield f"The feature {name!r} holds class names. If they are labels, give it to --is or --ignore."
