"""Kernels for a wide first layer on sparse rows, such as MNIST's pixels. The torch engine calls them."""

import numpy as np
from numpy import ndarray

from complabel.training.fused_engine.compiling import inlined, kernel
from complabel.training.fused_engine.descent import adam_step
from complabel.training.fused_engine.simd import LANES, Vector, fma, load, splat, store

BLOCK = 8 * LANES  # units whose sums stay in registers
BAND = 640 // LANES  # features whose weights for one block, 20 kB, stay in the fastest cache


@kernel
def compress(x: ndarray, starts: ndarray, columns: ndarray, values: ndarray) -> None:
    """List the entries of x that are not zero, by band and then by row. The lists need one spare place."""
    count = np.uintp(0)
    for band in range(len(starts)):
        starts[band, 0] = count
        for i in range(x.shape[0]):
            for j in range(band * BAND, min((band + 1) * BAND, x.shape[1])):
                columns[count], values[count] = j, x[i, np.uintp(j)]
                count += np.uintp(x[i, np.uintp(j)] != 0)  # a branch would be mispredicted all the time
            starts[band, i + 1] = count


@inlined
def _load_four(matrix: ndarray, i: int, j: int) -> tuple:
    return (
        load(matrix, i, j),
        load(matrix, i, j + LANES),
        load(matrix, i, j + 2 * LANES),
        load(matrix, i, j + 3 * LANES),
    )


@inlined
def _add_four(sums: tuple, factor: Vector, terms: tuple) -> tuple:
    return (
        fma(factor, terms[0], sums[0]),
        fma(factor, terms[1], sums[1]),
        fma(factor, terms[2], sums[2]),
        fma(factor, terms[3], sums[3]),
    )


@kernel
def multiply_compressed(
    starts: ndarray, columns: ndarray, values: ndarray, blocks: ndarray, out: ndarray
) -> None:
    """out[block] = x @ blocks[block], for a compressed x and blocks of BLOCK columns."""
    zeros = splat(0), splat(0), splat(0), splat(0)
    for block in range(len(blocks)):
        matrix, product = blocks[block], out[block]
        for band in range(len(starts)):
            for i in range(len(product)):
                low = _load_four(product, i, 0) if band else zeros
                high = _load_four(product, i, 4 * LANES) if band else zeros
                for entry in range(starts[band, i], starts[band, i + 1]):
                    factor, row = splat(values[entry]), columns[entry]
                    low = _add_four(low, factor, _load_four(matrix, row, 0))
                    high = _add_four(high, factor, _load_four(matrix, row, 4 * LANES))
                for j in range(4):
                    store(product, i, j * LANES, low[j])
                    store(product, i, (4 + j) * LANES, high[j])


@kernel
def adam_in_place(
    weights: ndarray, gradient: ndarray, mean: ndarray, variance: ndarray, decay: float, adam: tuple
) -> None:
    """One pass over memory, where torch makes nine."""
    for i in range(len(weights)):
        for j in range(0, BLOCK, LANES):
            store(
                weights,
                i,
                j,
                adam_step(load(weights, i, j), splat(decay), gradient, mean, variance, i, j, adam),
            )
