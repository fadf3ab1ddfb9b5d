"""The fused engine's mode for a loss that it has no slopes for: torch supplies those, for all runs at once.

The trials of a job advance in step. Products, Adam and validation stay in the fused engine's kernels.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from complabel.methods.adapters import LoadedMethod, Risk
from complabel.methods.interface import Context
from complabel.training.engines import Unbatchable
from complabel.training.fused.descent import advance
from complabel.training.fused.engine import FusedTrial, chunk_length
from complabel.training.fused.packing import Packing, aligned_zeros
from complabel.training.problem import Outcome, Problem
from complabel.training.recipe import Recipe
from complabel.training.stacked.loss import MeanLosses, StackLoss, is_probed, require_no_draws
from complabel.user_code import seeded

SMALLEST_SLOPE = 1e-24  # smaller ones would make subnormal products, on which processors are very slow


def train_hybrid(recipe: Recipe, problems: Sequence[Problem]) -> list[list[Outcome | None]]:
    method = LoadedMethod.of(recipe)
    plain = StackLoss(recipe, method, problems, "cpu")
    loss = MappedLoss(recipe, method, problems, "cpu") if method.is_own else plain
    chunk = chunk_length(recipe, Packing(recipe, problems[0]).bytes_a_step, len(problems))
    trials = [FusedTrial(recipe, problem, chunk) for problem in problems]
    scores, slopes = _share_scores(trials)
    means = MeanLosses(recipe, bool(problems[0].watch))
    with seeded(0) as has_drawn:
        for done in range(0, recipe.steps, chunk):
            chunks = [trial.next_chunk() for trial in trials]
            labels = np.stack([each.problem.train.labels[each.rows[:, : each.batch.size]] for each in trials])
            for at, named in enumerate(torch.from_numpy(labels).unsqueeze(2).unbind(1)):
                for arguments in chunks:
                    advance(at, *arguments)
                step, (values, gradient) = done + at + 1, _with_slopes(loss, scores, named)
                require_no_draws(has_drawn, step, recipe)
                if loss is not plain and is_probed(step, recipe):
                    _require_equal((values, gradient), _with_slopes(plain, scores, named))
                slopes.copy_(gradient.hardshrink(SMALLEST_SLOPE))
                means.add(step, values)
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
    values = loss(leaf, labels)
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


class MappedLoss(StackLoss):
    """Calls a user's function, written for one batch, on all runs at once, for as long as torch can."""

    can_map = True

    def _apply(self, risk: Risk, scores: Tensor, labels: Tensor) -> Tensor:
        if not self.can_map:
            return super()._apply(risk, scores, labels)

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
        values, self.can_map = super()._apply(risk, scores, labels), False
        print(
            f"{self.method.spec.name} is called for one run at a time, which is slower, "
            f"because torch.vmap cannot batch it: {cause}",
            file=sys.stderr,
        )
        return values
