"""Each trial's rows: sampling them, standardising them, and giving them the labels that training sees."""

from dataclasses import dataclass, field
from functools import partial
from math import floor

import numpy as np

from complabel.config.specs import SplitSpec, check_rows
from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError
from complabel.seeds import stream
from complabel.training.networks import centre_and_scale
from complabel.training.recipe import Shape, has_channels_last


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
    # A code for each training row; empty if every row is an item of its own.
    items: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))

    def features(self, spec: SplitSpec, position: int, rows: np.ndarray) -> np.ndarray:
        x = self.pool.take(rows[position], axis=0).astype(np.float32, copy=False)
        centre, scale = self.centre[position], self.scale[position]
        if spec.standardise == "rows":
            centre, scale = (moment[:, None] for moment in centre_and_scale(x.T))
        x -= centre
        x /= scale
        return x

    def moments(self, position: int) -> np.ndarray:
        """Return each feature's centre and scale, as [2, d]."""
        return np.stack([self.centre[position], self.scale[position]])

    def for_training(self, spec: SplitSpec, position: int, rows: np.ndarray) -> np.ndarray:
        """Return the standardised rows or, of images, the raw ones, which are standardised by the batch."""
        return self.pool.take(rows[position], axis=0) if spec.shape else self.features(spec, position, rows)


def split_rows(spec: SplitSpec, dataset: Dataset) -> tuple[Split, np.ndarray]:
    """The split and, apart from it, what its labels come from: the true classes, or the given masks."""
    train, test, class_of = sample_rows(spec, dataset)
    is_used = np.zeros(len(dataset.labels), bool)
    is_used[train] = is_used[test] = True
    # Some files are sorted by class, so even the pool is shuffled.
    used = stream(spec.seed, "pool").permutation(np.flatnonzero(is_used))
    place = np.zeros(len(dataset.labels), np.int32)
    place[used] = np.arange(len(used))
    scalings = np.array([_scaling(spec, dataset.features, rows) for rows in train], np.float32)
    items = []
    if dataset.items is not None:
        from complabel.tables.items import in_order  # it loads SciPy

        # Numbered afresh, since an item's place in the file could tell its class.
        items = [in_order(dataset.items[rows]) for rows in train]
    split = Split(
        dataset.features[used],
        place[train],
        place[test],
        class_of[test],
        scalings[:, 0],
        scalings[:, 1],
        np.array(items, np.int32),
    )
    return split, class_of[train] if dataset.ruled_out is None else dataset.ruled_out[train]


def true_classes(spec: SplitSpec, dataset: Dataset) -> np.ndarray:
    """Return the classes of each trial's training rows, also where the data brings its labels."""
    train, _, class_of = sample_rows(spec, dataset)
    return class_of[train]


