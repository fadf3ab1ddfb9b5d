"""Replacing true classes with the labels that training sees."""

from dataclasses import dataclass

import numpy as np

from complabel.errors import ComplabelError
from complabel.experiments.specs import LabelModel, SplitSpec
from complabel.labels.draws import check_per_row, draw_complementary_labels, uniform_complementary_labels
from complabel.labels.transitions import check_transition, transition_matrix
from complabel.util.seeds import stream

UNIFORM = LabelModel()


@dataclass(frozen=True)
class TrialLabels:
    """One entry a trial. A label is the true class where `is_ordinary`, and a ruled-out class elsewhere."""

    labels: np.ndarray  # [trial, row]; with several a row, masks [trial, row, K] of the ruled-out classes
    is_ordinary: np.ndarray
    transitions: np.ndarray  # the very matrices that the labels were drawn from


def draw_labels(
    spec: SplitSpec, ordinary_per_class: int, true_classes: np.ndarray, model: LabelModel = UNIFORM
) -> TrialLabels:
    n_classes = int(true_classes.max()) + 1
    trials = []
    for trial, true in zip(spec.trials, true_classes, strict=True):
        names = spec.stream_names(trial)
        is_ordinary = _choose_ordinary(true, n_classes, ordinary_per_class, stream(*names, "label_kind"))
        matrix, rng = matrix_of(model, n_classes, stream(*names, "bias")), stream(*names, "complementary")
        if model == UNIFORM:
            labels = uniform_complementary_labels(true, n_classes, rng)
        else:
            labels = draw_complementary_labels(true, matrix, rng, model.per_row)
        known = true if labels.ndim == 1 else true[:, None] != np.arange(n_classes)
        labels[is_ordinary] = known[is_ordinary]
        trials.append((labels.astype(known.dtype), is_ordinary, matrix))
    return TrialLabels(*map(np.stack, zip(*trials, strict=True)))


def matrix_of(model: LabelModel, n_classes: int, rng: np.random.Generator | int) -> np.ndarray:
    """Refuses a label model that does not fit the classes."""
    if model.matrix is None:
        matrix = transition_matrix(n_classes, model.bias, model.noise, rng)
    else:
        matrix = check_transition(model.matrix, n_classes)
    check_per_row(model.per_row, matrix)
    return matrix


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
