"""Kernels for one wide hidden layer. The stacked engine calls them, and leaves only the loss to torch.

Every matrix has a column for each hidden unit. Dead units pad it to whole blocks, and one more vector keeps
its rows from competing for the same places in the cache.

Rows such as images or word counts are mostly zeros, which standardising turns into one common value a column.
The common values act as a bias, so the first layer's products visit only the entries that differ from them.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy import ndarray

from complabel.training.fused.compiling import inlined, kernel
from complabel.training.fused.descent import adam_step
from complabel.training.fused.simd import (
    LANES,
    Vector,
    fma,
    if_less,
    load,
    maximum,
    prefetch,
    splat,
    store,
    total,
)

STRIP = 4 * LANES  # units of which several rows' sums stay in registers
BLOCK = 2 * STRIP  # the same for one row
TILE = LANES // 4  # those several rows; processors with narrower vectors also have fewer registers
BAND = 64  # terms of a product whose block stays in the fastest cache; also the bits of a word


class Trained(NamedTuple):
    weights: ndarray
    mean: ndarray
    variance: ndarray
    decay: float


class Perceptron(NamedTuple):
    first: Trained  # [feature, unit]
    biases: Trained  # [1, unit]
    second: Trained  # [class, unit]
    last_biases: Trained  # [1, class]
    common: ndarray  # [feature]; zeros where all entries are visited
    offset: ndarray  # [1, unit]: common @ first + biases
    skips: bool  # the entries that have the common value


class Scratch(NamedTuple):
    """Room for a step's work, which runs can share."""

    band: ndarray  # [row, BAND + LANES]: some features less their common values
    marks: ndarray  # a word for each row of `band`, or for each feature
    inner: ndarray  # [a few rows, unit]: slopes of the hidden units
    sums: ndarray  # [1, unit]: their sum over the batch
    class_sums: ndarray  # [1, class]: that of the scores' slopes
    gradient: ndarray  # [at least BAND and K, unit]


@inlined
def _strip(matrix: ndarray, i: int, j: int) -> tuple:
    return (
        load(matrix, i, j),
        load(matrix, i, j + LANES),
        load(matrix, i, j + 2 * LANES),
        load(matrix, i, j + 3 * LANES),
    )


@inlined
def _store_strip(matrix: ndarray, i: int, j: int, strip: tuple) -> None:
    for part in range(4):
        store(matrix, i, j + part * LANES, strip[part])


@inlined
def _add(sums: tuple, factor: Vector, terms: tuple) -> tuple:
    return (
        fma(factor, terms[0], sums[0]),
        fma(factor, terms[1], sums[1]),
        fma(factor, terms[2], sums[2]),
        fma(factor, terms[3], sums[3]),
    )


@inlined
def _four_from(first: int, count: int) -> tuple:
    """Past the end the last one repeats, which only repeats its result."""
    last = count - 1
    return (
        np.uintp(first),
        np.uintp(min(first + 1, last)),
        np.uintp(min(first + 2, last)),
        np.uintp(min(first + 3, last)),
    )


@inlined
def _add_product(a: ndarray, b: ndarray, out: ndarray) -> None:
    """out += a @ b, where `a` may be larger than needed."""
    for j in range(0, b.shape[1] - LANES, STRIP):
        for band in range(0, len(b), 2 * BAND):
            for first in range(0, len(out), TILE):
                i0, i1, i2, i3 = _four_from(first, len(out))
                s0 = _strip(out, i0, j)
                s1 = _strip(out, i1, j)
                s2 = _strip(out, i2, j)
                s3 = _strip(out, i3, j)
                for k in range(np.uintp(band), np.uintp(min(band + 2 * BAND, len(b)))):
                    terms = _strip(b, k, j)
                    s0, s1 = _add(s0, a[i0, k], terms), _add(s1, a[i1, k], terms)
                    s2, s3 = _add(s2, a[i2, k], terms), _add(s3, a[i3, k], terms)
                _store_strip(out, i0, j, s0)
                _store_strip(out, i1, j, s1)
                if TILE == 4:
                    _store_strip(out, i2, j, s2)
                    _store_strip(out, i3, j, s3)


@inlined
def _add_marked(a: ndarray, marks: ndarray, b: ndarray, out: ndarray) -> None:
    """out += a @ b, over the terms whose bits are set in each row's word of `marks`."""
    for j in range(0, b.shape[1] - LANES, BLOCK):
        for i in range(np.uintp(len(out))):
            bits = marks[i]
            if not bits:
                continue
            low, high = _strip(out, i, j), _strip(out, i, j + STRIP)
            while bits:
                k: int = trailing_zeros(bits)  # type: ignore[call-arg]
                low, high = _add(low, a[i, k], _strip(b, k, j)), _add(high, a[i, k], _strip(b, k, j + STRIP))
                bits &= bits - np.uint64(1)
            _store_strip(out, i, j, low)
            _store_strip(out, i, j + STRIP, high)


@inlined
def _take_band(x: ndarray, common: ndarray, first: int, band: ndarray) -> None:
    """Up to BAND features from the `first`, less their common values, and then zeros."""
    start, count = np.uintp(first), np.uintp(min(BAND, x.shape[1] - first))
    for i in range(len(x)):
        for k in range(0, BAND, LANES):
            prefetch(x, i, first + BAND + k)
            store(band, i, k, splat(0))
        for k in range(count):
            band[i, k] = x[i, start + k] - common[start + k]


@inlined
def _mark_rows(band: ndarray, marks: ndarray) -> None:
    for i in range(len(band)):
        bits = np.uint64(0)
        for k in range(np.uint64(BAND)):
            bits |= np.uint64(band[i, k] != 0) << k
        marks[i] = bits


