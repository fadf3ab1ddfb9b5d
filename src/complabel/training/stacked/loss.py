"""The loop's own loss, for scores [trial, candidate, row, K] of many runs."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from complabel.methods.adapters import LoadedMethod, Risk
from complabel.methods.interface import stacked
from complabel.training.engines import Unbatchable
from complabel.training.loss import loss_of_scores
from complabel.training.modules import context_of
from complabel.training.problem import Problem
from complabel.training.recipe import Recipe


class StackLoss:
    def __init__(
        self, recipe: Recipe, method: LoadedMethod, problems: Sequence[Problem], device: str
    ) -> None:
        self.recipe, self.method = recipe, method
        self.n_true = recipe.batch_size if problems[0].train.n_ordinary else 0
        self.contexts = [context_of(problem, device) for problem in problems]
        self.context = stacked(self.contexts)

    def __call__(self, scores: Tensor, labels: Tensor) -> Tensor:
        """Give one value a run, from each trial's labels [trial, 1, row, ...]."""
        return loss_of_scores(self.recipe, self.method, scores, labels, self.n_true, self._apply)

    def _apply(self, risk: Risk, scores: Tensor, labels: Tensor) -> Tensor:
        if not (self.method.is_own or (self.method.copies_rows and labels.dtype == torch.bool)):
            return risk(scores, labels, self.context)
        trials = zip(scores, labels[:, 0], self.contexts, strict=True)
        if not self.method.is_own:  # trials differ in their numbers of pairs
            return torch.stack([risk(*trial) for trial in trials])
        values = [risk(run, named, context) for runs, named, context in trials for run in runs]
        return torch.stack(values).view(scores.shape[:2])


def require_no_draws(has_drawn: Callable[[], bool], step: int, recipe: Recipe) -> None:
    """Stop runs that share the global generators, if anything has drawn from those."""
    if is_probed(step, recipe) and has_drawn():
        raise Unbatchable("it draws random numbers")


def is_probed(step: int, recipe: Recipe) -> bool:
    """Steps 1, 2, 4 and so on, and the last: a fault shows early, and looking costs little."""
    return step & (step - 1) == 0 or step == recipe.steps


class MeanLosses:
    """Each run's mean loss over the last tenth of the steps, and between the points of a learning curve."""

    def __init__(self, recipe: Recipe, is_watched: bool) -> None:
        self.steps, self.points = recipe.steps, recipe.curve_steps() if is_watched else frozenset()
        self.final, self._recent = torch.zeros(()), torch.zeros(())
        self.curve: dict[int, Tensor] = {}

    def add(self, step: int, values: Tensor) -> None:
        if step > (start := self.steps * 9 // 10):
            self.final = self.final + values / (self.steps - start)
        if self.points:
            self._recent = self._recent + values
        if step in self.points:
            self.curve[step] = self._recent / (step - max(self.curve, default=0))
            self._recent = torch.zeros(())
