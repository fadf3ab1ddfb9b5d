"""One run of a wide network on a CPU. Kernels do the products and Adam, and torch only the loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from complabel.training.fused_engine import wide
from complabel.training.fused_engine.simd import LANES
from complabel.training.networks import Network
from complabel.training.problem import Problem, Scorer
from complabel.training.recipe import Recipe
from complabel.training.torch_engine.adam import adam_settings
from complabel.training.torch_engine.stacks import SingleRun

SPARSE = 0.4  # skipping the common values pays up to this share of other entries
SAMPLE = 512  # rows in which the common values are sought
ROWS = 256  # scored at a time where no step follows, so that their hidden values stay in the cache


class WideStack(SingleRun):
    def __init__(self, recipe: Recipe, problem: Problem) -> None:
        (start,), (decay,) = problem.networks(recipe), recipe.weight_decays
        first, biases, second, last_biases = start.parameters
        self.recipe, self.units, self.n_classes = recipe, recipe.model.hidden, problem.n_classes
        self.dropout = problem.dropout(recipe.dropout)
        common, skips = _common_values(problem.train.x)
        layers = (
            _trained(first.T, decay),
            _trained(biases[None], decay * recipe.decay_biases),
            _trained(second, decay),
            _trained(last_biases[None], decay * recipe.decay_biases),
        )
        offset = _padded((np.einsum("uf,f->u", first, common) + biases)[None])
        self.model = wide.Perceptron(*layers, common, offset, skips)
        self.state = [torch.from_numpy(layer.weights) for layer in layers]
        self.checked = self.state + [torch.from_numpy(layer.variance) for layer in layers]
        self.calls: list[tuple[np.ndarray, Tensor]] = []  # the rows and scores of this step's forward passes
        self.used = 0  # rows of `hidden` that they fill
        self.hidden = _zeros(0, self.units)
        self.work = wide.Slopes(
            inner=_zeros(16, self.units),
            sums=_zeros(1, self.units),
            class_sums=_zeros(1, self.n_classes),
            gradient=_zeros(max(wide.BAND, self.n_classes), self.units),
        )

    def scores(self, x: Tensor, training: bool) -> Tensor:
        return self._scores(x.numpy()[0], training, (1, 1, -1, self.n_classes))

    def forward(self, x: Tensor) -> Tensor:
        return self._scores(x.numpy(), torch.is_grad_enabled(), (-1, self.n_classes))

    def descend(self, losses: Tensor, step: int) -> None:
        rows, scores = zip(*self.calls, strict=True)
        of_calls = torch.autograd.grad(losses, scores, materialize_grads=True)
        slopes = _joined([each.numpy().reshape(-1, self.n_classes) for each in of_calls])
        adam, kept = adam_settings(self.recipe, step), 1 / (1 - self.recipe.dropout)
        hidden = self.hidden[: self.used]
        wide.descend_second(self.model, hidden, slopes, kept, adam, self.work)
        wide.descend_first(self.model, _joined(rows), hidden, self.marks, adam, self.work)
        self.calls, self.used = [], 0

    def scorer(self, state: list[Tensor], trial: int, candidate: int) -> Scorer:
        first, biases, second = (each.numpy()[:, : self.units] for each in state[:3])
        arrays = first.T, biases[0], second, state[3].numpy()[0, : self.n_classes]
        return Network(self.recipe.model, tuple(each.copy() for each in arrays))

    def _scores(self, x: np.ndarray, training: bool, shape: tuple[int, ...]) -> Tensor:
        model, size = self.model, len(x) if training else ROWS
        if self.used + size > len(self.hidden):
            self._make_room(self.used + size)
        out = np.empty((len(x), self.n_classes), np.float32)
        for start in range(0, len(x), size):
            rows = np.ascontiguousarray(x[start : start + size])
            hidden = self.hidden[self.used : self.used + len(rows)]
            wide.hidden_layer(model, rows, self.marks, hidden)
            if training and self.dropout:
                hidden[:, : self.units] *= self.dropout(len(rows), self.units)
            wide.output_layer(hidden, model.second.weights, model.last_biases.weights, out[start:])
        scores = torch.from_numpy(out.reshape(shape))
        if training:
            self.calls.append((x, scores.requires_grad_()))
            self.used += len(x)
        return scores

    def _make_room(self, rows: int) -> None:
        before = self.hidden[: self.used]
        self.hidden, self.marks = _zeros(rows, self.units), np.zeros(max(rows, wide.BAND), np.uint64)
        self.hidden[: self.used] = before


def _common_values(x: np.ndarray) -> tuple[np.ndarray, bool]:
    """A value that is common in each column, and whether skipping those pays. If not, they are zeros."""
    zeros = np.zeros(x.shape[1], np.float32)
    if not isinstance(x, np.ndarray):
        return zeros, bool(x.nnz <= SPARSE * x.shape[0] * x.shape[1])
    sample = np.sort(x[:: -(-len(x) // SAMPLE)], 0)
    guesses = sample[[0, len(sample) // 2]]  # zeros of counts are the lowest, and a majority holds the middle
    counts = (sample == guesses[:, None]).sum(1)
    skips = bool(counts.max(0).sum() >= (1 - SPARSE) * sample.size)
    return np.choose(counts.argmax(0), guesses) if skips else zeros, skips


def _zeros(rows: int, columns: int) -> np.ndarray:
    """Padded as the kernels need. Unlike NumPy, torch starts an array at a cache line."""
    return torch.zeros(rows, columns + -columns % wide.BLOCK + LANES, dtype=torch.float32).numpy()


def _padded(matrix: np.ndarray) -> np.ndarray:
    padded = _zeros(*matrix.shape)
    padded[:, : matrix.shape[1]] = matrix
    return padded


def _trained(start: np.ndarray, decay: float) -> wide.Trained:
    return wide.Trained(_padded(start), _zeros(*start.shape), _zeros(*start.shape), float(decay))


def _joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.ascontiguousarray(np.concatenate(arrays) if len(arrays) > 1 else arrays[0])
