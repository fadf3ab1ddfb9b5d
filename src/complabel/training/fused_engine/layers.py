"""The forward pass of training and validation. Activations are [units, rows]: lanes run along rows."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from complabel.training.fused_engine.compiling import inlined
from complabel.training.fused_engine.simd import (
    LANES,
    Vector,
    fma,
    four_columns,
    if_equal,
    load,
    maximum,
    splat,
    store,
)

TILE = 4 * LANES  # three units by four vectors of sums fill the registers of AVX2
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


@inlined
def _add_products(sums: tuple, factors: tuple, vector: Vector) -> tuple:
    return (
        fma(factors[0], vector, sums[0]),
        fma(factors[1], vector, sums[1]),
        fma(factors[2], vector, sums[2]),
    )


@inlined
def _store_three(out: ndarray, i: int, j: int, sums: tuple, floor: float) -> None:
    store(out, i, j, maximum(sums[0], floor))
    store(out, i + 1, j, maximum(sums[1], floor))
    store(out, i + 2, j, maximum(sums[2], floor))


@inlined
def multiply(
    a: ndarray, rows: ndarray, b: ndarray, depth: int, width: int, floor: float, out: ndarray
) -> None:
    """out[:, :width] = max(a[rows, :depth] @ b[:depth, :width], floor), for a multiple of three rows.

    Each sum runs over the depth in order, so it is the same in whichever block it is computed.
    """
    zeros = splat(0), splat(0), splat(0)
    tiled = width - width % TILE
    for j in range(0, tiled, TILE):
        for i in range(0, len(rows), 3):
            top, middle, bottom = a[rows[i]], a[rows[i + 1]], a[rows[i + 2]]
            s0 = s1 = s2 = s3 = zeros
            for k in range(depth):
                factors = splat(top[k]), splat(middle[k]), splat(bottom[k])
                s0 = _add_products(s0, factors, load(b, k, j))
                s1 = _add_products(s1, factors, load(b, k, j + LANES))
                s2 = _add_products(s2, factors, load(b, k, j + 2 * LANES))
                s3 = _add_products(s3, factors, load(b, k, j + 3 * LANES))
            _store_three(out, i, j, s0, floor)
            _store_three(out, i, j + LANES, s1, floor)
            _store_three(out, i, j + 2 * LANES, s2, floor)
            _store_three(out, i, j + 3 * LANES, s3, floor)
    for j in range(tiled, width, LANES):
        for i in range(0, len(rows), 3):
            top, middle, bottom = a[rows[i]], a[rows[i + 1]], a[rows[i + 2]]
            s0 = zeros
            for k in range(depth):
                s0 = _add_products(s0, (splat(top[k]), splat(middle[k]), splat(bottom[k])), load(b, k, j))
            _store_three(out, i, j, s0, floor)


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
