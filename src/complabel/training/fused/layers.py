"""The forward pass of training and validation. Activations are [units, rows]: lanes run along rows."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from complabel.training.fused.compiling import inlined, outlined
from complabel.training.fused.simd import (
    LANES,
    Vector,
    any_nonzero,
    block_product,
    fma,
    if_equal,
    load,
    splat,
    store,
    transpose_lanes,
)

# The sums of a band of units by a tile of rows fill the registers: 32 with AVX-512, and 16 with AVX2.
BAND, TILE = (9, 3 * LANES) if LANES == 16 else (3, 4 * LANES)
_band_by_tile, _band_by_pair, _band_by_one = (block_product(BAND, n) for n in (TILE // LANES, 2, 1))
_three_by_tile, _three_by_pair, _three_by_one = (block_product(3, n) for n in (TILE // LANES, 2, 1))
LINEAR = -1


class Shape(NamedTuple):
    depth: int  # the features that are not always zero, a column of ones for the biases, and any offset's
    units: int  # of one network's first layer
    n_classes: int
    stride: int  # class k reads the three hidden units from k * stride; or LINEAR
    skips: bool  # most entries of the rows are zeros, and products leave out whole blocks of them


@inlined
def transpose(x: ndarray, rows: ndarray, start: int, width: int, depth: int, out: ndarray) -> None:
    """out[:depth, :width] = x[rows[start : start + width], :depth].T"""
    for i in range(0, width, LANES):
        transpose_lanes(x, rows, start + i, depth, out, i)


@inlined
def next_width(left: int) -> int:
    """How many of the columns that are `left` to multiply next: a tile, a pair of vectors, or one."""
    pairs_are_quicker = left == TILE + LANES == 4 * LANES
    return min(left, 2 * LANES) if left < TILE or pairs_are_quicker else TILE


@outlined
def multiply(factors: tuple, depth: int, width: int, floor: float, out: ndarray, at: int) -> None:
    """out[:, at : at + width] = max(a[rows][:, terms] @ b[picked[terms], j : j + width], floor)

    `factors` is (a, rows, terms, b, picked, coming, j), with a multiple of three `rows`. The first `depth`
    terms count, and None stands for 0, 1, 2, ... Meanwhile the rows `coming` of b are fetched into the cache.
    Each sum runs over the depth in order, so it is the same in any block, and with or without its zeros.
    """
    a, rows, terms, b, picked, coming, j = factors
    height = len(rows)
    for i in range(0, height - BAND + 1, BAND):
        factors = a, rows, terms, b, picked, coming if i + BAND >= height else picked, j  # fetch only once
        if width == TILE:
            _band_by_tile(factors, i, depth, floor, out, at)
        elif width > LANES:
            _band_by_pair(factors, i, depth, floor, out, at)
        else:
            _band_by_one(factors, i, depth, floor, out, at)
    for i in range(height - height % BAND, height, 3):
        factors = a, rows, terms, b, picked, coming, j
        if width == TILE:
            _three_by_tile(factors, i, depth, floor, out, at)
        elif width > LANES:
            _three_by_pair(factors, i, depth, floor, out, at)
        else:
            _three_by_one(factors, i, depth, floor, out, at)


@inlined
def has_entries(matrix: ndarray, i: int, start: int, width: int) -> int:
    """1 unless matrix[i, start : start + width] is all zeros."""
    found = 0
    for j in range(start, start + width, LANES):
        found |= any_nonzero(load(matrix, i, j))
    return found


class Transposed(NamedTuple):
    """A few rows, ready for the first layer."""

    values: ndarray  # [feature, row]
    features: ndarray  # if zeros are skipped, those that some row has


@inlined
def take_rows(shape: Shape, x: ndarray, rows: ndarray, start: int, width: int, out: Transposed) -> int:
    """Returns the depth of their product with the first layer."""
    transpose(x, rows, start, width, shape.depth, out.values)
    if not shape.skips:
        return shape.depth
    depth = 0
    for feature in range(shape.depth):
        out.features[depth] = feature
        depth += has_entries(out.values, feature, 0, width)
    return depth


@inlined
def first_layer(
    shape: Shape,
    weights: ndarray,
    units: ndarray,
    taken: Transposed,
    depth: int,
    width: int,
    floor: float,
    out: ndarray,
    at: int,
) -> None:
    """For the `width` rows of `take_rows`."""
    # Literal arguments would each get a copy of `multiply` compiled for them.
    (values, features), zero, size, start = taken, np.intp(0), np.intp(width), np.intp(at)
    if shape.skips:
        multiply((weights, units, features, values, None, None, zero), depth, size, floor, out, start)
    else:
        multiply((weights, units, None, values, None, None, zero), depth, size, floor, out, start)


@inlined
def activation_floor(shape: Shape) -> float:
    """The `floor` that makes `multiply` the first layer: a ReLU, or nothing."""
    return -np.inf if shape.stride == LINEAR else 0.0


@inlined
def output_layer(shape: Shape, first: ndarray, second: ndarray, scores: ndarray) -> None:
    """One hidden layer's scores. `second` holds three weights and a bias a class."""
    for k in range(shape.n_classes):
        unit = k * shape.stride
        w0, w1, w2, bias = second[4 * k], second[4 * k + 1], second[4 * k + 2], second[4 * k + 3]
        for j in range(0, scores.shape[1], LANES):
            partial = fma(w1, load(first, unit + 1, j), fma(w0, load(first, unit, j), bias))
            store(scores, k, j, fma(w2, load(first, unit + 2, j), partial))


@inlined
def score_of_label(scores: ndarray, n_classes: int, j: int, label: Vector) -> Vector:
    own, k = splat(0), splat(0)
    for row in range(n_classes):
        own, k = if_equal(label, k, load(scores, row, j), own), k + 1
    return own
