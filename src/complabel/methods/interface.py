"""What a method is to the training loop.

The simplest is a function of a batch's scores and labels, which adapters.py turns into an `Objective`. A
method that keeps state or needs the inputs is written as an `Objective` directly.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from complabel.methods.context import Context

Forward = Callable[[Tensor], Tensor]  # the model, from inputs to scores [n, K]; in an experiment, its module
View = Callable[[Tensor | slice, str], Tensor]  # training rows and "plain", "weak" or "strong" -> inputs


@dataclass(frozen=True)
class Batch:
    x: Tensor  # the model's inputs, augmented if the recipe says so
    labels: Tensor  # as they were drawn: classes [n], or masks where a row can have several
    ruled_out: Tensor  # always masks [n, K]; a true label rules out all other classes
    rows: Tensor  # positions in the training set
    step: int  # from 1
    _view: View | None = None

    def view(self, kind: str) -> Tensor:
        """Return the same rows "plain", or with a new draw of the "weak" or the "strong" augmentation."""
        return self._view(self.rows, kind) if self._view else self.x

    def part(self, rows: slice | Tensor) -> "Batch":
        cut = {name: getattr(self, name)[rows] for name in ("x", "labels", "ruled_out", "rows")}
        return replace(self, **cut)


class TrainingSet:
    """All that a method may know before its first batch. It holds no true class of a complementary row."""

    def __init__(
        self,
        rows: np.ndarray | View | None,
        ruled_out: Tensor,
        context: Context,
        rng: np.random.Generator,
        model: nn.Module | None = None,
    ) -> None:
        self._rows = rows  # None where a caller has only scores
        self.ruled_out, self.context = ruled_out, context  # on the training device
        self.rng = rng  # this trial's own, for the method's draws
        self.model = model  # untrained, and on that device

    @property
    def has_inputs(self) -> bool:
        return self._rows is not None

    @cached_property
    def x(self) -> np.ndarray | None:
        """The standardised rows [n, d]. Made on request, as images would take four times their memory."""
        return (
            self._rows(slice(None), "plain").flatten(1).cpu().numpy() if callable(self._rows) else self._rows
        )

    def __getstate__(self) -> dict[str, Any]:
        """Leave out `x` where it can be made again."""
        return {name: value for name, value in vars(self).items() if name != "x" or "_rows" not in vars(self)}


class Objective:
    """A method with state or inputs. Each run gets a new instance, made as `Class(training, **options)`.

    The modules and parameters among its attributes are trained with the model, unless they are frozen.
    """

    def __init__(self, training: TrainingSet) -> None:
        self.training = training

    def loss(self, model: Forward, batch: Batch) -> Tensor:
        """The value to minimise. The model is in training mode here, and nowhere else."""
        raise NotImplementedError(f"{type(self).__name__} must define loss(self, model, batch)")

    def true_label_loss(self, model: Forward, batch: Batch) -> Tensor:
        """The same for a batch of true labels, which Eq. 16 weighs apart."""
        return self.loss(model, batch)

    def after_step(self, model: Forward, batch: Batch) -> None:
        """Called without gradients once the optimiser has moved the model."""

    def predict(self, model: Forward, x: Tensor) -> Tensor:
        """Scores [n, K] for validation and testing, of which the highest is the prediction."""
        return model(x)

    def _learnt_context(self, given: Context) -> Context:
        """Return the context that validation and predictions use at this step. This serves CPE-T alone."""
        return given


def masks(labels: Tensor, n_classes: int, n_ordinary: int = 0) -> Tensor:
    """The classes that labels rule out. The first `n_ordinary` labels are true classes."""
    if labels.dtype == torch.bool:
        return labels
    named = labels.unsqueeze(-1) == torch.arange(n_classes, device=labels.device)
    return torch.cat([~named[:n_ordinary], named[n_ordinary:]]) if n_ordinary else named
