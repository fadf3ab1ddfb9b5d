"""Between the interface's arrays and the padded, stacked arrays that the kernels work on."""

import math

import numpy as np

from complabel.labels.transitions import LOG_OF_ZERO, transition_matrix
from complabel.training.engines import MANY_FEATURES
from complabel.training.fused.descent import OFFSET_INPUT, Layer, Workspace, set_offsets
from complabel.training.fused.layers import LINEAR, TILE, Shape, Transposed
from complabel.training.fused.simd import LANES
from complabel.training.fused.slopes import FORM_CODES, FORWARD, LOG_LIKELIHOODS, SIGN, WEIGHT
from complabel.training.networks import SAMPLE, Network, common_values
from complabel.training.problem import Problem
from complabel.training.recipe import Recipe


def round_up(size: int, multiple: int = LANES) -> int:
    return -(-size // multiple) * multiple


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)


class Packing:
    """Columns are ordered: features in use, the bias, then features that are zero in every row.

    Products stop before the last kind. Those weights still decay, because test rows may use them.

    Standardising turns a column's zeros into one common value. Where most entries have it, it is subtracted
    again, and an extra column after the bias carries each unit's offset: its response to those values. The
    rarest features then come last, so that the zeros gather in blocks.
    """

    def __init__(self, recipe: Recipe, problem: Problem) -> None:
        self.recipe, model = recipe, recipe.model
        in_use = np.asarray(problem.train.x.any(axis=0) | problem.validation.x.any(axis=0))
        self.features = np.flatnonzero(in_use)
        common = common_values(problem.train.x) if len(in_use) >= MANY_FEATURES else None
        self.common, skips = np.zeros(0, np.float32), common is not None
        if common is not None:
            rarity = (problem.train.x[:SAMPLE] == common).sum(0)[self.features]
            self.features = self.features[rarity.argsort(kind="stable")]
            self.common = common[self.features]
        # After the data's own columns come the bias and the offset.
        self.columns = np.concatenate(
            [self.features, len(in_use) + np.arange(1 + skips), np.flatnonzero(~in_use)]
        )
        stride = LINEAR if not model.hidden else model.hidden * model.per_class
        depth, units = len(self.features) + 1 + skips, model.first_units(problem.n_classes)
        self.shape = Shape(depth, units, problem.n_classes, stride, skips)
        self.n_candidates = len(recipe.weight_decays)
        self.first_shape = round_up(self.n_candidates * self.shape.units, 3), round_up(len(self.columns))
        self.second_shape = self.n_candidates, round_up(4 * problem.n_classes) if model.hidden else 0

    @property
    def bytes_a_step(self) -> int:
        return 4 * int(np.prod(self.first_shape) + np.prod(self.second_shape))

    def rows(self, x: np.ndarray) -> np.ndarray:
        """The features in use and a column of ones; then one row of zeros, for padding."""
        packed = aligned_zeros(len(x) + 1, round_up(self.shape.depth))
        used, skips = len(self.features), self.shape.skips
        packed[:-1, :used] = x if used == x.shape[1] and not skips else x.take(self.features, axis=1)
        packed[:-1, used] = 1
        if skips:
            packed[:-1, :used] -= self.common
            packed[:-1, used + 1] = OFFSET_INPUT
        return packed

    def transposed(self) -> Transposed:
        return Transposed(aligned_zeros(round_up(self.shape.depth), TILE), np.arange(self.shape.depth))

    def layers(self, starts: list[Network], steps: int) -> tuple[Layer, Layer]:
        first, second = _layer(steps, *self.first_shape), _layer(steps, *self.second_shape)
        for candidate, (start, decay) in enumerate(zip(starts, self.recipe.weight_decays, strict=True)):
            units, offsets = self.units_of(candidate), np.zeros(self.shape.units)
            weights = np.column_stack([*start.parameters[:2], offsets])
            first.history[0, units, : len(self.columns)] = weights[:, self.columns]
            first.decay[units] = second.decay[candidate] = decay
            if self.recipe.model.hidden:
                weights = np.column_stack(start.parameters[2:])
                second.history[0, candidate, : weights.size] = weights.ravel()
        first.decayed[0, len(self.features)] = second.decayed[0, 3::4] = self.recipe.decay_biases
        if self.shape.skips:
            set_offsets(self.shape, self._padded_common(), first.history[0])
        return first, second

    def _padded_common(self) -> np.ndarray:
        padded = aligned_zeros(1, round_up(self.shape.depth))
        padded[0, : len(self.common)] = self.common
        return padded

    def units_of(self, candidate: int) -> slice:
        return slice(candidate * self.shape.units, (candidate + 1) * self.shape.units)

    def network(self, first: Layer, second: Layer, step: int, candidate: int) -> Network:
        order = np.argsort(self.columns)[: len(self.columns) - self.shape.skips]
        layers = [first.history[step, self.units_of(candidate)][:, order]]
        if self.recipe.model.hidden:
            layers.append(second.history[step, candidate, : 4 * self.shape.n_classes].reshape(-1, 4))
        parts = (part.copy() for layer in layers for part in (layer[:, :-1], layer[:, -1]))
        return Network(self.recipe.model, tuple(parts))

    def batch(self, problem: Problem) -> Workspace:
        """Work space for a batch. Its padding has no weight in the loss."""
        size, train = self.recipe.batch_size, problem.train
        present = np.array([train.n_ordinary, train.n_complementary]) > 0
        signs = np.repeat(np.array([-1, 1])[present], size)
        weights = np.repeat(np.array(self.recipe.loss_weights(problem.n_classes))[present] / size, size)
        width, units = round_up(len(signs)), self.first_shape[0]
        log_likelihoods = _log_likelihoods(self.recipe, problem)
        targets = aligned_zeros(LOG_LIKELIHOODS + len(log_likelihoods), width)
        targets[SIGN, : len(signs)], targets[WEIGHT, : len(signs)] = signs, weights
        first = aligned_zeros(units, width), aligned_zeros(units, width)
        scores = aligned_zeros(2, self.n_candidates * problem.n_classes, width)
        return Workspace(
            len(signs),
            self.transposed(),
            np.arange(width),
            self._padded_common(),
            targets,
            log_likelihoods,
            np.arange(units),
            *first,
            *(scores if self.recipe.model.hidden else first),
        )

    def settled(self, first: Layer) -> Layer:
        """Decay takes the weights of unused features to exactly zero, and from then on Adam can skip them."""
        used = round_up(self.shape.depth)
        if first.moving == used or first.history[0, :, used:].any() or first.mean[:, used:].any():
            return first
        first.history[:, :, used:] = 0
        return first._replace(moving=used)


def _log_likelihoods(recipe: Recipe, problem: Problem) -> np.ndarray:
    """SCL-NL has the slopes of FWD with the uniform matrix."""
    if FORM_CODES.get(recipe.method.fused_form) != FORWARD:
        return aligned_zeros(0, 0)
    matrix = problem.transition if recipe.risk == "fwd" else None
    chances = transition_matrix(problem.n_classes) if matrix is None else matrix
    with np.errstate(divide="ignore"):
        return np.log(chances).clip(min=LOG_OF_ZERO).astype(np.float32, order="C")


def _layer(steps: int, rows: int, columns: int) -> Layer:
    gradient, mean, variance = (aligned_zeros(rows, columns) for _ in range(3))
    decayed = np.ones((1, columns), np.float32)
    history = aligned_zeros(steps + 1, rows, columns)
    return Layer(history, gradient, mean, variance, aligned_zeros(rows), decayed, columns)
