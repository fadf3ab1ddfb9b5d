"""Wide networks on a CPU. Kernels do the products and Adam, and torch only the loss."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import torch
from torch import Tensor

from complabel.training.fused import wide
from complabel.training.fused.packing import aligned_zeros, round_up
from complabel.training.fused.simd import LANES
from complabel.training.networks import Network, common_values
from complabel.training.problem import Problem, Scorer
from complabel.training.recipe import Recipe
from complabel.training.stacked.stacks import Stack

ROWS = 256  # scored at a time where no step follows, so that their hidden values stay in the cache


class WideStack(Stack):
    """`state` is both layers' weights and biases, [trial, candidate, ...], laid out as in the kernels."""

    def __init__(self, recipe: Recipe, problems: Sequence[Problem], device: str) -> None:
        self.recipe, self.units, self.n_classes = recipe, recipe.model.hidden, problems[0].n_classes
        self.shape = len(problems), len(recipe.weight_decays)
        self.dropouts = [problem.dropout(recipe.dropout) for problem in problems]
        dim, units, n_classes = problems[0].train.x.shape[1], self.units, self.n_classes
        layers = (dim, units), (1, units), (n_classes, units), (1, n_classes)
        weights, means, variances = ([_zeros(*self.shape, *each) for each in layers] for _ in range(3))
        self.state = list(map(torch.from_numpy, weights))
        self.checked = list(map(torch.from_numpy, weights + variances))
        self.models: dict[tuple[int, int], wide.Perceptron] = {}
        for trial, problem in enumerate(problems):
            found = common_values(problem.train.x)
            common = np.zeros(dim, np.float32) if found is None else found
            for candidate, decay in enumerate(map(float, recipe.weight_decays)):
                run, start = (trial, candidate), problem.start(decay).parameters
                for view, values in zip(self._parameters(weights, run), start, strict=True):
                    view[:] = values
                offset = _zeros(1, units)
                offset[0, :units] = np.einsum("uf,f->u", start[0], common) + start[1]
                parts = zip(weights, means, variances, [decay, decay * recipe.decay_biases] * 2, strict=True)
                first, biases, second, last = (
                    wide.Trained(w[run], m[run], v[run], d) for w, m, v, d in parts
                )
                self.models[run] = wide.Perceptron(
                    first, biases, second, last, common, offset, skips=found is not None
                )
        self.hidden = _zeros(*self.shape, 0, units)

    def scores(self, x: Tensor, training: bool) -> Tensor:
        scores = torch.from_numpy(self._scores(x.numpy(), training))
        if training:  # autograd starts at the scores, and `descend` carries their slopes on
            self.batch = np.ascontiguousarray(x.numpy()), scores.requires_grad_()
        return scores

    def laid_out(self, x: Tensor) -> Tensor:
        return x

    def descend(self, losses: Tensor, step: int) -> None:
        (x, scores), adam, kept = self.batch, self.recipe.adam_at(step), 1 / (1 - self.recipe.dropout)
        slopes = np.ascontiguousarray(torch.autograd.grad(losses.sum(), scores, materialize_grads=True)[0])
        for run, model in self.models.items():
            hidden = self.hidden[run][: x.shape[1]]
            wide.descend_second(model, hidden, slopes[run], kept, adam, self.work)
            wide.descend_first(model, x[run[0]], hidden, adam, self.work)

    def scorer(self, state: list[Tensor], trial: int, candidate: int) -> Scorer:
        views = self._parameters([each.numpy() for each in state], (trial, candidate))
        return Network(self.recipe.model, tuple(view.copy() for view in views))

    def _parameters(self, layers: list[np.ndarray], run: tuple[int, int]) -> tuple[np.ndarray, ...]:
        """Views in the shapes of a `Network`."""
        first, biases, second = (each[run][:, : self.units] for each in layers[:3])
        return first.T, biases[0], second, layers[3][run][0, : self.n_classes]

    def _scores(self, x: np.ndarray, training: bool) -> np.ndarray:
        n_rows = x.shape[1]
        size = max(n_rows, 1) if training else ROWS
        if size > self.hidden.shape[2]:
            self._make_room(size)
        scores = np.empty((*self.shape, n_rows, self.n_classes), np.float32)
        for trial, start in product(range(len(x)), range(0, n_rows, size)):
            rows, dropout = np.ascontiguousarray(x[trial, start : start + size]), self.dropouts[trial]
            factors = dropout(n_rows, self.units) if training and dropout else None
            for run in product([trial], range(self.shape[1])):
                model, hidden = self.models[run], self.hidden[run][: len(rows)]
                wide.hidden_layer(model, rows, self.work, hidden)
                if factors is not None:
                    hidden[:, : self.units] *= factors
                wide.output_layer(
                    hidden, model.second.weights, model.last_biases.weights, scores[run][start:]
                )
        return scores

    def _make_room(self, rows: int) -> None:
        self.hidden = _zeros(*self.shape, rows, self.units)
        self.work = wide.Scratch(
            band=_zeros(rows, wide.BAND, multiple=LANES),
            marks=np.zeros(max(rows, wide.BAND), np.uint64),
            inner=_zeros(16, self.units),
            sums=_zeros(1, self.units),
            class_sums=_zeros(1, self.n_classes),
            gradient=_zeros(max(wide.BAND, self.n_classes), self.units),
        )


def _zeros(*shape: int, multiple: int = wide.BLOCK) -> np.ndarray:
    """With columns padded as the kernels need."""
    return aligned_zeros(*shape[:-1], round_up(shape[-1], multiple) + LANES)
