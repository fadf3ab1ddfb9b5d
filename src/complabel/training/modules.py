"""The paper's models as torch modules."""

import numpy as np
import torch
from torch import Tensor, nn

from complabel.errors import ComplabelError
from complabel.training.networks import Network, initial_network
from complabel.training.problem import Dropout
from complabel.training.recipe import ARCHITECTURES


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
