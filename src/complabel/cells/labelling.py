"""Replacing true classes with the labels that training sees."""

from dataclasses import dataclass

import numpy as np

from complabel.cells.specs import SplitSpec
from complabel.labels import uniform_complementary_labels
from complabel.seeds import stream


@dataclass(frozen=True)
class Labels:
    """[trial, training row]. A label is the true class where `is_ordinary`, and a wrong class elsewhere."""

    labels: np.ndarray
    is_ordinary: np.ndarray


def draw_labels(spec: SplitSpec, ordinary_per_class: int, true_classes: np.ndarray) -> Labels:
    n_classes = int(true_classes.max()) + 1
    labels, is_ordinary = np.empty_like(true_classes), np.zeros(true_classes.shape, bool)
    for position, (trial, true) in enumerate(zip(spec.trials, true_classes, strict=True)):
        names = spec.stream_names(trial)
        rng = stream(*names, "label_kind")
        for k in range(n_classes):
            is_ordinary[
                position, rng.choice(np.flatnonzero(true == k), ordinary_per_class, replace=False)
            ] = True
        wrong = uniform_complementary_labels(true, n_classes, stream(*names, "complementary"))
        labels[position] = np.where(is_ordinary[position], true, wrong)
    return Labels(labels, is_ordinary)
