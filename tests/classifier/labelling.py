"""Made-up rows, labels and predictions whose truth is known."""

import numpy as np

from complabel import ComplementaryClassifier, uniform_complementary_labels
from complabel.estimate.labelled_rows import LabelledRows, StatedModel
from complabel.estimate.verdict import judge
from problems import blobs

X, TRUTH = blobs(4, 6, 1200, spread=3)
NOT_THIS = uniform_complementary_labels(TRUTH, 4, 0)
MASK = np.eye(4, dtype=bool)[NOT_THIS]


def rings(rng):
    truth, angles = rng.integers(4, size=1200), rng.random(1200) * 2 * np.pi
    return (1 + truth + rng.normal(0, 0.03, 1200))[:, None] * np.c_[np.cos(angles), np.sin(angles)], truth


def quick(**parameters):
    usual = {"model": "mlp", "steps": 40, "batch_size": 64, "random_state": 0, "random": True}
    return ComplementaryClassifier(**usual | parameters)


def accuracy(model, x=X, truth=TRUTH):
    return (model.predict(x) == truth).mean()


def labelled(said, noise_rate=None, transition=None, items=None, **known):
    """The labels in the mask `said`. Unless more is known, each row is an item of its own."""
    n, k = said.shape
    items = np.arange(n) if items is None else items
    usual = {"names": range(k), "true": np.full(n, -1), "weights": np.ones(n), "skipped": np.zeros(n, bool)}
    stated = StatedModel(noise_rate, transition, random=True)
    return LabelledRows(said=said, items=items, groups=items, stated=stated, **usual | known)


def estimate_accuracy(predictions, said, **known):
    return judge(labelled(said, **known), np.arange(len(said)), np.asarray(predictions))


def noisy(n_classes, rate=0.0):
    return np.where(np.eye(n_classes, dtype=bool), rate, (1 - rate) / (n_classes - 1))


def strongly_biased(rng):
    """Ten classes: of a class's wrong labels, three share 75%, three 24% and three 1%."""
    levels = np.repeat([0.75, 0.24, 0.01], 3) / 3
    return np.array([np.insert(rng.permutation(levels), own, 0) for own in range(10)])


def predictions_at(accuracy, truth, n_classes, rng):
    wrong = (truth + rng.integers(1, n_classes, len(truth))) % n_classes
    return np.where(rng.random(len(truth)) < accuracy, truth, wrong)


def draw_mask(truth, transition, rng, true_share=0.0):
    """One label a row from the matrix, but the true label in a share of the rows."""
    one_hot = np.eye(len(transition), dtype=bool)
    labels = (rng.random((len(truth), 1)) > transition.cumsum(1)[truth, :-1]).sum(1)
    return np.where(rng.random((len(truth), 1)) < true_share, ~one_hot[truth], one_hot[labels])


def several_labels(truth, n_classes, rng):
    """From 1 to K-1 uniform labels a row."""
    keys = rng.random((len(truth), n_classes))
    keys[np.arange(len(truth)), truth] = 2
    return keys.argsort(1).argsort(1) < rng.integers(1, n_classes, (len(truth), 1))
