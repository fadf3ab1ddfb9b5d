"""Many runs as one model. Scores are [trial, candidate, row, class]; runs never share a parameter."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from complabel.training.networks import Network
from complabel.training.problem import Problem, Scorer
from complabel.training.recipe import Recipe
from complabel.training.torch_engine.adam import Adam, TorchOptimiser


class Stack(ABC):
    state: list[Tensor]  # all that a step's model consists of
    checked: list[Tensor]  # a run has diverged unless these are finite
    optimiser: Adam | TorchOptimiser

    @abstractmethod
    def scores(self, x: Tensor, training: bool) -> Tensor:
        """From rows [trial, row, d]."""

    @abstractmethod
    def scorer(self, state: list[Tensor], trial: int, candidate: int) -> Scorer: ...

    def per_run(self, tensor: Tensor) -> Tensor:
        """A view of one of `state` as [trial, candidate, value]."""
        return tensor.flatten(2)

    def forward(self, x: Tensor) -> Tensor:
        """In a stack of one run: its model, from rows [n, d] to scores [n, K]."""
        return self.scores(x[None], training=torch.is_grad_enabled())[0, 0]

    def laid_out(self, x: Tensor) -> Tensor:
        """Rows that are scored again and again, in the order in memory that is fastest for that."""
        return x.mT.contiguous().mT

    def descend(self, losses: Tensor, step: int) -> None:
        """Take one step. Runs share no parameter, so the gradient of their sum is each run's own."""
        gradients = torch.autograd.grad(losses.sum(), self.optimiser.parameters, materialize_grads=True)
        with torch.no_grad():
            self.optimiser.update(step, gradients)

    def _optimise(self, recipe: Recipe, parameters: list[Tensor], decays: list[Tensor]) -> None:
        """Each decay broadcasts against its parameter."""
        self.optimiser = (Adam if recipe.has_plain_adam else TorchOptimiser)(recipe, parameters, decays)
        self.checked = parameters + self.optimiser.variances


class NetworkStack(Stack):
    """Every tensor starts with [trial, candidate]. A trial's candidates share one matrix product."""

    def __init__(self, recipe: Recipe, problems: Sequence[Problem], device: str) -> None:
        self.architecture = recipe.model
        self.dropouts = [masks for problem in problems if (masks := problem.dropout(recipe.dropout))]
        starts = [start.parameters for problem in problems for start in problem.networks(recipe)]
        layers = (torch.tensor(np.stack(arrays), device=device) for arrays in zip(*starts, strict=True))
        self.state = [layer.unflatten(0, (len(problems), -1)).requires_grad_() for layer in layers]
        of_runs = torch.tensor(recipe.weight_decays, dtype=torch.float32, device=device)
        decays = [
            of_runs.view(1, -1, *[1] * (parameter.ndim - 2)) * (recipe.decay_biases or parameter.ndim > 3)
            for parameter in self.state
        ]
        self._optimise(recipe, self.state, decays)

    def scores(self, x: Tensor, training: bool) -> Tensor:
        # Rows stay the fastest axis in memory: a layer of three units is too narrow to vectorise.
        weights, biases, *second = self.state
        first = torch.baddbmm(biases.flatten(1)[..., None], weights.flatten(1, 2), x.mT)
        first = first.unflatten(1, weights.shape[1:3])
        if not second:
            return first.mT
        hidden = first.relu()
        if training and self.dropouts:
            kept = np.stack([masks(x.shape[1], first.shape[2]).T for masks in self.dropouts])
            hidden = hidden * torch.as_tensor(kept, device=x.device)[:, None]
        if self.architecture.per_class:
            hidden = hidden.unflatten(2, second[0].shape[2:])
            return ((hidden * second[0][..., None]).sum(3) + second[1][..., None]).mT
        return (second[0] @ hidden + second[1][..., None]).mT

    def scorer(self, state: list[Tensor], trial: int, candidate: int) -> Scorer:
        arrays = (tensor[trial, candidate].detach().cpu().numpy().copy() for tensor in state)
        return Network(self.architecture, tuple(arrays))
