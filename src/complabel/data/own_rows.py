"""From the rows of a user's file, whatever its format, to a data set: its classes, labels and test rows."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from complabel.data import warnings
from complabel.data.dataset import Dataset, compact, sorted_names
from complabel.data.sources import Source
from complabel.errors import ComplabelError
from complabel.tables.classes import Classes, merged, merging_notes
from complabel.tables.ids import looks_like_id
from complabel.tables.items import distinct, find_items
from complabel.tables.labelling import NO_LABEL, LabelParser, all_but, refuse, usable_rows
from complabel.tables.table import Fields, Where, listing

_CURE = "; correct it, or list them all under `classes`"


@dataclass(frozen=True)
class OwnRows:
    features: np.ndarray
    columns: list[str]  # the features' names
    truth: list[str]  # each row's true class, as it is spelt
    named: list[list[str]] | np.ndarray | None  # the given labels: columns of class names, or marks [n, K]
    where: Where  # what messages call a row
    n_train: int | None = None  # where the test rows came apart from the others
    numbered: Sequence[str] = ()  # the classes, where a matrix's shape tells them
    notes: Sequence[str] = ()
    items: list[str] | None = None  # each row's item, or ""; None keeps a published set as it is

    def without(self, names: Collection[str]) -> "OwnRows":
        if not (kept := [at for at, name in enumerate(self.columns) if name not in names]):
            raise ComplabelError("no column is left as a feature")
        return replace(self, features=self.features[:, kept], columns=[self.columns[at] for at in kept])

    def with_test_rows(
        self, features: np.ndarray, truth: list[str], where: Where, items: list[str] | None = None
    ) -> "OwnRows":
        count, width, named = len(self.truth), len(self.columns), self.named
        if features.shape[1] != width:
            raise ComplabelError(
                f"the training rows have {width} features, but the test rows {features.shape[1]}"
            )
        if isinstance(named, np.ndarray):
            named = np.pad(named, [(0, len(truth)), (0, 0)])
        elif named:
            named = [fields + [""] * len(truth) for fields in named]
        return replace(
            self,
            features=np.concatenate([self.features, features]),
            truth=self.truth + truth,
            named=named,
            where=lambda row: self.where(row) if row < count else where(row - count),
            n_train=count,
            items=self.items and self.items + (items or [""] * len(truth)),
        )


def to_dataset(rows: OwnRows, source: Source) -> Dataset:
    declared, ids = source.get("classes") or rows.numbered, _ids_in(rows)
    if ids:
        note = f"Left out as ids: {listing(ids)}. If one is a measurement, rename its column."
        rows = replace(rows.without(ids), notes=[*rows.notes, note])
    if rows.named is not None:
        dataset = _with_given_labels(rows, rows.named, declared, are_candidates="candidates" in source)
    elif declared:
        parser = LabelParser(Classes(declared), (), _CURE)
        labels = parser.true_classes(Fields.of(rows.truth, rows.where))
        refuse(labels < 0, rows.where, "has no class")
        notes = tuple(parser.notes())
        dataset = Dataset(compact(rows.features), labels, tuple(declared), rows.n_train, notes=notes)
    else:
        # OpenML's files declare their classes, so no two of them are one.
        dataset = _with_own_classes(rows, merge=source["source"] != "openml")
    if rows.named is None and rows.items:
        dataset = _with_items(dataset, rows.items)
    dataset = replace(dataset, corrections=dataset.corrections + ("ids",) * bool(ids))
    suspects = warnings.on_columns(rows.columns, rows.features, rows.truth)
    return replace(dataset, notes=(*rows.notes, *dataset.notes, *suspects, *warnings.on_labels(dataset)))


def _ids_in(rows: OwnRows) -> list[str]:
    if rows.items is None or rows.features.dtype.kind != "f":
        return []
    columns = zip(rows.columns, rows.features[: rows.n_train].T, strict=True)
    return [name for name, values in columns if looks_like_id(name, values)]


def _with_own_classes(rows: OwnRows, merge: bool) -> Dataset:
    counts = Counter(rows.truth)
    names = merged(counts) if merge else {name: name for name in counts}
    dataset = Dataset.from_rows(rows.features, [names[spelling] for spelling in rows.truth], rows.n_train)
    notes = tuple(
        f"{note} To keep them apart, list all classes under `classes`." for note in merging_notes(names)
    )
    # The first release kept `Cat` and `cat` apart.
    return replace(
        dataset, notes=notes, corrections=("respelt",) if list(names) != list(names.values()) else ()
    )


def _with_given_labels(
    rows: OwnRows, named: list[list[str]] | np.ndarray, declared: Sequence[str], are_candidates: bool
) -> Dataset:
    gaps = NO_LABEL - set(declared)
    spellings = Counter(name for name in rows.truth if name not in gaps)
    if not spellings:
        raise ComplabelError("no row has a true class; a table needs some, as its test rows")
    names = tuple(declared or sorted_names(set(merged(spellings).values())))
    parser = LabelParser(Classes(names), gaps, _CURE)
    labels = parser.true_classes(Fields.of(rows.truth, rows.where))
    if isinstance(named, list):
        named = np.any([parser.marks(Fields.of(each, rows.where), several=True) for each in named], axis=0)
    if named.shape[1] != len(names):
        raise ComplabelError(
            f"the given labels have {named.shape[1]} classes, but `classes` lists {len(names)}"
        )

    is_test, notes = _test_rows(rows, labels)
    ruled_out = (all_but(named) if are_candidates else named) & ~is_test[:, None]
    training = np.flatnonzero(~is_test)
    usable, on_others = usable_rows(ruled_out[training], lambda at: rows.where(training[at]))
    if not usable.any():
        raise ComplabelError("no training row has a label that rules out a class")
    if (labels < 0).any():
        labels[training] = -1
    order = np.append(training[usable], np.flatnonzero(is_test))
    n_train = int(usable.sum()) if is_test.any() else None
    notes = (*notes, *on_others, *parser.notes())
    dataset = Dataset(
        compact(rows.features)[order], labels[order], names, n_train, ruled_out[order], notes=notes
    )
    return dataset if rows.items is None else _with_items(dataset, [rows.items[row] for row in order])


def _with_items(dataset: Dataset, names: list[str]) -> Dataset:
    """Find the rows that are one item, as `fit` does, and leave out the training rows of a tested item."""
    items = find_items(dataset.features, Fields.of(names, str).codes - 1)[0]
    training, tested = np.split(items, [dataset.n_train or len(items)])
    leaks, notes = np.isin(training, tested), list(dataset.notes)
    if leaks.all():
        raise ComplabelError(
            "every training row is of an item that is also a test row; put all rows, with their true "
            "classes, into one file, and set a test_share"
        )
    if leaks.any():
        notes.append(f"Training rows of an item that is also a test row, left out: {leaks.sum():,}.")
    count, size = len(distinct(training[~leaks])), int((~leaks).sum())
    if count < size:
        notes.append(f"{size:,} rows belong to {count:,} items, each of which stays on one side of a split.")
    elif not leaks.any():
        return dataset
    kept = np.append(~leaks, np.ones(len(tested), bool))
    return replace(
        dataset,
        features=dataset.features[kept],
        labels=dataset.labels[kept],
        n_train=dataset.n_train and size,
        ruled_out=None if dataset.ruled_out is None else dataset.ruled_out[kept],
        items=items[kept],
        notes=tuple(notes),
        corrections=(*dataset.corrections, "items"),
    )


def _test_rows(rows: OwnRows, labels: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """Which rows are always test rows, and what to say about that."""
    known = labels >= 0
    if rows.n_train is None and known.all():
        return ~known, ()
    if rows.n_train is None:
        return known, (
            f"The {known.sum():,} rows with a true class are the test rows; {(~known).sum():,} train.",
        )
    is_test = np.arange(len(labels)) >= rows.n_train
    refuse(is_test & ~known, rows.where, "is a test row, but has no true class")
    if 0 < (some := known[~is_test].sum()) < rows.n_train:
        return is_test, (f"Only {some:,} training rows have a true class, so these are not used.",)
    return is_test, ()
