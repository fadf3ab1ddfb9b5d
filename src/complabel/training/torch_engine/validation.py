"""Choosing each run's step on the held-out rows, by the paper's equations in paper/losses.py."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from complabel.methods.adapters import LoadedMethod
from complabel.paper import losses
from complabel.training.problem import Problem, Tally
from complabel.training.recipe import Recipe
from complabel.training.scores import VALIDATION_LOSSES, score_function
from complabel.training.torch_engine.feeding import made_dense, on_device
from complabel.training.torch_engine.stack_loss import StackLoss
from complabel.training.torch_engine.stacks import Stack

SPARSE_BLOCK = 512  # held-out rows of a sparse matrix that are dense at one time


class Selection:
    """Each run's best step so far, and its weights, kept on the device."""

    def __init__(
        self,
        recipe: Recipe,
        method: LoadedMethod,
        problems: Sequence[Problem],
        stack: Stack,
        loss: StackLoss,
        device: str,
    ):
        self.decode = method.decode
        self.recipe, self.stack, self.loss, self.device = recipe, stack, loss, device
        rows, self.by_loss = problems[0].validation, recipe.validation == "loss"
        self.tally, self.n_ordinary = Tally.of(recipe, rows, problems[0].n_classes), rows.n_ordinary
        self.functions = [
            score_function(recipe, method, each.validation, each.n_classes, device)
            for each in problems
            if recipe.validates_by_function
        ]
        is_real = self.by_loss or recipe.validates_by_function
        self.score: Callable[..., float] = float if is_real else self.tally.score
        x, self.labels = on_device([problem.validation for problem in problems], device)
        self.x = stack.laid_out(x) if isinstance(x, Tensor) else x
        runs = len(problems), len(recipe.weight_decays)
        self.best = torch.full(runs, torch.inf if is_real else torch.iinfo(torch.int64).max, device=device)
        self.best_step = torch.zeros_like(self.best, dtype=torch.int64)
        self.best_state = [each.detach().clone().contiguous() for each in stack.state]

    def validate(self, step: int) -> None:
        scores, labels, stack = self._scores(), self.labels[:, None], self.stack
        if self.by_loss:
            now = self.loss.of_scores(scores, labels, self.n_ordinary)
        elif self.functions:
            trials = zip(self.functions, scores, self.loss.contexts, strict=True)
            now = torch.stack([score(run, context) for score, runs, context in trials for run in runs])
            now = now.view(scores.shape[:2])
        else:
            scores = self.decode(scores, self.loss.context) if self.decode else scores
            now = validation_tally(self.recipe.validation_form, self.tally, scores, labels, self.n_ordinary)
        better = now <= self.best if self.recipe.ties == "latest" else now < self.best
        self.best = torch.where(better, now, self.best)
        self.best_step.masked_fill_(better, step)
        for kept, current in zip(map(stack.per_run, self.best_state), stack.state, strict=True):
            torch.where(better[..., None], stack.per_run(current), kept, out=kept)

    def _scores(self) -> Tensor:
        if isinstance(self.x, Tensor):
            return self.stack.scores(self.x, training=False)
        starts = range(0, max(self.x.shape[0], 1), SPARSE_BLOCK)
        blocks = (made_dense(self.x[start : start + SPARSE_BLOCK], self.device) for start in starts)
        return torch.cat([self.stack.scores(block, training=False) for block in blocks], 2)


def validation_tally(form: str, tally: Tally, scores: Tensor, labels: Tensor, n_ordinary: int) -> Tensor:
    """One integer a run. With masks, a row counts once for each of its labels."""
    total = torch.zeros((), dtype=torch.int64, device=scores.device)
    for ordinary, weight, rows in (
        (True, tally.ordinary_weight, slice(n_ordinary)),
        (False, tally.complementary_weight, slice(n_ordinary, None)),
    ):
        if not weight:
            continue
        of_rows, named = scores[:, :, rows], labels[:, :, rows]
        if named.dtype == torch.bool and ordinary:
            named = named.byte().argmin(-1)
        if form == "hits":
            costs = _is_predicted(of_rows, named) != ordinary
        else:  # an ordinary loss is the complementary one of the negated scores
            costs = _zero_one_costs(form, tally.unit, -of_rows if ordinary else of_rows, named)
        total = total + weight * costs.sum(-1, dtype=torch.int64)
    return total


def _zero_one_costs(form: str, unit: int, scores: Tensor, labels: Tensor) -> Tensor:
    if labels.dtype != torch.bool:
        return (VALIDATION_LOSSES[form](scores, labels, losses.zero_one_loss) * unit).round_()
    classes = torch.arange(scores.shape[-1], device=scores.device)
    return torch.stack([_zero_one_costs(form, unit, scores, k) * labels[..., k] for k in classes]).sum(0)


def _is_predicted(scores: Tensor, labels: Tensor) -> Tensor:
    """Whether the highest score, the first of equals, is a label. argmax is not vectorised on a CPU."""
    n_classes = scores.shape[-1]
    by_class = scores.mT
    ranks = torch.arange(n_classes, 0, -1, device=scores.device, dtype=scores.dtype)[:, None]
    is_highest = (by_class - by_class.amax(-2, keepdim=True)).sign_().add_(1)
    rank = is_highest.mul_(ranks).amax(-2)
    if labels.dtype == torch.bool:
        return ((rank[..., None] == ranks.T) & labels).any(-1)
    return rank == n_classes - labels
