"""What a method is to the training loop.

The simplest is a function of a batch's scores and labels, which adapters.py turns into an `Objective`. A
method that keeps state or needs the inputs is written as an `Objective` directly.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from complabel.methods.context import Context

Forward = Callable[[Tensor], Tensor]  # the model: rows [n, d] -> scores [n, K]


@dataclass(frozen=True)
class Batch:
    x: Tensor
    labels: Tensor  # as they were drawn: classes [n], or masks where a row can have several
    ruled_out: Tensor  # always masks [n, K]; a true label rules out all other classes
    rows: Tensor  # positions in the training set
    step: int  # from 1

    def part(self, rows: slice) -> "Batch":
        return Batch(self.x[rows], self.labels[rows], self.ruled_out[rows], self.rows[rows], self.step)


@dataclass(frozen=True)
class TrainingSet:
    """All that a method may know before its first batch. It holds no true class of a complementary row."""

    x: np.ndarray | None  # the standardised rows; None where a caller has only scores
    ruled_out: Tensor  # on the training device, as is the context
    context: Context
    rng: np.random.Generator  # this trial's own, for the method's draws


class Objective:
    """A method with state or inputs. Each run gets a new instance, made as `Class(training, **options)`."""

    def __init__(self, training: TrainingSet) -> None:
        self.training = training

    def loss(self, model: Forward, batch: Batch) -> Tensor:
        """The value to minimise."""
        raise NotImplementedError(f"{type(self).__name__} must define loss(self, model, batch)")

    def true_label_loss(self, model: Forward, batch: Batch) -> Tensor:
        """The same for a batch of true labels, which Eq. 16 weighs apart."""
        return self.loss(model, batch)

    def after_step(self, model: Forward, batch: Batch) -> None:
        """Called without gradients once the optimiser has moved the model."""

    # For CPE-T and the engines. These two are not yet promised to users.

    def _learnt_parameters(self) -> list[Tensor]:
        """List the tensors to train beside the model's, with no weight decay."""
        return []

    def _learnt_context(self, given: Context) -> Context:
        """Return the context that validation and predictions use at this step."""
        return given


def masks(labels: Tensor, n_classes: int, n_ordinary: int = 0) -> Tensor:
    """The classes that labels rule out. The first `n_ordinary` labels are true classes."""
    if labels.dtype == torch.bool:
        return labels
    named = labels.unsqueeze(-1) == torch.arange(n_classes, device=labels.device)
    return torch.cat([~named[:n_ordinary], named[n_ordinary:]]) if n_ordinary else named
