"""From columns to the matrix that a network reads. Everything here is learnt from training rows alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from complabel.data.tabular import limits
from complabel.data.tabular.columns import OTHER, FeatureColumn
from complabel.data.tabular.delimited import fold, listing
from complabel.data.tabular.ids import looks_like_id
from complabel.errors import ComplabelError

MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Feature:
    name: str
    fill: float = 0.0  # stands in for a missing number
    categories: tuple[str, ...] | None = None  # of a text column; each becomes a 0/1 input

    @property
    def width(self) -> int:
        return 1 if self.categories is None else len(self.categories)


def learn(
    columns: Sequence[FeatureColumn], training: np.ndarray
) -> tuple[list[Feature], list[FeatureColumn], list[str]]:
    """The features, the columns that they come from, and notes on the other columns."""
    features, used = [], []
    unused: dict[str, list[str]] = {}
    for column in columns:
        outcome = _number(column, training) if column.vocabulary is None else _text(column, training)
        if isinstance(outcome, str):
            unused.setdefault(outcome, []).append(column.name)
        else:
            features.append(outcome)
            used.append(column)
    notes = [f"Left out as {reason}: {listing(names)}." for reason, names in unused.items()]
    if not features:
        raise ComplabelError(" ".join(["no column is left to learn from.", *notes]))
    limits.check_fields(len(training), sum(feature.width for feature in features), "encoded inputs")
    return features, used, notes


def encode(features: Sequence[Feature], columns: Sequence[FeatureColumn], rows: np.ndarray) -> np.ndarray:
    x = np.zeros((len(rows), sum(feature.width for feature in features)), np.float32)
    start = 0
    for feature, column in zip(features, columns, strict=True):
        if feature.categories is None:
            values = column.values[rows]
            x[:, start] = np.where(np.isnan(values), feature.fill, values)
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
            if count := np.isnan(column.values[rows]).sum():
                filled.append(f"{feature.name} ({count:,})")
        elif count := (_positions(feature, column, rows) == OTHER).sum():
            unknown.append(f"{feature.name} ({count:,})")
    notes = {
        "Missing values filled with the training median": filled,
        "Text that was rare or absent in training, encoded as no category": unknown,
    }
    return [f"{what}: {listing(names)}." for what, names in notes.items() if names]


def _positions(feature: Feature, column: FeatureColumn, rows: np.ndarray) -> np.ndarray:
    position = {text: at for at, text in enumerate(feature.categories or ())}
    # The code OTHER, being -1, picks the last entry.
    lookup = np.array([*(position.get(fold(text), OTHER) for text in column.vocabulary or ()), OTHER])
    return lookup[column.values[rows]]


def _number(column: FeatureColumn, training: np.ndarray) -> Feature | str:
    values = column.values[training]
    if values.ndim > 1:
        return "lists"
    if looks_like_id(column.name, values):
        return "ids or running numbers"
    values = values[~np.isnan(values)]
    if not len(values):
        return "empty"
    return Feature(column.name, fill=float(np.median(values.astype(float))))


def _text(column: FeatureColumn, training: np.ndarray) -> Feature | str:
    vocabulary, codes = column.vocabulary or (), column.values[training]
    counts: Counter[str] = Counter()
    for text, count in zip(vocabulary, np.bincount(codes[codes != OTHER]).tolist(), strict=False):
        counts[fold(text)] += count
    repeated = sorted((-count, text) for text, count in counts.items() if count > 1)
    filled = len(codes) - counts[""]
    if not filled:
        return "empty"
    if -sum(count for count, text in repeated if text) < filled / 2:
        return "text that seldom repeats (ids, dates or remarks)"
    return Feature(column.name, categories=tuple(sorted(text for _, text in repeated[:MAX_CATEGORIES])))
