"""The training kernel: Adam steps for all candidates of a trial at once, keeping each step's weights."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from complabel.training.fused_engine.compiling import inlined, kernel
from complabel.training.fused_engine.layers import (
    LINEAR,
    Shape,
    activation_floor,
    multiply,
    output_layer,
    transpose,
)
from complabel.training.fused_engine.simd import (
    LANES,
    Vector,
    fma,
    if_less,
    load,
    magnitude,
    prefetch,
    splat,
    sqrt,
    store,
    total,
)
from complabel.training.fused_engine.slopes import LABEL, LOG_LIKELIHOODS, loss_slopes


class Layer(NamedTuple):
    """One layer of all candidates. The first has a row a unit, the second a row a candidate."""

    history: ndarray  # [step, row, column]; entry 0 is where the chunk starts
    gradient: ndarray
    mean: ndarray
    variance: ndarray
    decay: ndarray  # [row]
    decayed: ndarray  # [1, column]: 1 where decay applies


class Workspace(NamedTuple):
    x: ndarray  # [row, feature]
    transposed: ndarray
    targets: ndarray
    log_likelihoods: ndarray  # [class, label]; with no rows unless the loss needs them
    units: ndarray  # 0, 1, 2, ...: all rows of the first layer
    first: ndarray  # [unit, row]
    first_slopes: ndarray
    scores: ndarray  # [class, row]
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
        for j in range(0, before.shape[1], LANES):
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
def _gather(x: ndarray, labels: ndarray, rows: ndarray, depth: int, batch: Workspace) -> None:
    for i in range(batch.x.shape[0]):
        row, coming = rows[i], rows[min(i + 1 + 256 // depth, len(rows) - 1)]  # about a kilobyte ahead
        batch.targets[LABEL, i] = labels[row]
        for k in range(len(batch.log_likelihoods)):
            batch.targets[LOG_LIKELIHOODS + k, i] = batch.log_likelihoods[k, np.uintp(labels[row])]
        for j in range(0, depth, LANES):
            prefetch(x, coming, j)
            store(batch.x, i, j, load(x, row, j))
    transpose(x, rows, 0, depth, batch.transposed)


@kernel
def descend(
    shape: Shape,
    form: int,
    loss: int,
    x: ndarray,
    labels: ndarray,
    batches: ndarray,
    adam: ndarray,
    first: Layer,
    second: Layer,
    batch: Workspace,
) -> None:
    """One step for each row of `batches`, with that row of `adam`: rate, both betas and epsilon."""
    size, lanes_used = batch.x.shape[0], batch.targets.shape[1]
    padded_depth = (shape.depth + LANES - 1) // LANES * LANES
    floor, n_classes = activation_floor(shape), shape.n_classes
    for step in range(len(batches)):
        _gather(x, labels, batches[step], shape.depth, batch)
        multiply(
            first.history[step], batch.units, batch.transposed, shape.depth, lanes_used, floor, batch.first
        )
        for candidate in range(len(second.decay)):
            hidden, slopes = (
                batch.first[candidate * shape.units :],
                batch.first_slopes[candidate * shape.units :],
            )
            if shape.stride == LINEAR:
                loss_slopes(form, loss, n_classes, hidden, batch.targets, slopes)
                continue
            weights = second.history[step, candidate]
            output_layer(shape, hidden, weights, batch.scores)
            loss_slopes(form, loss, n_classes, batch.scores, batch.targets, batch.score_slopes)
            _second_layer_gradient(shape, hidden, batch.score_slopes, second.gradient[candidate])
            _hidden_slopes(shape, hidden, weights, batch.score_slopes, slopes)
        multiply(batch.first_slopes, batch.units, batch.x, size, padded_depth, -np.inf, first.gradient)
        for layer in (first, second):
            _adam(layer, step, (adam[step, 0], adam[step, 1], adam[step, 2], adam[step, 3]))
