"""Which rows belong to one item, such as the answers of several people about one picture.

Such rows are not independent. They stay on one side of every holdout, and an interval counts them once.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import coo_array, issparse
from scipy.sparse.csgraph import connected_components

from complabel.util.row_blocks import blocks

_CHANCE_SHARE = 0.2  # if chance explains this much of the equal pairs of rows, being equal says nothing
_FEWEST_PATTERNS, _MOST_REPEATS = 16, 30  # so few different rows, each so frequent, are categories


def find_items(x: Any, groups: np.ndarray | None = None) -> tuple[np.ndarray, bool]:
    """Each row's item, from 0, and whether equal features were taken to show that rows are one item.

    `x` is a dense or sparse float32 matrix. Rows are also one item if they share a code in `groups`; a
    negative code says nothing.
    """
    n = x.shape[0]
    alike = np.unique(row_hashes(x), return_inverse=True)[1]
    telling = not _equal_by_chance(x, np.bincount(alike))
    items = alike if telling else np.arange(n)
    if groups is not None:
        told = np.flatnonzero(groups >= 0)
        size = n + int(groups.max()) + 1
        links = coo_array((np.ones(len(told), bool), (items[told], n + groups[told])), (size, size))
        items = connected_components(links, directed=False)[1][items]
    return in_order(items), telling


def in_order(items: np.ndarray) -> np.ndarray:
    """Numbered from 0 in the order of their first rows."""
    _, first, codes = np.unique(items, return_index=True, return_inverse=True)
    return first.argsort().argsort()[codes]


def distinct(values: np.ndarray) -> np.ndarray:
    """As np.unique. Asked for counts too, it sorts, which is far quicker if few values repeat."""
    return np.unique(values, return_counts=True)[0]


def first_rows(items: np.ndarray) -> np.ndarray:
    return np.unique(items, return_index=True)[1]


def held_out(items: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Whether each row belongs to one of `count` items drawn at random."""
    return np.isin(items, rng.permutation(distinct(items))[:count])


def row_hashes(x: Any) -> np.ndarray:
    """64 bits for each row, which are equal for equal rows."""
    factors = np.random.default_rng(0).integers(2**64, size=x.shape[1], dtype=np.uint64)

    def bits(values: np.ndarray) -> np.ndarray:
        return (values.astype(np.float32) + 0).view(np.uint32).astype(np.uint64)  # + 0: no -0.0

    if issparse(x):
        return type(x)((bits(x.data), x.indices, x.indptr), x.shape) @ factors
    return np.concatenate([bits(block) @ factors for block in blocks(x)])


def _equal_by_chance(x: Any, sizes: np.ndarray) -> bool:
    """Whether the columns have so few values that different items would often be equal in all of them."""
    if sizes.max() == 1:
        return False
    if len(sizes) <= _FEWEST_PATTERNS and sizes.mean() > _MOST_REPEATS:
        return True
    found, expected = _share_of_equal_pairs(sizes), 1.0
    for counts in _value_counts(x):
        expected *= _share_of_equal_pairs(counts)  # as if the columns were independent
        if expected < _CHANCE_SHARE * found:
            return False
    return True


def _share_of_equal_pairs(counts: np.ndarray) -> float:
    return float(counts @ (counts - 1.0) / (counts.sum() * (counts.sum() - 1.0)))


def _value_counts(x: Any) -> Iterator[np.ndarray]:
    columns = np.split((x := x.tocsc()).data, x.indptr[1:-1]) if issparse(x) else x.T
    for values in columns:
        yield np.append(np.unique(values, return_counts=True)[1], x.shape[0] - len(values))
