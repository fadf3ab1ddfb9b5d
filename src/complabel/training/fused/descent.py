"""The training kernels: Adam steps for all candidates of a trial at once, keeping each step's weights."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from complabel.training.fused.compiling import inlined, kernel, outlined
from complabel.training.fused.layers import (
    LINEAR,
    Shape,
    Transposed,
    activation_floor,
    first_layer,
    has_entries,
    multiply,
    next_width,
    output_layer,
    take_rows,
)
from complabel.training.fused.simd import (
    LANES,
    Vector,
    fma,
    if_less,
    load,
    magnitude,
    splat,
    sqrt,
    store,
    total,
)
from complabel.training.fused.slopes import LABEL, LOG_LIKELIHOODS, loss_slopes

OFFSET_INPUT = 8  # a power of two, and about the length of the common values, which keeps brackets tight


class Layer(NamedTuple):
    """One layer of all candidates. The first has a row a unit, the second a row a candidate."""

    history: ndarray  # [step, row, column]; entry 0 is where the chunk starts
    gradient: ndarray
    mean: ndarray
    variance: ndarray
    decay: ndarray  # [row]
    decayed: ndarray  # [1, column]: 1 where decay applies
    moving: int  # the columns from here on are zero for good


class Workspace(NamedTuple):
    """A batch on its way through all candidates. A linear model's scores are its first layer's values."""

    size: int  # rows, without the padding
    tile: Transposed
    places: ndarray  # in the batch, of the rows that count for some features' gradient
    common: ndarray  # [1, column]: what was subtracted from the rows, if zeros are skipped
    targets: ndarray
    log_likelihoods: ndarray  # [class, label]; with no rows unless the loss needs them
    units: ndarray  # 0, 1, 2, ...: all rows of the first layer
    first: ndarray  # [unit, row]
    first_slopes: ndarray
    scores: ndarray  # [candidate and class, row]
    score_slopes: ndarray


@inlined
def _flush(value: Vector, smallest: float) -> Vector:
    """Strong decay drives weights towards subnormal numbers, on which processors are very slow."""
    return if_less(magnitude(value), smallest, 0, value)


@inlined
def adam_step(
    weight: Vector,
    decay: Vector,
    gradients: ndarray,
    means: ndarray,
    variances: ndarray,
    i: int,
    j: int,
    adam: tuple,
) -> Vector:
    """The new weights at [i, j]. `adam` is the rate, both betas and epsilon."""
    rate, beta1, beta2, epsilon = adam
    gradient = _flush(fma(decay, weight, load(gradients, i, j)), 1e-16)
    mean = _flush(fma(beta1, load(means, i, j), (1 - beta1) * gradient), 1e-20)
    variance = _flush(fma(beta2, load(variances, i, j), (1 - beta2) * gradient * gradient), 1e-36)
    store(means, i, j, mean)
    store(variances, i, j, variance)
    return _flush(fma(-rate, mean / (sqrt(variance) + epsilon), weight), 1e-12)


@inlined
def _adam(layer: Layer, step: int, adam: tuple) -> None:
    before, after = layer.history[step], layer.history[step + 1]
    for i in range(before.shape[0]):
        decay = layer.decay[i]
        for j in range(0, layer.moving, LANES):
            weight, decays = load(before, i, j), decay * load(layer.decayed, 0, j)
            store(
                after, i, j, adam_step(weight, decays, layer.gradient, layer.mean, layer.variance, i, j, adam)
            )


@inlined
def _second_layer_gradient(shape: Shape, hidden: ndarray, slopes: ndarray, gradient: ndarray) -> None:
    for k in range(shape.n_classes):
        unit = k * shape.stride
        w0 = w1 = w2 = bias = splat(0)
        for j in range(0, slopes.shape[1], LANES):
            slope = load(slopes, k, j)
            w0 = fma(slope, load(hidden, unit, j), w0)
            w1 = fma(slope, load(hidden, unit + 1, j), w1)
            w2 = fma(slope, load(hidden, unit + 2, j), w2)
            bias = bias + slope
        gradient[4 * k], gradient[4 * k + 1] = total(w0), total(w1)
        gradient[4 * k + 2], gradient[4 * k + 3] = total(w2), total(bias)


@inlined
def _hidden_slopes(shape: Shape, hidden: ndarray, second: ndarray, slopes: ndarray, out: ndarray) -> None:
    readers = 1 if shape.stride else shape.n_classes  # the classes that read one group of three units
    for group in range(shape.units // 3):
        unit = 3 * group
        for j in range(0, slopes.shape[1], LANES):
            s0 = s1 = s2 = splat(0)
            for reader in range(readers):
                slope, at = load(slopes, group + reader, j), np.uintp(4 * (group + reader))
                s0 = fma(second[at], slope, s0)
                s1 = fma(second[at + np.uintp(1)], slope, s1)
                s2 = fma(second[at + np.uintp(2)], slope, s2)
            store(out, unit, j, if_less(0, load(hidden, unit, j), s0, 0))
            store(out, unit + 1, j, if_less(0, load(hidden, unit + 1, j), s1, 0))
            store(out, unit + 2, j, if_less(0, load(hidden, unit + 2, j), s2, 0))


@inlined
def _pick_rows(x: ndarray, rows: ndarray, start: int, width: int, batch: Workspace) -> int:
    """List the rows that have some of `width` features from the `start`, and return their number."""
    count = 0
    for place in range(batch.size):
        batch.places[count] = place
        count += has_entries(x, rows[place], start, width)
    return count


@inlined
def _add_common_gradient(shape: Shape, common: ndarray, gradient: ndarray) -> None:
    """What all rows have in common acts as a bias does."""
    for unit in range(len(gradient)):
        of_bias = gradient[unit, shape.depth - 2]
        for j in range(0, shape.depth, LANES):
            store(gradient, unit, j, fma(of_bias, load(common, 0, j), load(gradient, unit, j)))


@kernel
def set_offsets(shape: Shape, common: ndarray, weights: ndarray) -> None:
    """Give each unit its response to the common values, as the weight of the rows' last column."""
    for unit in range(len(weights)):
        sums = splat(0)
        for j in range(0, shape.depth, LANES):
            sums = fma(load(weights, unit, j), load(common, 0, j), sums)
        weights[unit, shape.depth - 1] = total(sums) / OFFSET_INPUT


