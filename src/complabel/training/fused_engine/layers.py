"""The forward pass of training and validation. Activations are [units, rows]: lanes run along rows."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from complabel.training.fused_engine.compiling import compiled, inlined
from complabel.training.fused_engine.simd import (
    LANES,
    Vector,
    block_product,
    fma,
    four_columns,
    if_equal,
    load,
    splat,
    store,
)

# The sums of a band of units by a tile of rows fill the registers: 32 with AVX-512, and 16 with AVX2.
BAND, TILE = (9, 3 * LANES) if LANES == 16 else (3, 4 * LANES)
_band_by_tile, _band_by_pair, _band_by_one = (block_product(BAND, n) for n in (TILE // LANES, 2, 1))
_three_by_tile, _three_by_pair, _three_by_one = (block_product(3, n) for n in (TILE // LANES, 2, 1))
LINEAR = -1


class Shape(NamedTuple):
    depth: int  # the features that are not always zero, and a column of ones for the biases
    units: int  # of one network's first layer
    n_classes: int
    stride: int  # class k reads the three hidden units from k * stride; or LINEAR


@inlined
def transpose(x: ndarray, rows: ndarray, start: int, depth: int, out: ndarray) -> None:
    """out[:depth] = x[rows[start : start + out.shape[1]], :depth].T"""
    for i in range(0, out.shape[1], LANES):
        for j in range(0, depth, 4):
            a, b, c, d = four_columns(x, rows, start + i, j)
            store(out, j, i, a)
            store(out, j + 1, i, b)
            store(out, j + 2, i, c)
            store(out, j + 3, i, d)


@compiled
def multiply(
    a: ndarray, rows: ndarray, b: ndarray, depth: int, width: int, floor: float, out: ndarray
) -> None:
    """out[:, :width] = max(a[rows, :depth] @ b[:depth, :width], floor), for a multiple of three rows.

    Each sum runs over the depth in order, so it is the same in whichever block it is computed.
    """
    j, tall = 0, len(rows) - len(rows) % BAND
    while j < width:
        left = width - j
        if left >= TILE and left != TILE + LANES:  # two pairs are quicker than a tile and a single vector
            for i in range(0, tall, BAND):
                _band_by_tile(a, rows, i, b, j, depth, floor, out)
            for i in range(tall, len(rows), 3):
                _three_by_tile(a, rows, i, b, j, depth, floor, out)
            j += TILE
        elif left > LANES:
            for i in range(0, tall, BAND):
                _band_by_pair(a, rows, i, b, j, depth, floor, out)
            for i in range(tall, len(rows), 3):
                _three_by_pair(a, rows, i, b, j, depth, floor, out)
            j += 2 * LANES
        else:
            for i in range(0, tall, BAND):
                _band_by_one(a, rows, i, b, j, depth, floor, out)
            for i in range(tall, len(rows), 3):
                _three_by_one(a, rows, i, b, j, depth, floor, out)
            j += LANES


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
