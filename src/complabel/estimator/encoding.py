"""From columns to the matrix that a learner reads. Everything here is learnt from training rows alone."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from complabel.data.tabular import times
from complabel.data.tabular.classes import Classes
from complabel.data.tabular.columns import OTHER, Content, FeatureColumn, Prose, Times
from complabel.data.tabular.ids import is_id_name, looks_like_id
from complabel.data.tabular.table import fold, listing
from complabel.errors import ComplabelError
from complabel.estimator.words import Words
from complabel.util import limits
from complabel.util.option_names import option

MAX_CATEGORIES = 100
# A spelling is a value of its own if it has this many rows, and this share of all that differ only in case.
_COMMON_ROWS, _COMMON_SHARE = 10, 0.05
_PHRASES = 0.9  # prose is categories if these cover so much of it
_SELDOM = "text that seldom repeats"
_DAY, _DATE_INPUTS = 86_400, 4


@dataclass(frozen=True)
class Feature:
    name: str
    fill: float | tuple[float, ...] = 0.0  # stands in for a missing number, or for each in a list of numbers
    categories: tuple[str, ...] | None = None  # of a text column; each becomes a 0/1 input
    layout: str | None = None  # of dates or durations, whose `fill` is in seconds
    words: Words | None = None  # of prose

    @property
    def is_date(self) -> bool:
        return self.layout not in (None, times.DURATION)

    @property
    def width(self) -> int:
        if self.words or self.is_date:
            return len(self.words.names) if self.words else _DATE_INPUTS
        return np.size(self.fill) if self.categories is None else len(self.categories)

    @property
    def content(self) -> Content:
        if self.words or self.layout:
            return Times(self.layout) if self.layout else Prose()
        return len(self.fill) if isinstance(self.fill, tuple) else self.categories


def why_unused(column: FeatureColumn, rows: np.ndarray, items: np.ndarray) -> str | None:
    """What a column is, if it is no feature. Text must repeat from item to item, and not just within one."""
    values = column.values[rows]
    if column.vocabulary is None:
        if np.isnan(values).all():
            return "empty"
        is_id = values.ndim == 1 and not column.kind and looks_like_id(column.name, values)
        return "ids or running numbers" if is_id else None
    counts = _counts(column, _once_an_item(values, items))
    filled = len(np.unique(items[values != column.vocabulary.index("")]))
    if not filled:
        return "empty"
    if column.kind:
        return None
    if is_id_name(column.name) and len(counts) > MAX_CATEGORIES:
        return "ids or running numbers"
    if sum(count for text, count in counts.items() if text and count > 1) < filled / 2:
        return _SELDOM
    return None


def learn(
    columns: Sequence[FeatureColumn], training: np.ndarray, items: np.ndarray, wanted: Collection[str] = ()
) -> tuple[list[Feature], list[FeatureColumn], list[str]]:
    """The features, the columns that they come from, and notes on the others. `wanted` numbers are no ids."""
    features, used = [], []
    unused: dict[str, list[str]] = {}
    for column in columns:
        reason = why_unused(column, training, items)
        is_used = reason is None or (column.name in wanted and column.vocabulary is None)
        if is_used and (feature := _feature(column, training, items)).width:
            features.append(feature)
            used.append(column)
        else:
            unused.setdefault(reason or _SELDOM, []).append(column.name)
    notes = [f"Left out as {reason}: {listing(names)}." for reason, names in unused.items()]
    if _SELDOM in unused:
        notes.append(f"To learn from the words of such a column, give it to {option('text')}.")
    if not used:
        raise ComplabelError(" ".join(["no column is left to learn from.", *notes]))
    limits.check_fields(len(training), dense_width(features), "encoded inputs")
    return features, used, notes


def encode(features: Sequence[Feature], columns: Sequence[FeatureColumn], rows: np.ndarray) -> Any:
    """Dense rows, or sparse ones if a feature has words. Those come after all other inputs."""
    x, start, texts = np.zeros((len(rows), dense_width(features)), np.float32), 0, []
    for feature, column in zip(features, columns, strict=True):
        if feature.words:
            texts.append(feature.words(_texts(column, column.values[rows])))
            continue
        if feature.categories is None:
            values = column.values[rows].reshape(len(rows), -1)
            values = np.where(np.isnan(values), np.array(feature.fill, values.dtype), values)
            x[:, start : start + feature.width] = _calendar(values) if feature.is_date else values
        else:
            positions = _positions(feature, column, rows)
            known = np.flatnonzero(positions != OTHER)
            x[known, start + positions[known]] = 1
        start += feature.width
    return hstack([csr_array(x), *texts], "csr").sorted_indices() if texts else x


def dense_width(features: Sequence[Feature]) -> int:
    return sum(feature.width for feature in features if not feature.words)


def repairs(features: Sequence[Feature], columns: Sequence[FeatureColumn], rows: np.ndarray) -> list[str]:
    """Notes on the fields of these rows that `encode` cannot take as they are."""
    filled, unknown = [], []
    for feature, column in zip(features, columns, strict=True):
        if feature.words:
            continue
        if feature.categories is None:
            if count := np.isnan(column.values)[rows].sum():
                filled.append(f"{feature.name} ({count:,})")
        elif count := (_positions(feature, column, rows) == OTHER).sum():
            unknown.append(f"{feature.name} ({count:,})")
    notes = {
        "Missing values filled with the training median": filled,
        "Text that was rare or absent in training, encoded as no category": unknown,
    }
    return [f"{what}: {listing(names)}." for what, names in notes.items() if names]


def _positions(feature: Feature, column: FeatureColumn, rows: np.ndarray) -> np.ndarray:
    exact = {text: at for at, text in enumerate(feature.categories or ())}
    loose = {fold(text): at for text, at in exact.items()} | exact
    # The code OTHER, being -1, picks the last entry.
    lookup = [exact.get(text, loose.get(fold(text), OTHER)) for text in column.vocabulary or ()]
    return np.array([*lookup, OTHER])[column.values[rows]]


def _feature(column: FeatureColumn, training: np.ndarray, items: np.ndarray) -> Feature:
    values = column.values[training]
    if column.vocabulary is not None:
        codes = _once_an_item(values, items)
        counts = _counts(column, codes)
        repeated = sorted((-count, text) for text, count in counts.items() if count > 1)[:MAX_CATEGORIES]
        covered = sum(counts[text] for _, text in repeated if text)
        if column.kind and covered < _PHRASES * (counts.total() - counts[""]):
            return Feature(column.name, words=Words.of(_texts(column, codes)))
        return Feature(column.name, categories=tuple(sorted(text for _, text in repeated)))
    if isinstance(column.kind, Times):
        return Feature(column.name, _median(values), layout=column.kind.layout)
    return Feature(column.name, _median(values) if values.ndim == 1 else tuple(map(_median, values.T)))


def _texts(column: FeatureColumn, codes: np.ndarray) -> list[str]:
    vocabulary = column.vocabulary or ()
    return [vocabulary[code] for code in codes.tolist()]


def _calendar(seconds: np.ndarray) -> np.ndarray:
    """The days since 2020, which float32 keeps finer than since 1970; the month, the weekday and the hour."""
    months = seconds.astype("int64").astype("datetime64[s]").astype("datetime64[M]").astype(int)
    return np.hstack([seconds / _DAY - 18_262, months % 12, (seconds // _DAY + 3) % 7, seconds % _DAY / 3600])


def _median(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known.astype(float))) if len(known) else 0.0


def _once_an_item(codes: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The codes, without OTHER and without their repeats within an item."""
    size = int(codes.max()) + 1
    return np.unique((items * size + codes)[codes != OTHER]) % max(size, 1)


