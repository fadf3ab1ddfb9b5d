"""The labels that a trial's training sees: drawn from the true classes, or as the data set gave them."""

from dataclasses import dataclass

import numpy as np

from complabel.errors import ComplabelError
from complabel.experiments.specs import SplitSpec
from complabel.labels.draws import draw_complementary_labels, uniform_complementary_labels
from complabel.labels.model import UNIFORM, LabelModel
from complabel.util.seeds import stream


@dataclass(frozen=True)
class TrialLabels:
    """One entry a trial. A label is the true class where `is_ordinary`, and a ruled-out class elsewhere."""

    labels: np.ndarray  # [trial, row]; with several a row, masks [trial, row, K] of the ruled-out classes
    is_ordinary: np.ndarray
    transitions: np.ndarray  # the matrices that the labels were drawn from, or are assumed to follow

    @property
    def n_classes(self) -> int:
        return self.transitions.shape[-1]


def draw_labels(
    spec: SplitSpec, ordinary_per_class: int, truth: np.ndarray, model: LabelModel = UNIFORM
) -> TrialLabels:
    """`truth` is the second result of `split_rows`."""
    if spec.given:
        labels = truth if spec.given == "several" else truth.argmax(2)
        matrices = np.stack([model.transition(truth.shape[2])] * len(truth))
        return TrialLabels(labels, np.zeros(truth.shape[:2], bool), matrices)
    n_classes, trials = max(len(spec.classes or ()), int(truth.max()) + 1), []
    for trial, true in zip(spec.trials, truth, strict=True):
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
