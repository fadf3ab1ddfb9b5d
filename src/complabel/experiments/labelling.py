"""The labels that a trial's training sees: drawn from the true classes, or as the data set gave them."""

from dataclasses import dataclass, replace

import numpy as np

from complabel.config.specs import JobSpec, SplitSpec
from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError
from complabel.experiments.splits import Split, split_rows, true_classes
from complabel.labels.draws import (
    draw_complementary_labels,
    draw_partial_labels,
    uniform_complementary_labels,
)
from complabel.labels.model import UNIFORM, LabelModel
from complabel.seeds import stream


@dataclass(frozen=True)
class TrialLabels:
    """One entry a trial. A label is the true class where `is_ordinary`, and a ruled-out class elsewhere."""

    labels: np.ndarray  # [trial, row]; with several a row, masks [trial, row, K] of the ruled-out classes
    is_ordinary: np.ndarray
    transitions: np.ndarray  # the matrices that the labels were drawn from, or are assumed to follow
    true_classes: np.ndarray | None = None  # of all rows, and only for a job that validates by the oracle

    @property
    def n_classes(self) -> int:
        return self.transitions.shape[-1]


def rows_and_labels(spec: JobSpec, dataset: Dataset) -> tuple[Split, TrialLabels]:
    """Make all that a job trains on in one go, as the rules `prepare` and `draw_labels` do in two."""
    split, truth = split_rows(spec.split, dataset)
    labels = draw_labels(spec.split, spec.ordinary, truth, spec.label_model, split)
    if spec.recipe.needs_truth:
        labels = replace(labels, true_classes=true_classes(spec.split, dataset))
    return split, labels


def draw_labels(
    spec: SplitSpec,
    ordinary_per_class: int,
    truth: np.ndarray,
    model: LabelModel = UNIFORM,
    split: Split | None = None,
) -> TrialLabels:
    """Draw each trial's labels from the results of `split_rows`. Only a user's function needs the `split`."""
    if spec.given:
        labels = truth if spec.given == "several" else truth.argmax(2)
        matrices = np.stack([model.transition(truth.shape[2])] * len(truth))
        return TrialLabels(labels, np.zeros(truth.shape[:2], bool), matrices)
    n_classes, trials = max(len(spec.classes or ()), int(truth.max()) + 1), []
    for position, (trial, true) in enumerate(zip(spec.trials, truth, strict=True)):
        names = spec.stream_names(trial if spec.label_draw == "each-trial" else 0)
        if not np.bincount(true, minlength=n_classes).all():
            raise ComplabelError(
                f"trial {trial} of {spec.dataset} has no training row of some class; lower test_share, or "
                "list the classes that have enough rows"
            )
        is_ordinary = _choose_ordinary(true, n_classes, ordinary_per_class, stream(*names, "label_kind"))
        matrix, rng = model.transition(n_classes, stream(*names, "bias")), stream(*names, "complementary")
        if model == UNIFORM:
            labels = uniform_complementary_labels(true, n_classes, rng)
        elif model.partial_rate is not None:
            labels = draw_partial_labels(true, n_classes, model.partial_rate, rng)
        elif model.draw:
            assert split
            x = split.features(spec, position, split.train_rows)
            labels = _own_draw(model, x, true, n_classes, rng)
        else:
            labels = draw_complementary_labels(true, matrix, rng, model.per_row)
        known = true if labels.ndim == 1 else true[:, None] != np.arange(n_classes)
        labels[is_ordinary] = known[is_ordinary]
        trials.append((labels.astype(known.dtype), is_ordinary, matrix))
    return TrialLabels(*map(np.stack, zip(*trials, strict=True)))


def _choose_ordinary(
    true: np.ndarray, n_classes: int, per_class: int, rng: np.random.Generator
) -> np.ndarray:
    is_ordinary = np.zeros(len(true), bool)
    for k in range(n_classes):
        rows = np.flatnonzero(true == k)
        if per_class > len(rows):
            raise ComplabelError(f"ordinary: a class has only {len(rows)} training rows, not {per_class}")
        is_ordinary[rng.choice(rows, per_class, replace=False)] = True
    return is_ordinary


def _own_draw(
    model: LabelModel, x: np.ndarray, true: np.ndarray, n_classes: int, rng: np.random.Generator
) -> np.ndarray:
    """Call the function on one trial's rows, and return its labels as masks of the ruled-out classes."""
    from complabel.user_code import load, require_signature, seeded  # it loads torch

    function, options = load(model.draw, "label draw"), dict(model.draw_options)
    require_signature(model.draw, function, ["x", "classes", "n_classes", "rng"], options)
    with seeded(int(rng.integers(2**63))):
        labels = np.asarray(function(x, true.astype(np.int64), n_classes, rng, **options))

    is_one_a_row = labels.shape == true.shape and labels.dtype.kind in "iu"
    if is_one_a_row and 0 <= labels.min() <= labels.max() < n_classes:
        labels = labels[:, None] == np.arange(n_classes)
    if labels.dtype != bool or labels.shape != (len(true), n_classes):
        raise ComplabelError(
            f"{model.draw} must return a class from 0 to {n_classes - 1} for each of the {len(true)} rows, "
            f"or boolean masks [{len(true)}, {n_classes}]; got {labels.dtype} {list(labels.shape)}"
        )
    if labels[np.arange(len(true)), true].mean() > 0.5:
        raise ComplabelError(
            f"{model.draw} rules out the true class of most rows; if its masks mark candidates, return ~masks"
        )
    if not labels.any() or labels.all(1).any():
        fault = "every class of some row" if labels.any() else "no class of any row"
        raise ComplabelError(f"{model.draw} rules out {fault}")
    return labels.copy()
