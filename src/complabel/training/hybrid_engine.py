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
from complabel.training.torch_engine.engine import train_stacked
from complabel.training.torch_engine.stack_loss import StackLoss

SMALLEST_SLOPE = 1e-24  # smaller ones would make subnormal products, on which processors are very slow


def train_hybrid(recipe: Recipe, problems: Sequence[Problem]) -> list[list[Outcome | None]]:
    """The problems are of one size, as a job's are."""
    method = LoadedMethod(recipe.method, recipe.loss, dict(recipe.options))
    if method.is_objective:  # planning goes by its name, and took a class in lower case for a function
        return train_stacked(recipe, problems, "cpu")
    loss = (MappedLoss if method.is_own else StackLoss)(recipe, method, problems, "cpu")
    chunk = chunk_length(recipe, Packing(recipe, problems[0]).bytes_a_step * len(problems))
    trials = [FusedTrial(recipe, problem, chunk) for problem in problems]
    scores, slopes = _share_scores(trials)
    means = _MeanLosses(recipe, scores.shape[:2])
    with torch.random.fork_rng([]):
        torch.manual_seed(int(problems[0].streams("torch").integers(2**63)))  # a user's function may draw
        for done in range(0, recipe.steps, chunk):
            chunks = [trial.next_chunk() for trial in trials]
            labels = np.stack([each.problem.train.labels[each.rows[:, : each.batch.size]] for each in trials])
            for step, named in enumerate(torch.from_numpy(labels).unsqueeze(2).unbind(1)):
                for arguments in chunks:
                    advance(step, *arguments)
                leaf = scores.clone().requires_grad_()
                values = loss.of_scores(leaf, named, loss.n_true)
                # Runs share no score, so the slopes of the sum are each run's own.
                (gradient,) = torch.autograd.grad(values.sum(), leaf, materialize_grads=True)
                slopes.copy_(gradient.hardshrink(SMALLEST_SLOPE))
                means.add(done + step + 1, values.detach().numpy())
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
