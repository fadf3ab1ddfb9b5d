"""From columns to the matrix that a network reads. Everything here is learnt from training rows alone."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from complabel.data.tabular.columns import OTHER, Content, FeatureColumn
from complabel.data.tabular.ids import is_id_name, looks_like_id
from complabel.data.tabular.table import fold, listing
from complabel.errors import ComplabelError
from complabel.util import limits

MAX_CATEGORIES = 100
# A spelling is a value of its own if it has this many rows, and this share of all that differ only in case.
_COMMON_ROWS, _COMMON_SHARE = 10, 0.05


@dataclass(frozen=True)
class Feature:
    name: str
    fill: float | tuple[float, ...] = 0.0  # stands in for a missing number, or for each in a list of numbers
    categories: tuple[str, ...] | None = None  # of a text column; each becomes a 0/1 input

    @property
    def width(self) -> int:
        return np.size(self.fill) if self.categories is None else len(self.categories)

    @property
    def content(self) -> Content:
        return len(self.fill) if isinstance(self.fill, tuple) else self.categories


def why_unused(column: FeatureColumn, rows: np.ndarray, items: np.ndarray) -> str | None:
    """What a column is, if it is no feature. Text must repeat from item to item, and not just within one."""
    values = column.values[rows]
    if column.vocabulary is None:
        if np.isnan(values).all():
            return "empty"
        return "ids or running numbers" if values.ndim == 1 and looks_like_id(column.name, values) else None
    counts = _counts(column, _once_an_item(values, items))
    filled = len(np.unique(items[values != column.vocabulary.index("")]))
    if not filled:
        return "empty"
    if is_id_name(column.name) and len(counts) > MAX_CATEGORIES:
        return "ids or running numbers"
    if sum(count for text, count in counts.items() if text and count > 1) < filled / 2:
        return "text that seldom repeats (ids, dates or remarks)"
    return None


def learn(
    columns: Sequence[FeatureColumn], training: np.ndarray, items: np.ndarray, wanted: Collection[str] = ()
) -> tuple[list[Feature], list[FeatureColumn], list[str]]:
    """The features, the columns that they come from, and notes on the others. `wanted` numbers are no ids."""
    used = []
    unused: dict[str, list[str]] = {}
    for column in columns:
        reason = why_unused(column, training, items)
        if reason is None or (column.name in wanted and column.vocabulary is None):
            used.append(column)
        else:
            unused.setdefault(reason, []).append(column.name)
    notes = [f"Left out as {reason}: {listing(names)}." for reason, names in unused.items()]
    if not used:
        raise ComplabelError(" ".join(["no column is left to learn from.", *notes]))
    features = [_feature(column, training, items) for column in used]
    limits.check_fields(len(training), sum(feature.width for feature in features), "encoded inputs")
    return features, used, notes


def encode(features: Sequence[Feature], columns: Sequence[FeatureColumn], rows: np.ndarray) -> np.ndarray:
    x = np.zeros((len(rows), sum(feature.width for feature in features)), np.float32)
    start = 0
    for feature, column in zip(features, columns, strict=True):
        if feature.categories is None:
            values = column.values[rows].reshape(len(rows), feature.width)
            fill = np.array(feature.fill, np.float32)
            x[:, start : start + feature.width] = np.where(np.isnan(values), fill, values)
        else:
            positions = _positions(feature, column, rows)
            known = np.flatnonzero(positions != OTHER)
            x[known, start + positions[known]] = 1
        start += feature.width
    return x


def repairs(features: Sequence[Feature], columns: Sequence[FeatureColumn], rows: np.ndarray) -> list[str]:
    """Notes on the fields of these rows that `encode` cannot take as they are."""
    filled, unknown = [], []
    for feature, column in zip(features, columns, strict=True):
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
        counts = _counts(column, _once_an_item(values, items))
        repeated = sorted((-count, text) for text, count in counts.items() if count > 1)
        return Feature(column.name, categories=tuple(sorted(text for _, text in repeated[:MAX_CATEGORIES])))
    return Feature(column.name, _median(values) if values.ndim == 1 else tuple(map(_median, values.T)))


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
