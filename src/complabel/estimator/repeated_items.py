"""Telling the rows of one item by their values, although a few columns differ, such as an answer's time.

Some key gives the item away, whatever its name: rows equal in it are equal in most other features. A key is
one column or, since no single column need have enough values, half of the features.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from complabel.data.tabular.columns import FeatureColumn
from complabel.data.tabular.ids import is_id_name
from complabel.data.tabular.table import Fields, TabularFile, as_text
from complabel.util.items import distinct, in_order, row_hashes

_SAMPLE_ROWS, _MOST_PAIRS = 20_000, 1000
_KEYS_AT_EACH_END = 20  # of a wide table, whose ids are not amid its features
_FEWEST_TO_HALVE = 6  # features
_FEWEST_ITEMS, _MOST_ROWS_AN_ITEM = 20, 50
_TELLING_DIFFERENCES = 15  # that chance would give among the pairs; with fewer, equality shows nothing
_MANY_SINGLES, _MANY_HALF_EQUAL = 0.05, 0.2  # of the distinct rows


@dataclass(frozen=True)
class Repeats:
    items: np.ndarray  # of each row, or -1
    keys: Sequence[str]  # the columns that show them


def find_repeats(table: TabularFile, columns: Sequence[FeatureColumn], keys: Sequence[int]) -> Repeats | None:
    """The items that one of the columns at `keys` shows, or else half of the features `columns`."""
    features = [column for column in columns if not is_id_name(column.name)]
    if not features:
        return None
    found = []
    for key in keys:
        name, fields = table.header[key], Fields.of(as_text(table.columns[key][:_SAMPLE_ROWS]), str)
        if (fixed := _fixed_by(fields.codes, features, [name])) is not None:
            # Among equals, the key with the largest items wins, and then one that a person would call an id.
            is_a_name = is_id_name(name) or any(map(str.isalpha, fields.spellings[-1]))
            found.append((fixed.sum(), -fields.codes.max(), is_a_name, key, fixed))
    if found:
        *_, key, fixed = max(found, key=lambda each: each[:3])
        return Repeats(_items(table.fields(key).codes, features, fixed), [table.header[key]])
    for half in _halves(features):
        names = [column.name for column in half]
        if (fixed := _fixed_by(_codes(half, slice(_SAMPLE_ROWS)), features, names)) is not None:
            return Repeats(_items(_codes(half, slice(None)), features, fixed), names)
    return None


def repeats_of_predictions(table: TabularFile, predictions: int, keys: Sequence[int]) -> Repeats | None:
    """The items in a table whose features are unknown. An item's rows share at least their prediction."""
    columns = {}
    for at in keys:
        codes = compute.index_in(table.columns[at], compute.unique(table.columns[at]))
        columns[at] = FeatureColumn(table.header[at], codes.to_numpy() + 1, None)
    columns[predictions] = FeatureColumn(table.header[predictions], table.fields(predictions).codes, None)
    # A column with about as many values as the predictions is likelier another classifier's than an id.
    keys = [at for at in keys if columns[at].values.max() > 2 * columns[predictions].values.max()]
    others = [columns[at] for at in sorted(columns)]
    return find_repeats(table, others, keys) or find_repeats(table, [columns[predictions]], keys)


def possible_keys(table: TabularFile, excluded: Collection[int | None]) -> list[int]:
    keys = [at for at, name in enumerate(table.header) if name and at not in excluded]
    ends = {*keys[:_KEYS_AT_EACH_END], *keys[-_KEYS_AT_EACH_END:]}
    return [at for at in sorted(ends) if not pa.types.is_nested(table.columns[at].type)]


def voting_items(x: Any, alike: np.ndarray) -> np.ndarray:
    """The sets `alike` of equal rows of `x`, unless different things are often equal too; then single rows.

    Such things can differ in class, and a vote would flatter a model that predicts the commonest. They show
    in many rows that stand alone, beside many that are equal in either half of the columns only.
    """
    sizes, half = np.bincount(alike), x.shape[1] // 2
    if sizes.max() == 1 or np.mean(sizes == 1) < _MANY_SINGLES:
        return alike
    parts = (x[:, :half], x[:, half:]) if half else (x,)
    is_coarse = max(len(distinct(row_hashes(part))) for part in parts) < (1 - _MANY_HALF_EQUAL) * len(sizes)
    return np.arange(len(alike)) if is_coarse else alike


def as_matrix(columns: Sequence[FeatureColumn], rows: np.ndarray | slice) -> np.ndarray:
    """The columns' numbers and codes side by side, for comparing rows."""
    return np.column_stack([column.values[rows].astype(np.float32, copy=False) for column in columns])


def _halves(features: Sequence[FeatureColumn]) -> Iterator[Sequence[FeatureColumn]]:
    """The middle, the first and the last half. Tools put their own columns at the ends."""
    if (count := len(features)) >= _FEWEST_TO_HALVE:
        size = (count + 1) // 2
        yield from (features[start : start + size] for start in (count // 4, 0, count - size))


def _codes(columns: Sequence[FeatureColumn], rows: slice) -> np.ndarray:
    return in_order(row_hashes(as_matrix(columns, rows))) + 1


def _items(codes: np.ndarray, features: Sequence[FeatureColumn], fixed: np.ndarray) -> np.ndarray:
    """The fixed features tell apart two items that share a key by chance, as rounded numbers do."""
    hashes = row_hashes(as_matrix(features, slice(None))[:, fixed]) + codes.astype(np.uint64)
    return np.where(codes > 0, in_order(hashes), -1)


def _fixed_by(
    codes: np.ndarray, features: Sequence[FeatureColumn], key: Collection[str]
) -> np.ndarray | None:
    """Which other features are equal in rows with equal `codes`, if two thirds are. The code 0 is a gap."""
    filled = np.flatnonzero(codes)
    if codes.max() < _FEWEST_ITEMS or np.bincount(codes)[codes[filled]].mean() > _MOST_ROWS_AN_ITEM:
        return None
    # Each row is paired with the last one before it that has its code.
    ordered, rng = filled[codes[filled].argsort(kind="stable")], np.random.default_rng(0)
    pairs = rng.permutation(np.flatnonzero(np.diff(codes[ordered]) == 0))[:_MOST_PAIRS]
    own, twins, strangers = (
        np.nan_to_num(as_matrix(features, rows))
        for rows in (ordered[pairs + 1], ordered[pairs], rng.choice(filled, len(pairs)))
    )
    by_chance = (own != strangers).sum(0)
    is_other = np.concatenate([np.full(each.values[:1].size, each.name not in key) for each in features])
    is_telling = is_other & (by_chance >= _TELLING_DIFFERENCES)
    fixed = is_telling & ((own != twins).sum(0) <= by_chance / 10)
    # One feature can follow from another, as degrees Fahrenheit do from Celsius.
    return fixed if fixed.sum() >= max(min(2, len(is_other)), 2 / 3 * is_telling.sum()) else None