def sample_rows(spec: SplitSpec, dataset: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each trial's training and test rows in the data set, and every row's class in the setting."""
    check_rows(spec, dataset.facts())
    members = [
        np.flatnonzero(dataset.labels == dataset.class_names.index(name))
        for name in spec.classes or dataset.class_names
    ]
    class_of = np.zeros(len(dataset.labels), np.int32)
    for position, rows in enumerate(members):
        class_of[rows] = position
    in_use = np.sort(np.concatenate(members)) if spec.classes else np.arange(len(dataset.labels))
    samples = []
    for trial in spec.trials:
        rng = stream(*spec.stream_names(trial if spec.sample == "each-trial" else 0), "split")
        if spec.is_stratified and dataset.items is not None and dataset.n_train is None:
            samples.append(_by_class_and_item(spec, members, dataset.items, rng))
        elif spec.is_stratified:
            samples.append(_by_class(spec, members, dataset.n_train, rng))
        else:
            samples.append(_by_share(spec, in_use, dataset, rng))
    train, test = (np.stack(part) for part in zip(*samples, strict=True))
    return train, test, class_of


def _by_class(
    spec: SplitSpec, members: list[np.ndarray], n_train: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    train, test = [], []
    for rows, count in zip(members, spec.train_by_class(len(members)), strict=True):
        rows = rows if spec.sample == "first" else rng.permutation(rows)
        if n_train is None:
            pools = np.split(rows, [count or len(rows) - (spec.test or 0)])
        else:
            pools = [rows[rows < n_train], rows[rows >= n_train]]
        train.append(pools[0][:count])
        test.append(pools[1][: spec.test])
    return rng.permutation(np.concatenate(train)), np.concatenate(test)


def _by_class_and_item(
    spec: SplitSpec, members: list[np.ndarray], items: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Do the same with whole items. The training side is filled first, unless it is to take the rest."""
    sizes = np.column_stack([np.bincount(items[rows], minlength=items.max() + 1) for rows in members])
    wanted = spec.train_by_class(len(members)) if spec.train else [spec.test] * len(members)
    is_first = _fill(sizes, np.array(wanted), None if spec.sample == "first" else stream(spec.seed, "items"))
    if spec.sample != "first":  # items of equal sizes change places, so that all trials have as many rows
        kinds, order = np.unique(sizes, axis=0, return_inverse=True)[1], rng.permutation(len(sizes))
        is_first[order[np.argsort(kinds[order], kind="stable")]] = is_first[np.argsort(kinds, kind="stable")]
    is_train, train, test = (is_first if spec.train else ~is_first)[items], [], []
    for rows, count in zip(members, spec.train_by_class(len(members)), strict=True):
        rows = rows if spec.sample == "first" else rng.permutation(rows)
        train.append(rows[is_train[rows]][:count])
        test.append(rows[~is_train[rows]][: spec.test])
        if len(train[-1]) < (count or 1) or len(test[-1]) < (spec.test or 1):
            raise ComplabelError(
                f"{spec.dataset} has too few rows once equal ones stay together; lower train or test"
            )
    return rng.permutation(np.concatenate(train)), np.concatenate(test)


def _fill(sizes: np.ndarray, wanted: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
    """Choose items of `sizes` [item, class] that hold the `wanted` rows: those that fit, then others."""
    is_chosen, room = np.zeros(len(sizes), bool), wanted.copy()
    for may_overflow in (False, True):
        for item in range(len(sizes)) if rng is None else rng.permutation(len(sizes)):
            if (room <= 0).all():
                break
            helps, fits = sizes[item][room > 0].any(), (sizes[item] <= room.clip(0)).all()
            if helps and not is_chosen[item] and (fits or may_overflow):
                is_chosen[item], room = True, room - sizes[item]
    return is_chosen


def _by_share(
    spec: SplitSpec, rows: np.ndarray, dataset: Dataset, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """No row's class has a say. Without a share, the data set's own split holds."""
    n_train = dataset.n_train
    if spec.test_share and dataset.items is not None:
        train, test = split_items(
            dataset.items[rows], spec.test_share, None if spec.sample == "first" else rng
        )
        return rng.permutation(rows[train]), rows[test]
    if spec.test_share:
        n_train = floor(round(len(rows) * (1 - spec.test_share), 6))
        rows = rows if spec.sample == "first" else rng.permutation(rows)
    return rng.permutation(rows[:n_train]), rows[n_train:]


def split_items(
    items: np.ndarray, share: float, rng: np.random.Generator | None
) -> tuple[np.ndarray, np.ndarray]:
    """Split rows into the rest and a share of whole items, which without `rng` are the last of each size.

    Trials are stacked, so all need as many rows. Each size of item therefore gives a fixed number.
    """
    _, codes, sizes = np.unique(items, return_inverse=True, return_counts=True)
    order = np.arange(len(sizes)) if rng is None else rng.permutation(len(sizes))
    order = order[np.argsort(sizes[order], kind="stable")]
    chosen = np.diff(np.round(np.arange(len(sizes) + 1) * share)) > 0
    if chosen.all() or not chosen.any():
        raise ComplabelError(f"{len(sizes)} items are too few to set a share of {share:g} aside")
    is_aside = np.isin(codes, order[chosen[np.lexsort((chosen, sizes[order]))]])
    return np.flatnonzero(~is_aside), np.flatnonzero(is_aside)


def _scaling(spec: SplitSpec, features: np.ndarray, train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the scale of each feature. config/README.md describes the kinds."""
    zeros, ones = np.zeros(features.shape[1]), np.ones(features.shape[1])
    moments = partial(_of_channels, spec.shape) if spec.shape else centre_and_scale
    match spec.standardise:
        case "features":
            return moments(features[train])
        case "file":
            return moments(features)
        case "range":
            spread = np.ptp(features, axis=0)
            return features.min(0), np.where(spread > 0, spread, ones)
        case "unit":
            return zeros, ones * (np.abs(features[train]).max() or 1)
    return zeros, ones


def _of_channels(shape: Shape, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give all pixels of a channel one centre and scale, so that a shifted image stays the same image."""
    channel_of = np.indices(shape)[2 if has_channels_last(shape) else 0].ravel()
    found = [centre_and_scale(images[:, channel_of == each].reshape(-1, 1)) for each in np.unique(channel_of)]
    centres, scales = np.concatenate(found, axis=1)
    return centres[channel_of], scales[channel_of]
