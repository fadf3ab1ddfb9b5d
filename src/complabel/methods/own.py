"""A user's method: one function, written for a plain batch, and applied to each run of a stack."""

import inspect

import torch
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.methods.context import Context, of_trial
from complabel.methods.functions import masks
from complabel.util.user_code import load


class OwnRisk:
    """Takes scores [trial, candidate, n, K], with the labels and the context of each trial."""

    def __init__(self, name: str, takes_masks: bool) -> None:
        self.name, self.takes_masks, self.function = name, takes_masks, load(name, "method")
        signature = inspect.signature(self.function)
        self.takes_context = "context" in signature.parameters
        try:
            signature.bind(None, None, **({"context": None} if self.takes_context else {}))
        except TypeError as error:
            raise ComplabelError(
                f"{name} must take (scores, labels) or (scores, labels, context), not {signature}"
            ) from error

    def __call__(self, scores: Tensor, labels: Tensor, context: Context) -> Tensor:
        if self.takes_masks:
            labels = masks(labels, scores)
        risks = []
        for trial, candidates in enumerate(scores):
            extra = {"context": of_trial(context, trial)} if self.takes_context else {}
            # Copies, so that a function may write into its arguments.
            risks += [self._risk(each.clone(), labels[trial, 0].clone(), extra) for each in candidates]
        return torch.stack(risks).view(scores.shape[:2])

    def _risk(self, scores: Tensor, labels: Tensor, extra: dict[str, Context]) -> Tensor:
        value = self.function(scores, labels, **extra)
        if not isinstance(value, Tensor) or value.shape not in ((), (len(scores),)):
            found = f"the shape {list(value.shape)}" if isinstance(value, Tensor) else type(value).__name__
            raise ComplabelError(
                f"{self.name} must return a tensor with one value, or one for each of the "
                f"{len(scores)} rows; got {found}"
            )
        if not value.requires_grad:
            raise ComplabelError(f"the result of {self.name} has no gradient with respect to the scores")
        return value.mean()
