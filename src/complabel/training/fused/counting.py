"""The validation kernel: the tallies of many steps of one candidate, a tile of rows at a time."""

from typing import NamedTuple

from numpy import ndarray

from complabel.training.fused.compiling import inlined, kernel
from complabel.training.fused.layers import (
    BAND,
    LINEAR,
    TILE,
    Shape,
    Transposed,
    activation_floor,
    first_layer,
    output_layer,
    score_of_label,
    take_rows,
    transpose,
)
from complabel.training.fused.simd import (
    LANES,
    Vector,
    fma,
    if_equal,
    if_less,
    load,
    magnitude,
    maximum,
    splat,
    store,
    total,
)
from complabel.training.fused.slopes import HITS, LABEL, OVA, PC, SIGN

LENGTH = 2  # beside LABEL and SIGN in a holdout's targets
GROUP = BAND  # steps a product: so many networks of any width fill whole bands


class Holdout(NamedTuple):
    x: ndarray  # its last row pads the last tile
    targets: ndarray  # [row, 4]: label, sign (0 for the padding), Euclidean length
    ordinary_weight: int
    complementary_weight: int


class Tile(NamedTuple):
    transposed: Transposed
    targets: ndarray
    units: ndarray  # the rows of the history that a group of steps uses
    first: ndarray
    scores: ndarray
    alive: ndarray  # positions in `steps` that can still be the best


@inlined
def _twice_zero_one(z: Vector) -> Vector:
    return if_less(z, 0, 1, 0) + if_less(0, z, 0, 1)


@inlined
def row_costs(form: int, n_classes: int, scores: ndarray, j: int, label: Vector, sign: Vector) -> Vector:
    """The costs that problem.Tally defines, all whole numbers."""
    if form == HITS:
        highest, prediction, k = load(scores, 0, j), splat(0), splat(0)
        for row in range(1, n_classes):
            score, k = load(scores, row, j), k + 1
            prediction = maximum(prediction, if_less(highest, score, k, 0))
            highest = maximum(highest, score)
        return maximum(if_equal(prediction, label, sign, -sign), 0)
    own = score_of_label(scores, n_classes, j, label)
    reference = own if form == PC else splat(0)
    cost = -_twice_zero_one(sign * (own - reference))  # the loop counts the label's own class too
    for row in range(n_classes):
        cost = cost + _twice_zero_one(sign * (load(scores, row, j) - reference))
    if form != PC:
        cost = fma(n_classes - 1 if form == OVA else 1, _twice_zero_one(-sign * own), cost)
    return cost * magnitude(sign)


@inlined
def _tile_tally(
    form: int,
    n_classes: int,
    scores: ndarray,
    tile: Tile,
    holdout: Holdout,
    costs: ndarray,
    at: int,
    start: int,
) -> int:
    ordinary = complementary = splat(0)
    for j in range(0, TILE, LANES):
        sign = load(tile.targets, SIGN, j)
        cost = row_costs(form, n_classes, scores, j, load(tile.targets, LABEL, j), sign)
        ordinary = ordinary + if_less(sign, 0, cost, 0)
        complementary = complementary + if_less(0, sign, cost, 0)
        if len(costs):
            store(costs, at, start + j, cost)
    tally = holdout.complementary_weight * int(total(complementary))
    return tally + holdout.ordinary_weight * int(total(ordinary)) if holdout.ordinary_weight else tally


@kernel
def count(
    shape: Shape,
    form: int,
    first: ndarray,
    second: ndarray,
    candidate: int,
    steps: ndarray,
    limits: ndarray,
    order: ndarray,
    holdout: Holdout,
    tile: Tile,
    tallies: ndarray,
    floors: ndarray,
    costs: ndarray,
) -> int:
    """Add the costs of `steps` to `tallies`, taking rows in `order`. A step over its limit is left.

    `first` is the first layer's history as one matrix. Unless `costs` is empty, it receives each step's
    cost for each row. Unless `floors` is empty, it holds a lower bound of each row's cost, which `tallies`
    already includes. Returns the number of rows scored.
    """
    units_a_step = len(first) // len(second)
    n_alive, scored = len(steps), 0
    for at in range(n_alive):
        tile.alive[at] = at
    for start in range(0, len(order), TILE):
        depth = take_rows(shape, holdout.x, order, start, TILE, tile.transposed)
        transpose(holdout.targets, order, start, TILE, 4, tile.targets)
        scored += n_alive * TILE
        survivors = included = 0
        for i in range(TILE if len(floors) else 0):
            weight = holdout.ordinary_weight if tile.targets[SIGN, i] < 0 else holdout.complementary_weight
            included += weight * int(floors[order[start + i]])
        for group in range(0, n_alive, GROUP):
            members = min(GROUP, n_alive - group)
            for member in range(members):
                unit = steps[tile.alive[group + member]] * units_a_step + candidate * shape.units
                for i in range(shape.units):
                    tile.units[member * shape.units + i] = unit + i
            units = tile.units[: (members * shape.units + 2) // 3 * 3]  # spare entries are old, valid rows
            first_layer(
                shape, first, units, tile.transposed, depth, TILE, activation_floor(shape), tile.first, 0
            )
            for member in range(members):
                at, scores = tile.alive[group + member], tile.first[member * shape.units :]
                if shape.stride != LINEAR:
                    output_layer(shape, scores, second[steps[at], candidate], tile.scores)
                    scores = tile.scores
                tallies[at] += _tile_tally(form, shape.n_classes, scores, tile, holdout, costs, at, start)
                tallies[at] -= included
                tile.alive[survivors] = at
                survivors += int(tallies[at] <= limits[at])
        n_alive = survivors
        if not n_alive:
            break
    return scored