@outlined
def _forward(
    shape: Shape, x: ndarray, batches: ndarray, step: int, first: Layer, second: Layer, batch: Workspace
) -> None:
    """From a step's rows to `batch.scores`."""
    start, floor = np.intp(0), activation_floor(shape)
    while start < batches.shape[1]:
        width = next_width(batches.shape[1] - start)
        depth = take_rows(shape, x, batches[step], start, width, batch.tile)
        first_layer(
            shape, first.history[step], batch.units, batch.tile, depth, width, floor, batch.first, start
        )
        start += width
    for candidate in range(0 if shape.stride == LINEAR else len(second.decay)):
        hidden, scores = batch.first[candidate * shape.units :], batch.scores[candidate * shape.n_classes :]
        output_layer(shape, hidden, second.history[step, candidate], scores)


@outlined
def _backward(
    shape: Shape,
    x: ndarray,
    batches: ndarray,
    step: int,
    schedule: ndarray,
    first: Layer,
    second: Layer,
    batch: Workspace,
) -> None:
    """From `batch.score_slopes` to the next step's weights."""
    for candidate in range(0 if shape.stride == LINEAR else len(second.decay)):
        unit, slopes = candidate * shape.units, batch.score_slopes[candidate * shape.n_classes :]
        hidden, weights = batch.first[unit:], second.history[step, candidate]
        _second_layer_gradient(shape, hidden, slopes, second.gradient[candidate])
        _hidden_slopes(shape, hidden, weights, slopes, batch.first_slopes[unit:])
    j, padded_depth = np.intp(0), (shape.depth + LANES - 1) // LANES * LANES
    rows, coming = batches[step], batches[min(step + 1, len(batches) - 1)]
    while j < padded_depth:
        width = next_width(padded_depth - j)
        count = _pick_rows(x, rows, j, width, batch) if shape.skips else batch.size
        factors = batch.first_slopes, batch.units, batch.places, x, rows, coming, j
        multiply(factors, count, width, -np.inf, first.gradient, j)
        j += width
    if shape.skips:
        _add_common_gradient(shape, batch.common, first.gradient)
    for layer in (first, second):
        _adam(layer, step, (schedule[step, 0], schedule[step, 1], schedule[step, 2], schedule[step, 3]))
    if shape.skips:
        set_offsets(shape, batch.common, first.history[step + 1])


@kernel
def advance(
    step: int,
    shape: Shape,
    x: ndarray,
    batches: ndarray,
    schedule: ndarray,
    first: Layer,
    second: Layer,
    batch: Workspace,
) -> None:
    """For a caller with slopes of its own: finish the step before, and take `step` as far as its scores."""
    if step:
        _backward(shape, x, batches, step - 1, schedule, first, second, batch)
    if step < len(batches):
        _forward(shape, x, batches, step, first, second, batch)


@kernel
def descend(
    form: int,
    loss: int,
    labels: ndarray,
    shape: Shape,
    x: ndarray,
    batches: ndarray,
    schedule: ndarray,
    first: Layer,
    second: Layer,
    batch: Workspace,
) -> None:
    """One step for each row of `batches`, with that row of `schedule`: rate, both betas and epsilon."""
    for step in range(len(batches)):
        for i in range(batch.size):
            label = labels[np.uintp(batches[step, i])]
            batch.targets[LABEL, i] = label
            for k in range(len(batch.log_likelihoods)):
                batch.targets[LOG_LIKELIHOODS + k, i] = batch.log_likelihoods[k, np.uintp(label)]
        _forward(shape, x, batches, step, first, second, batch)
        for at in range(0, len(second.decay) * shape.n_classes, shape.n_classes):
            scores, slopes = batch.scores[at:], batch.score_slopes[at:]
            loss_slopes(form, loss, shape.n_classes, scores, batch.targets, slopes)
        _backward(shape, x, batches, step, schedule, first, second, batch)