@inlined
def _mark_columns(band: ndarray, marks: ndarray) -> None:
    """For the first BAND rows."""
    for i in range(BAND):
        marks[i] = 0
    for k in range(np.uint64(min(BAND, len(band)))):
        for i in range(BAND):
            marks[i] |= np.uint64(band[k, i] != 0) << k


@inlined
def _clear(matrix: ndarray) -> None:
    for i in range(len(matrix)):
        for j in range(0, matrix.shape[1] - LANES, LANES):
            store(matrix, i, j, splat(0))


@inlined
def _adam(layer: Trained, first: int, gradient: ndarray, adam: tuple) -> None:
    """Move as many rows from the `first` as `gradient` has."""
    weights, mean, variance = layer.weights[first:], layer.mean[first:], layer.variance[first:]
    for i in range(len(gradient)):
        for j in range(0, weights.shape[1] - LANES, LANES):
            for matrix in (weights, mean, variance):
                prefetch(matrix, i + 1, j)
            store(
                weights,
                i,
                j,
                adam_step(load(weights, i, j), splat(layer.decay), gradient, mean, variance, i, j, adam),
            )


@inlined
def _add_scaled(factor: float, matrix: ndarray, i: int, out: ndarray) -> None:
    for j in range(0, out.shape[1] - LANES, LANES):
        store(out, 0, j, fma(factor, load(matrix, i, j), load(out, 0, j)))


@kernel
def hidden_layer(model: Perceptron, x: ndarray, work: Scratch, out: ndarray) -> None:
    width = out.shape[1] - LANES
    for i in range(len(x)):
        for j in range(0, width, LANES):
            store(out, i, j, load(model.offset, 0, j))
    if model.skips:
        for first in range(0, x.shape[1], BAND):
            _take_band(x, model.common, first, work.band)
            _mark_rows(work.band[: len(x)], work.marks)
            _add_marked(work.band, work.marks, model.first.weights[first:], out)
    else:
        _add_product(x, model.first.weights, out)
    for i in range(len(x)):
        for j in range(0, width, LANES):
            store(out, i, j, maximum(load(out, i, j), 0))


@kernel
def output_layer(hidden: ndarray, weights: ndarray, biases: ndarray, out: ndarray) -> None:
    """out = hidden @ weights.T + biases"""
    for first_class in range(0, len(weights), 4):
        ks = _four_from(first_class, len(weights))
        for first in range(0, len(hidden), TILE):
            i0, i1, i2, i3 = _four_from(first, len(hidden))
            s0 = s1 = s2 = s3 = splat(0), splat(0), splat(0), splat(0)
            for j in range(0, hidden.shape[1] - LANES, LANES):
                terms = (
                    load(weights, ks[0], j),
                    load(weights, ks[1], j),
                    load(weights, ks[2], j),
                    load(weights, ks[3], j),
                )
                s0, s1 = _add(s0, load(hidden, i0, j), terms), _add(s1, load(hidden, i1, j), terms)
                s2, s3 = _add(s2, load(hidden, i2, j), terms), _add(s3, load(hidden, i3, j), terms)
            for part in range(4):
                k = ks[part]
                out[i0, k], out[i1, k] = total(s0[part]) + biases[0, k], total(s1[part]) + biases[0, k]
                if TILE == 4:
                    out[i2, k], out[i3, k] = total(s2[part]) + biases[0, k], total(s3[part]) + biases[0, k]


@kernel
def descend_second(
    model: Perceptron, hidden: ndarray, slopes: ndarray, kept: float, adam: tuple, work: Scratch
) -> None:
    """Move the second layer, and replace `hidden`, which dropout scaled by `kept`, by its slopes."""
    gradient = work.gradient[: slopes.shape[1]]
    for sums in (gradient, work.sums, work.class_sums):
        _clear(sums)
    _add_product(slopes.T, hidden, gradient)
    for first in range(0, len(slopes), len(work.inner)):
        of_rows = slopes[first : first + len(work.inner)]
        _clear(work.inner)
        _add_product(of_rows, model.second.weights, work.inner[: len(of_rows)])
        for i in range(len(of_rows)):
            for j in range(0, hidden.shape[1] - LANES, LANES):
                slope = if_less(0, load(hidden, first + i, j), kept * load(work.inner, i, j), 0)
                store(hidden, first + i, j, slope)
                store(work.sums, 0, j, load(work.sums, 0, j) + slope)
            for k in range(slopes.shape[1]):
                work.class_sums[0, k] += of_rows[i, k]
    _adam(model.second, 0, gradient, adam)
    _adam(model.last_biases, 0, work.class_sums, adam)


@kernel
def descend_first(model: Perceptron, x: ndarray, inner: ndarray, adam: tuple, work: Scratch) -> None:
    """Move the first layer by a band of features at a time, so that its gradient never leaves the cache."""
    _adam(model.biases, 0, work.sums, adam)
    _clear(model.offset)
    _add_scaled(1, model.biases.weights, 0, model.offset)
    for first in range(0, x.shape[1], BAND):
        gradient = work.gradient[: min(BAND, x.shape[1] - first)]
        for i in range(len(gradient)):
            for j in range(0, gradient.shape[1] - LANES, LANES):
                store(gradient, i, j, model.common[first + i] * load(work.sums, 0, j))
        _take_band(x, model.common, first, work.band)
        if model.skips:
            for row in range(0, len(x), BAND):
                _mark_columns(work.band[row : len(x)], work.marks)
                _add_marked(work.band[row:].T, work.marks, inner[row:], gradient)
        else:
            _add_product(work.band.T, inner, gradient)
        _adam(model.first, first, gradient, adam)
        for i in range(first, first + len(gradient)):
            if model.common[i]:
                _add_scaled(model.common[i], model.first.weights, i, model.offset)
