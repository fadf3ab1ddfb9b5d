"""`complabel fit`: hold out some rows, train on the rest, estimate that model's accuracy and save it."""

import math
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

import complabel
from complabel.cli import inputs, verdict
from complabel.cli.progress import progress
from complabel.data.tabular.classes import Classes
from complabel.data.tabular.columns import ColumnReader, FeatureColumn
from complabel.data.tabular.delimited import listing
from complabel.data.tabular.labelling import FileLabels, LabelReader
from complabel.data.tabular.reading import naming, open_table
from complabel.data.tabular.writing import output
from complabel.errors import ComplabelError
from complabel.estimator import encoding, model_file, overlap
from complabel.estimator.accuracy import estimate_accuracy
from complabel.estimator.choices import MIN_ROWS
from complabel.estimator.encoding import Feature
from complabel.estimator.saved_model import SavedModel
from complabel.util.seeds import stream

HELD_OUT_ONE_IN = 5
MIN_LABELLED = max(10, math.ceil(MIN_ROWS * HELD_OUT_ONE_IN / (HELD_OUT_ONE_IN - 1)))


def run(options: Namespace) -> None:
    out = output(options.out, options.file, options.transition)
    labels, columns, numbers = _read(options)
    transition = inputs.transition(options, labels.classes)
    with naming(options.file):
        training, held_out = split(labels.labelled, options.seed)
        features, columns, unused = encoding.learn(columns, training)
    x = encoding.encode(features, columns, training)
    model = _train(options, labels.classes, features, x, labels.ruled_out[training], transition)
    with naming(options.file):
        predictions = model.predict(columns, held_out, numbers)
    estimate = estimate_accuracy(predictions, labels.ruled_out[held_out], options.noise_rate, transition)
    chance = float(model.matching(columns, held_out).mean())
    about = model.about | {"estimate": verdict.as_dict(estimate)}
    model_file.save(replace(model, chance_match=chance, about=about), out)
    out.say(
        f"Read {len(numbers):,} rows with {len(features):,} feature columns.",
        f"{len(labels.classes)} classes: {listing(labels.classes.names)}",
        *labels.notes,
        *unused,
        *_text_notes(features, labels.classes),
        *encoding.repairs(features, columns, labels.labelled),
        f"Trained {options.method} ({options.model}) on {len(training):,} rows; saved as {options.out}.",
        "",
        *verdict.as_lines(estimate, options),
    )


def split(labelled: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The training rows and the held-out rows. Neither features nor labels have a say."""
    if len(labelled) < MIN_LABELLED:
        raise ComplabelError(f"too few rows: {len(labelled)} have a label, and fit needs {MIN_LABELLED}")
    shuffled, count = stream("held-out rows", seed).permutation(labelled), len(labelled) // HELD_OUT_ONE_IN
    return np.sort(shuffled[count:]), np.sort(shuffled[:count])


def _read(options: Namespace) -> tuple[FileLabels, list[FeatureColumn], Sequence[int]]:
    names, classes = inputs.label_columns(options), inputs.given_classes(options)
    with naming(options.file):
        table = open_table(options.file, names.names[0])
        labels = LabelReader(table, names, classes)
        skipped = inputs.ignored(options, table) | set(labels.indices)
        # By way of the name, which refuses two columns that a prediction could not tell apart.
        indices = [table.index(name) for at, name in enumerate(table.header) if name and at not in skipped]
        return *inputs.read(table, labels, ColumnReader(table, indices)), labels.rows


def _train(
    options: Namespace,
    classes: Classes,
    features: list[Feature],
    x: np.ndarray,
    ruled_out: np.ndarray,
    transition: np.ndarray | None,
) -> SavedModel:
    trained_on = np.unique(overlap.fingerprints(x))
    chosen = {name: getattr(options, name) for name in ("method", "model", "steps", "noise_rate")}
    classifier = complabel.ComplementaryClassifier(
        classes=list(range(len(classes))), random_state=options.seed, transition=transition, **chosen
    )
    with progress("Training", "steps") as report:
        classifier._fit(x, ruled_out, report)
    about = chosen | {"seed": options.seed, "transition": None if transition is None else transition.tolist()}
    centre, scale, network = classifier.centre_, classifier.scale_, classifier.network_
    return SavedModel(classes, features, centre, scale, network, trained_on, 0.0, about)


def _text_notes(features: list[Feature], classes: Classes) -> Iterator[str]:
    texts = {feature.name: feature.categories for feature in features if feature.categories is not None}
    if texts:
        sizes = [f"{name} ({len(categories)})" for name, categories in texts.items()]
        yield f"Text columns encoded as categories: {listing(sizes)}."
    if gaps := [name for name, categories in texts.items() if "" in categories]:
        yield f"Missing text filled with a category of its own: {listing(gaps)}."
    for name, categories in texts.items():
        if all(classes.find(text) is not None for text in categories if text):
            yield f"The feature {name!r} holds class names. If they are labels, give it to --is or --ignore."
