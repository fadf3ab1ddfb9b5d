"""Bounds on each row's validation cost that hold over a window of steps, from the step in its middle.

A unit's input moves by at most the row's length times the distance that its weights move
(Cauchy-Schwarz). That limits how far each score can reach, and every cost is monotone in each score.
Distances are widened by more than float32 rounding can add, so the bounds hold for computed scores too.
"""

import numpy as np
from numpy import ndarray

from complabel.training.fused.compiling import inlined, kernel
from complabel.training.fused.counting import LENGTH, Holdout, Tile, row_costs
from complabel.training.fused.layers import (
    LINEAR,
    TILE,
    Shape,
    first_layer,
    output_layer,
    take_rows,
    transpose,
)
from complabel.training.fused.simd import LANES, fma, if_equal, load, maximum, splat, store, total
from complabel.training.fused.slopes import LABEL, SIGN

LOW, MIDDLE, HIGH = range(3)


@inlined
def _distance(first: ndarray, row: int, other: int, depth: int) -> float:
    """From the row `other`, or from zero if that is negative."""
    squares = splat(0)
    for j in range(0, depth, LANES):
        difference = load(first, row, j) - (load(first, other, j) if other >= 0 else splat(0))
        squares = fma(difference, difference, squares)
    return np.sqrt(total(squares))


@inlined
def _drift(
    shape: Shape, first: ndarray, second: ndarray, candidate: int, window: ndarray, out: ndarray
) -> None:
    """How far the first layer's units, and then the second layer's weights, get from the middle step's."""
    start, middle, stop = window[0], window[1], window[2]
    units_a_step, rounding = len(first) // len(second), (shape.depth + 16) * 2.0**-22
    for i in range(shape.units):
        unit, furthest = candidate * shape.units + i, 0.0
        own = middle * units_a_step + unit
        for step in range(start, stop):
            furthest = max(furthest, _distance(first, step * units_a_step + unit, own, shape.depth))
        out[i] = furthest + rounding * (furthest + _distance(first, own, -1, shape.depth))
    for i in range(second.shape[2]):
        weight, furthest = second[middle, candidate, i], 0.0
        for step in range(start, stop):
            furthest = max(furthest, abs(second[step, candidate, i] - weight))
        out[shape.units + i] = furthest + rounding * (furthest + abs(weight))


@inlined
def _scores_and_reach(shape: Shape, weights: ndarray, drift: ndarray, tile: Tile, reach: ndarray) -> None:
    """From the first layer's inputs in `tile.first`: the scores, and how far each can move."""
    for unit in range(shape.units):
        for j in range(0, TILE, LANES):
            value, move = load(tile.first, unit, j), drift[unit] * load(tile.targets, LENGTH, j)
            if shape.stride == LINEAR:
                store(tile.scores, unit, j, value)
                store(reach, unit, j, move)
            else:  # a unit below zero moves only by as much as it can get above
                store(tile.first, unit, j, maximum(value, 0))
                store(reach, shape.n_classes + unit, j, maximum(move - maximum(-value, 0), 0))
    if shape.stride == LINEAR:
        return
    output_layer(shape, tile.first, weights, tile.scores)
    for k in range(shape.n_classes):
        moves = drift[shape.units + 4 * k :]
        for j in range(0, TILE, LANES):
            move = splat(moves[3])
            for i in range(3):
                unit = k * shape.stride + i
                move = fma(moves[i], load(tile.first, unit, j), move)
                move = fma(abs(weights[4 * k + i]) + moves[i], load(reach, shape.n_classes + unit, j), move)
            store(reach, k, j, move)


@kernel
def bracket(
    shape: Shape,
    form: int,
    first: ndarray,
    second: ndarray,
    candidate: int,
    windows: ndarray,
    order: ndarray,
    holdout: Holdout,
    tile: Tile,
    drifts: ndarray,
    reach: ndarray,
    costs: ndarray,
) -> None:
    """Fill costs[window, LOW or MIDDLE or HIGH, row]. A window is a start, a middle and a stop."""
    units_a_step, n_classes = len(first) // len(second), shape.n_classes
    units = tile.units[: (shape.units + 2) // 3 * 3]
    for at in range(len(windows)):
        _drift(shape, first, second, candidate, windows[at], drifts[at])
    for start in range(0, len(order), TILE):
        depth = take_rows(shape, holdout.x, order, start, TILE, tile.transposed)
        transpose(holdout.targets, order, start, TILE, 4, tile.targets)
        for at in range(len(windows)):
            middle = windows[at, 1]
            for i in range(shape.units):
                units[i] = middle * units_a_step + candidate * shape.units + i
            first_layer(shape, first, units, tile.transposed, depth, TILE, -np.inf, tile.first, 0)
            _scores_and_reach(shape, second[middle, candidate], drifts[at], tile, reach)
            moved = reach[n_classes:]  # the hidden units' rows have served
            for j in range(0, TILE, LANES):
                label, sign = load(tile.targets, LABEL, j), load(tile.targets, SIGN, j)
                store(costs[at], MIDDLE, start + j, row_costs(form, n_classes, tile.scores, j, label, sign))
                for which in (LOW, HIGH):
                    worse = sign * (which - MIDDLE)  # raising a complementary label's score costs more
                    for k in range(n_classes):
                        side = if_equal(label, k, worse, -worse)
                        store(moved, k, j, fma(side, load(reach, k, j), load(tile.scores, k, j)))
                    store(costs[at], which, start + j, row_costs(form, n_classes, moved, j, label, sign))
