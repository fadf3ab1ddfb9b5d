"""From the rows of a user's file, whatever its format, to a data set: its classes, labels and test rows."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from complabel.data import doubts
from complabel.data.dataset import Dataset, compact, sorted_names
from complabel.data.sources import Source
from complabel.data.tabular import limits
from complabel.data.tabular.classes import Classes, merged, merging_notes
from complabel.data.tabular.delimited import listing
from complabel.errors import ComplabelError


@dataclass(frozen=True)
class OwnRows:
    features: np.ndarray
    columns: list[str]  # the features' names
    truth: list[str]  # each row's true class, as it is spelt
    named: list[list[str]] | np.ndarray | None  # the given labels: columns of class names, or marks [n, K]
    where: Callable[[int], str]  # what messages call a row
    n_train: int | None = None  # where the test rows came apart from the others
    numbered: Sequence[str] = ()  # the classes, where a matrix's shape tells them
    notes: Sequence[str] = ()

    def with_test_rows(
        self, features: np.ndarray, truth: list[str], where: Callable[[int], str]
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
        )


class _ClassFinder:
    """Finds the classes that fields name, and keeps the spellings that it meets."""

    def __init__(self, rows: OwnRows, names: Sequence[str], gaps: Collection[str] = ()) -> None:
        if not 2 <= len(names) <= limits.MAX_CLASSES:
            raise ComplabelError(
                f"expected 2 to {limits.MAX_CLASSES:,} classes, found {len(names):,} ({listing(names)}); "
                "check `target`, or list them all under `classes`"
            )
        limits.check_fields(len(rows.truth), len(names), "classes")
        self._rows, self._gaps, self.classes = rows, gaps, Classes(names)
        self.met: dict[str, str] = {}

    def true_labels(self) -> np.ndarray:
        marks = self.marks(self._rows.truth, several=False)
        return np.where(marks.any(axis=1), marks.argmax(axis=1), -1)

    def marks(self, fields: list[str], several: bool) -> np.ndarray:
        codes = {field: code for code, field in enumerate(dict.fromkeys(fields))}
        marks = np.zeros((len(codes), len(self.classes)), bool)
        for field in (field for field in codes if field not in self._gaps):
            try:
                found = self.classes.named_in(field, several)
            except ComplabelError as error:
                where = self._rows.where(fields.index(field))
                raise ComplabelError(
                    f"{where}: {error}; correct it, or list them all under `classes`"
                ) from error
            marks[codes[field], found] = True
            spellings = self.classes.spellings_in(field, several)
            self.met |= {
                spelling: self.classes.names[at] for spelling, at in zip(spellings, found, strict=True)
            }
        return marks[[codes[field] for field in fields]]


def to_dataset(rows: OwnRows, source: Source) -> Dataset:
    declared = source.get("classes") or rows.numbered
    if rows.named is not None:
        dataset = _with_given_labels(rows, rows.named, declared, are_candidates="candidates" in source)
    elif declared:
        finder = _ClassFinder(rows, declared)
        labels = finder.true_labels()
        _refuse(rows, labels < 0, "has no class")
        notes = tuple(merging_notes(finder.met))
        dataset = Dataset(compact(rows.features), labels, tuple(declared), rows.n_train, notes=notes)
    else:
        dataset = _with_own_classes(
            rows, merge=source["source"] != "openml"
        )  # its files declare their classes
    suspects = doubts.on_columns(rows.columns, rows.features, rows.truth)
    return replace(dataset, notes=(*rows.notes, *dataset.notes, *suspects, *doubts.on_labels(dataset)))


def _with_own_classes(rows: OwnRows, merge: bool) -> Dataset:
    counts = Counter(rows.truth)
    names = merged(counts) if merge else {name: name for name in counts}
    dataset = Dataset.from_rows(rows.features, [names[spelling] for spelling in rows.truth], rows.n_train)
    notes = tuple(
        f"{note} To keep them apart, list all classes under `classes`." for note in merging_notes(names)
    )
    return replace(dataset, notes=notes, respelt=list(names) != list(names.values()))


def _with_given_labels(
    rows: OwnRows, named: list[list[str]] | np.ndarray, declared: Sequence[str], are_candidates: bool
) -> Dataset:
    gaps = doubts.NO_LABEL - set(declared)
    spellings = Counter(name for name in rows.truth if name not in gaps)
    if not spellings:
        raise ComplabelError("no row has a true class; a table needs some, as its test rows")
    names = tuple(declared or sorted_names(set(merged(spellings).values())))
    finder = _ClassFinder(rows, names, gaps)
    labels = finder.true_labels()
    if isinstance(named, list):
        named = np.any([finder.marks(fields, several=True) for fields in named], axis=0)
    if named.shape[1] != len(names):
        raise ComplabelError(
            f"the given labels have {named.shape[1]} classes, but `classes` lists {len(names)}"
        )

    is_test, notes = _test_rows(rows, labels)
    _check_training_rows(rows, named, is_test, are_candidates)
    ruled_out = (~named if are_candidates else named) & ~is_test[:, None]
    if (labels < 0).any():
        labels[~is_test] = -1
    order = np.argsort(is_test, kind="stable")
    n_train = int((~is_test).sum()) if is_test.any() else None
    notes += tuple(merging_notes(finder.met))
    return Dataset(compact(rows.features)[order], labels[order], names, n_train, ruled_out[order], notes)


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
    _refuse(rows, is_test & ~known, "is a test row, but has no true class")
    if 0 < (some := known[~is_test].sum()) < rows.n_train:
        return is_test, (f"Only {some:,} training rows have a true class, so these are not used.",)
    return is_test, ()


def _check_training_rows(rows: OwnRows, marks: np.ndarray, is_test: np.ndarray, are_candidates: bool) -> None:
    none, every = ~marks.any(axis=1) & ~is_test, marks.all(axis=1) & ~is_test
    if are_candidates:
        _refuse(rows, none, "has no candidate, so it rules out every class; label or delete it")
        _refuse(rows, every, "has every class as a candidate, so it rules out no class; delete it")
    else:
        _refuse(rows, none, "rules out no class; label or delete it")
        _refuse(rows, every, "rules out every class; if there are more, list them all under `classes`")


def _refuse(rows: OwnRows, faulty: np.ndarray, fault: str) -> None:
    if count := int(faulty.sum()):
        more = f" ({count:,} rows are like that)" if count > 1 else ""
        raise ComplabelError(f"{rows.where(int(faulty.argmax()))} {fault}{more}")
