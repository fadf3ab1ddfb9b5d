"""Models as torch modules, the paper's or a user's, and their scores as arrays."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from complabel.errors import ComplabelError
from complabel.methods.context import Context, converted, make_context
from complabel.training.networks import Network, initial_network
from complabel.training.problem import Dropout, Problem, Scorer
from complabel.training.recipe import ARCHITECTURES, Recipe
from complabel.util.user_code import load


class NetworkModule(nn.Module):
    """A trainable copy of a `Network`. It drops hidden units only where gradients are on."""

    dropout: Dropout | None = None  # which a module pickled by a release lacks

    def __init__(self, network: Network, dropout: Dropout | None = None) -> None:
        super().__init__()
        self.architecture, self.dropout = network.architecture, dropout
        self.weights = nn.ParameterList(torch.tensor(array) for array in network.parameters)

    def forward(self, x: Tensor) -> Tensor:
        weights = list(self.weights)
        first = nn.functional.linear(x, weights[0], weights[1])
        if not self.architecture.hidden:
            return first
        hidden = first.relu()
        if self.dropout and torch.is_grad_enabled():
            hidden = hidden * torch.as_tensor(self.dropout(*hidden.shape))
        if self.architecture.per_class:
            return (hidden.unflatten(-1, weights[2].shape) * weights[2]).sum(-1) + weights[3]
        return nn.functional.linear(hidden, weights[2], weights[3])


def make_model(
    name: str, dim: int, n_classes: int, rng: np.random.Generator | int | None = None
) -> nn.Module:
    """`linear`, `d-3-1` (one network a class) or `d-3-K` (shared hidden units), initialised as in Chainer."""
    if name not in ARCHITECTURES:
        raise ComplabelError(f"unknown model {name!r}; valid: {', '.join(ARCHITECTURES)}")
    return NetworkModule(initial_network(ARCHITECTURES[name], dim, n_classes, np.random.default_rng(rng)))


def starting_module(recipe: Recipe, problem: Problem, decay: float) -> nn.Module:
    """Return a run's untrained model. A user's factory draws its weights from the global generators."""
    if not (factory := recipe.model.factory):
        return NetworkModule(problem.start(decay), problem.dropout(recipe.dropout))
    module = load(factory, "model")(problem.train.x.shape[1], problem.n_classes)
    if not isinstance(module, nn.Module):
        raise ComplabelError(f"{factory} must return a torch module, not {type(module).__name__}")
    return module


def context_of(problem: Problem, device: str = "cpu") -> Context:
    labels = problem.train.labels[problem.train.n_ordinary :]
    context = make_context(labels, problem.n_classes, problem.transition, problem.priors)
    return converted(context, device, torch.float32)


@dataclass(frozen=True)
class ModuleScorer:
    module: nn.Module
    device: str

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.module(torch.as_tensor(x, device=self.device)).cpu().numpy()


@dataclass(frozen=True)
class Decoded:
    """A model whose scores go through its method's decoder."""

    model: Scorer
    decode: Callable[[Tensor, Context], Tensor]
    context: Context

    def __call__(self, x: np.ndarray) -> np.ndarray:
        context = converted(self.context, "cpu", torch.float32)
        return self.decode(torch.as_tensor(self.model(x)), context).numpy()
