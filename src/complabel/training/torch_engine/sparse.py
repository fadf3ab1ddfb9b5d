"""A wide network whose products skip the zeros of its rows. The result is the dense products'."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from complabel.training.fused_engine.wide import BAND, BLOCK, adam_in_place, compress, multiply_compressed
from complabel.training.networks import Network
from complabel.training.problem import Problem, Scorer
from complabel.training.recipe import Recipe
from complabel.training.torch_engine.adam import Adam
from complabel.training.torch_engine.stacks import SingleRun


class SparseStack(SingleRun):
    """Hidden units lie in blocks, [block, ..., BLOCK]. The padding is units that are dead from the start."""

    def __init__(self, recipe: Recipe, problem: Problem) -> None:
        (start,), (decay,) = problem.networks(recipe), recipe.weight_decays
        first, biases, second, last_biases = map(torch.tensor, start.parameters)
        blocked = (_in_blocks(each) for each in (first.T, biases[None], second))
        self.parameters = self.state = [each.requires_grad_() for each in (*blocked, last_biases)]
        self.decays = [torch.tensor(each) for each in (decay, decay * recipe.decay_biases)] * 2
        self.architecture = recipe.model

    def scores(self, x: Tensor, training: bool) -> Tensor:
        return _Scores.apply(x[0], *self.parameters)[None, None]

    def optimiser(self, recipe: Recipe) -> Adam:
        return _OnePassAdam(recipe, self.parameters, self.decays)

    def scorer(self, state: list[Tensor], trial: int, candidate: int) -> Scorer:
        *blocked, last_biases = (each.detach() for each in state)
        first, biases, second = (torch.cat(list(each), 1)[:, : self.architecture.hidden] for each in blocked)
        arrays = (each.numpy().copy() for each in (first.T, biases[0], second, last_biases))
        return Network(self.architecture, tuple(arrays))


class _Scores(torch.autograd.Function):
    @staticmethod
    def forward(saved: Any, x: Tensor, first: Tensor, biases: Tensor, second: Tensor, last: Tensor) -> Tensor:
        hidden = _multiply(x, first).add_(biases).relu_()
        saved.save_for_backward(x, hidden, second)
        return (hidden @ second.mT).sum(0) + last

    @staticmethod
    def backward(saved: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (x, hidden, second), (slopes,) = saved.saved_tensors, gradients
        inner = torch.ops.aten.threshold_backward(_multiply(slopes, second), hidden, 0)
        return None, _multiply(x.T, inner), inner.sum(1, True), _multiply(slopes.T, hidden), slopes.sum(0)


class _OnePassAdam(Adam):
    def _move(self, index: int, gradient: Tensor, rate: float, epsilon: float) -> None:
        if gradient.ndim == 1:
            return super()._move(index, gradient, rate, epsilon)
        tensors = self.parameters[index], gradient, self.means[index], self.variances[index]
        rows = (each.detach().numpy().reshape(-1, BLOCK) for each in tensors)
        return adam_in_place(*rows, float(self.decays[index]), (rate, *self.recipe.betas, epsilon))


def _in_blocks(matrix: Tensor) -> Tensor:
    return torch.stack(
        torch.nn.functional.pad(matrix, (0, -matrix.shape[1] % BLOCK)).split(BLOCK, 1)
    ).contiguous()


def _multiply(x: Tensor, blocks: Tensor) -> Tensor:
    # The system gives these lists memory only where they are written.
    places, bands = x.numel() + 1, -(-x.shape[1] // BAND)
    lists = np.empty((bands, len(x) + 1), np.uintp), np.empty(places, np.uint32), np.empty(places, np.float32)
    compress(x.numpy(), *lists)
    out = torch.empty(len(blocks), len(x), BLOCK)
    multiply_compressed(*lists, blocks.detach().numpy(), out.numpy())
    return out
