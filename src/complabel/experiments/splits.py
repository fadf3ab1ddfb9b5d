"""Sampling each trial's training and test rows, and standardising them."""

from dataclasses import dataclass

import numpy as np

from complabel.data.dataset import Dataset
from complabel.experiments.specs import SplitSpec, check_rows
from complabel.util.seeds import stream


@dataclass(frozen=True)
class Split:
    """What a training job may see of a setting: no training row's class, in its content or in its order.

    Trials overlap, so rows are kept once and raw. All other arrays have one entry a trial.
    """

    pool: np.ndarray
    train_rows: np.ndarray
    test_rows: np.ndarray
    test_classes: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    @property
    def n_classes(self) -> int:
        return int(self.test_classes.max()) + 1

    def features(self, spec: SplitSpec, position: int, rows: np.ndarray) -> np.ndarray:
        x = self.pool[rows[position]].astype(np.float32)
        centre, scale = self.centre[position], self.scale[position]
        if spec.standardise == "rows":
            centre, scale = (moment[:, None] for moment in _moments(x.T))
        x -= centre
        x /= scale
        return x


def split_rows(spec: SplitSpec, dataset: Dataset) -> tuple[Split, np.ndarray]:
    """The split and, apart from it, the true classes of its training rows."""
    facts = dataset.facts()
    check_rows(spec, facts.train_counts, facts.test_counts)
    members = [
        np.flatnonzero(dataset.labels == dataset.class_names.index(name))
        for name in spec.classes or dataset.class_names
    ]
    class_of = np.zeros(len(dataset.labels), np.int32)
    for position, rows in enumerate(members):
        class_of[rows] = position
    samples = [_sample(spec, trial, members, dataset.n_train) for trial in spec.trials]
    train, test = (np.stack(part) for part in zip(*samples, strict=True))

    # Some files are sorted by class, so even the pool is shuffled.
    used = stream(spec.seed, "pool").permutation(np.union1d(train, test))
    place = np.zeros(len(dataset.labels), np.int32)
    place[used] = np.arange(len(used))
    moments = np.array([[np.zeros(facts.dim), np.ones(facts.dim)]] * len(train), np.float32)
    if spec.standardise == "features":
        moments = np.array([_moments(dataset.features[rows]) for rows in train])
    elif spec.standardise == "unit":
        for moment, rows in zip(moments, train, strict=True):
            moment[1] = np.abs(dataset.features[rows]).max() or 1
    split = Split(
        dataset.features[used], place[train], place[test], class_of[test], moments[:, 0], moments[:, 1]
    )
    return split, class_of[train]


def _sample(
    spec: SplitSpec, trial: int, members: list[np.ndarray], n_train: int | None
) -> tuple[np.ndarray, ...]:
    rng = stream(*spec.stream_names(trial), "split")
    train, test = [], []
    for rows in members:
        rows = rng.permutation(rows)
        if n_train is None:
            pools = np.split(rows, [spec.train or len(rows) - (spec.test or 0)])
        else:
            pools = [rows[rows < n_train], rows[rows >= n_train]]
        train.append(pools[0][: spec.train])
        test.append(pools[1][: spec.test])
    return rng.permutation(np.concatenate(train)), np.concatenate(test)


def _moments(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation. A constant column is centred but not scaled."""
    constant = (x == x[0]).all(axis=0)
    centre = np.where(constant, x[0], x.mean(axis=0, dtype=np.float64))
    return centre.astype(np.float32), np.where(constant, 1, x.std(axis=0, dtype=np.float64)).astype(
        np.float32
    )
