"""Finding the rows of one item when they differ in a few columns, such as the time that each answer took.

Some column then gives the item away, whatever its name: rows equal in it are equal in most features.
"""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from complabel.data.tabular.columns import FeatureColumn
from complabel.data.tabular.ids import is_id_name
from complabel.data.tabular.table import Fields, TabularFile, as_text
from complabel.util.items import first_rows, in_order, row_hashes

_SAMPLE_ROWS, _MOST_PAIRS = 20_000, 1000
_KEYS_AT_EACH_END = 20  # of a wide table, whose ids are not amid its features
_FEWEST_ITEMS, _MOST_ROWS_AN_ITEM = 20, 50
_TELLING_DIFFERENCES = 15  # that chance would give among the pairs; with fewer, equality shows nothing


def find_repeats(
    table: TabularFile, columns: Sequence[FeatureColumn], excluded: Collection[int]
) -> tuple[str, np.ndarray] | None:
    """Find a column that tells the items, outside `excluded`. Returns its name, and each row's item or -1."""
    features = [column for column in columns if not is_id_name(column.name)]
    keys = [at for at, name in enumerate(table.header) if name and at not in excluded]
    keys = sorted({*keys[:_KEYS_AT_EACH_END], *keys[-_KEYS_AT_EACH_END:]})
    found = []
    for key in (key for key in keys if features and not pa.types.is_nested(table.columns[key].type)):
        codes = Fields.of(as_text(table.columns[key][:_SAMPLE_ROWS]), str).codes
        if (fixed := _fixed_by(codes, features, table.header[key])) is not None:
            found.append((fixed.sum(), -codes.max(), key, fixed))
    if not found:
        return None
    *_, key, fixed = max(found, key=lambda each: each[:2])  # among equals, the one with the largest items
    codes = table.fields(key).codes
    # The fixed features tell apart two items that share a key by chance, as rounded numbers do.
    hashes = row_hashes(as_matrix(features, slice(None))[:, fixed]) + codes.astype(np.uint64)
    return table.header[key], np.where(codes > 0, in_order(hashes), -1)


def as_matrix(columns: Sequence[FeatureColumn], rows: np.ndarray | slice) -> np.ndarray:
    """The columns' numbers and codes side by side, for comparing rows."""
    return np.column_stack([column.values[rows].astype(np.float32, copy=False) for column in columns])


def _fixed_by(codes: np.ndarray, features: Sequence[FeatureColumn], name: str) -> np.ndarray | None:
    """Which features are equal in rows with equal `codes`, if two thirds are. The code 0 is a gap."""
    filled = np.flatnonzero(codes)
    if not len(filled) or codes.max() < max(_FEWEST_ITEMS, len(filled) / _MOST_ROWS_AN_ITEM):
        return None
    items = in_order(codes[filled])
    leaders = filled[first_rows(items)][items]
    rng = np.random.default_rng(0)
    pairs = rng.permutation(np.flatnonzero(leaders != filled))[:_MOST_PAIRS]
    own, twins, strangers = (
        np.nan_to_num(as_matrix(features, rows))
        for rows in (filled[pairs], leaders[pairs], rng.choice(filled, len(pairs)))
    )
    by_chance = (own != strangers).sum(0)
    is_other = np.concatenate([np.full(each.values[:1].size, each.name != name) for each in features])
    is_telling = is_other & (by_chance >= _TELLING_DIFFERENCES)
    fixed = is_telling & ((own != twins).sum(0) <= by_chance / 10)
    # One feature can follow from another, as degrees Fahrenheit do from Celsius.
    return fixed if fixed.sum() >= max(min(2, len(is_other)), 2 / 3 * is_telling.sum()) else None