def _counts(column: FeatureColumn, codes: np.ndarray) -> Counter[str]:
    """By category. Spellings that differ only in case are one, unless each is common, like AA and Aa."""
    groups: dict[str, dict[str, int]] = {}
    for text, count in zip(column.vocabulary or (), np.bincount(codes).tolist(), strict=False):
        if count:
            groups.setdefault(fold(text), {})[text] = count
    counts: Counter[str] = Counter()
    for folded, spellings in groups.items():
        total = sum(spellings.values())
        least = max(_COMMON_ROWS, _COMMON_SHARE * total)
        common = {text: count for text, count in spellings.items() if count >= least}
        counts.update(common if len(common) > 1 else {folded: total})
    return counts


def notes(features: list[Feature], classes: Classes) -> Iterator[str]:
    """Say how the columns that are not plain numbers were encoded."""
    if words := [f"{each.name} ({each.width:,})" for each in features if each.words]:
        yield f"Text columns encoded as words: {listing(words)}."
    if timed := [each.name for each in features if each.layout]:
        yield f"Dates and times encoded as numbers: {listing(timed)}."
    texts = {feature.name: feature.categories for feature in features if feature.categories is not None}
    if texts:
        sizes = [f"{name} ({len(categories)})" for name, categories in texts.items()]
        yield f"Text columns encoded as categories: {listing(sizes)}."
    if gaps := [name for name, categories in texts.items() if "" in categories]:
        yield f"Missing text filled with a category of its own: {listing(gaps)}."
    if cased := [name for name, each in texts.items() if len(set(map(fold, each))) < len(each)]:
        yield f"Values that differ only in letter case are kept apart, as each is common: {listing(cased)}."
    for name, categories in texts.items():
        if all(classes.find(text) is not None for text in categories if text):
            yield (
                f"The feature {name!r} holds class names. "
                f"If they are labels, give it to {option('true')} or {option('ignore')}."
            )
