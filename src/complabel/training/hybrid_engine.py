"""The fused engine for a loss that it has no slopes for: torch supplies those, for all runs at once.

The trials of a job advance in step. Products, Adam and validation stay in the fused engine's kernels.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from complabel.methods.adapters import LoadedMethod, Risk
from complabel.methods.context import Context
from complabel.training.fused_engine.descent import advance
from complabel.training.fused_engine.engine import FusedTrial, chunk_length
from complabel.training.fused_engine.packing import Packing, aligned_zeros
from complabel.training.problem import Outcome, Problem
from complabel.training.recipe import Recipe
from complabel.training.torch_engine.engine import train_singly
from complabel.training.torch_engine.stack_loss import StackLoss, Unbatchable, is_probed, require_no_draws
from complabel.util.user_code import seeded

SMALLEST_SLOPE = 1e-24  # smaller ones would make subnormal products, on which processors are very slow


def train_hybrid(recipe: Recipe, problems: Sequence[Problem]) -> list[list[Outcome | None]]:
    """Train problems of one size, as a job's are."""
    method = LoadedMethod(recipe.method, recipe.loss, dict(recipe.options))
    try:
        return _train_together(recipe, method, problems)
    except Unbatchable as cause:
        return train_singly(recipe, problems, cause)


def _train_together(
    recipe: Recipe, method: LoadedMethod, problems: Sequence[Problem]
) -> list[list[Outcome | None]]:
    plain = StackLoss(recipe, method, problems, "cpu")
    loss = MappedLoss(recipe, method, problems, "cpu") if method.is_own else plain
    chunk = chunk_length(recipe, Packing(recipe, problems[0]).bytes_a_step, len(problems))
    trials = [FusedTrial(recipe, problem, chunk) for problem in problems]
    scores, slopes = _share_scores(trials)
    means = _MeanLosses(recipe, scores.shape[:2])
    with seeded(0) as has_drawn:
        for done in range(0, recipe.steps, chunk):
            chunks = [trial.next_chunk() for trial in trials]
            labels = np.stack([each.problem.train.labels[each.rows[:, : each.batch.size]] for each in trials])
            for at, named in enumerate(torch.from_numpy(labels).unsqueeze(2).unbind(1)):
                for arguments in chunks:
                    advance(at, *arguments)
                step, (values, gradient) = done + at + 1, _with_slopes(loss, scores, named)
                require_no_draws(has_drawn, step, recipe)
                if loss is not plain and (is_probed(step) or step == recipe.steps):
                    _require_equal((values, gradient), _with_slopes(plain, scores, named))
                slopes.copy_(gradient.hardshrink(SMALLEST_SLOPE))
                means.add(step, values.numpy())
            for at, (trial, arguments) in enumerate(zip(trials, chunks, strict=True)):
                advance(len(trial.rows), *arguments)
                trial.end_chunk(losses={step: mean[at].tolist() for step, mean in means.curve.items()})
    return [
        [
            each and replace(each, final_loss=final)
            for each, final in zip(trial.outcomes(), finals, strict=True)
        ]
        for trial, finals in zip(trials, means.final.tolist(), strict=True)
    ]


def _with_slopes(loss: StackLoss, scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Return each run's loss and its slopes. Runs share no score, so those of the sum are each run's own."""
    leaf = scores.clone().requires_grad_()
    values = loss.of_scores(leaf, labels, loss.n_true)
    return values.detach(), torch.autograd.grad(values.sum(), leaf, materialize_grads=True)[0]


def _require_equal(mapped: tuple[Tensor, Tensor], plain: tuple[Tensor, Tensor]) -> None:
    """Compare losses and slopes, beyond rounding. Under torch.vmap, a function can take another branch."""
    for ours, theirs in zip(mapped, plain, strict=True):
        gap, size = (each.abs().reshape(*each.shape[:2], -1).amax(-1) for each in (ours - theirs, theirs))
        if (gap > 1e-3 * size + 1e-6).any():
            raise Unbatchable("torch.vmap changes its result")


def _share_scores(trials: Sequence[FusedTrial]) -> list[Tensor]:
    """Move the kernels' scores and their slopes into two tensors [trial, candidate, row, K]."""
    packing, batch = trials[0].packing, trials[0].batch
    shared = aligned_zeros(2, len(trials), *batch.scores.shape)
    for trial, scores, slopes in zip(trials, *shared, strict=True):
        trial.batch = trial.batch._replace(scores=scores, score_slopes=slopes)
        if not trial.recipe.model.hidden:
            trial.batch = trial.batch._replace(first=scores, first_slopes=slopes)
    runs = packing.n_candidates, packing.shape.n_classes
    return list(torch.from_numpy(shared)[:, :, : runs[0] * runs[1], : batch.size].unflatten(2, runs).mT)


class _MeanLosses:
    """Each run's mean loss over the last tenth of the steps, and between the points of a learning curve."""

    def __init__(self, recipe: Recipe, runs: Sequence[int]) -> None:
        self.points, self.steps, self.last_tenth = recipe.curve_steps(), recipe.steps, recipe.steps * 9 // 10
        self.final, self.recent = np.zeros(runs), np.zeros(runs)
        self.curve: dict[int, np.ndarray] = {}

    @np.errstate(invalid="ignore")  # a diverged run
    def add(self, step: int, values: np.ndarray) -> None:
        self.recent += values
        if step > self.last_tenth:
            self.final += values / (self.steps - self.last_tenth)
        if step in self.points:
            self.curve[step] = self.recent / (step - max(self.curve, default=0))
            self.recent[:] = 0


class MappedLoss(StackLoss):
    """Calls a user's function, written for one batch, on all runs at once, for as long as torch can."""

    can_map = True

    def _of_runs(self, risk: Risk, scores: Tensor, labels: Tensor) -> Tensor:
        if not self.can_map:
            return super()._of_runs(risk, scores, labels)

        def of_trial(runs: Tensor, named: Tensor, *context: Tensor) -> Tensor:
            return torch.vmap(lambda run: risk(run, named, Context(*context)))(runs)

        given = labels, self.context.transition, self.context.label_shares, self.context.priors
        try:
            values = torch.vmap(of_trial)(scores, *(each[:, 0] for each in given))
            if values.requires_grad:
                return values
            cause = "its result has no gradient there"
        except Exception as error:  # a fault of the function itself is raised again below
            cause = str(error).partition("\n")[0].partition(". ")[0]
        values, self.can_map = super()._of_runs(risk, scores, labels), False
        print(
            f"{self.method.spec.name} is called for one run at a time, which is slower, "
            f"because torch.vmap cannot batch it: {cause}",
            file=sys.stderr,
        )
        return values
