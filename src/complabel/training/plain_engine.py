"""The plain loop as an engine: it trains one run on a device, and reports as the others do."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from complabel.training.checkpoints import Checkpoint
from complabel.training.modules import require_device
from complabel.training.plain_loop import train_plainly
from complabel.training.problem import Outcome, Problem, Tally
from complabel.training.recipe import Recipe
from complabel.util.user_code import seeded


class Diverged(NamedTuple):
    step: int  # the first whose loss was not finite, or else the one at which the weights were found so


def train_each_plainly(
    recipe: Recipe, problems: Sequence[Problem], device: str
) -> list[list[Outcome | None]]:
    ends = [[train_one(recipe, each, decay, device) for decay in recipe.weight_decays] for each in problems]
    return [[end if isinstance(end, Outcome) else None for end in of_trial] for of_trial in ends]


@torch.inference_mode(False)  # which also enables gradients, whatever mode the caller is in
def train_one(
    recipe: Recipe, problem: Problem, decay: float, device: str, checkpoint: Checkpoint | None = None
) -> Outcome | Diverged:
    require_device(device)
    torch.set_flush_denormal(True)  # weights that decay to subnormal numbers slow a CPU several times
    try:
        with seeded(problem.global_seed(decay), device):
            run = train_plainly(recipe, problem, decay, device, checkpoint)
    finally:
        torch.set_flush_denormal(False)
    losses = run.losses[: run.step]
    if not run.best_step or run.has_diverged():
        return Diverged(min([run.step, *(1 + (~losses.isfinite()).nonzero()[:1, 0]).tolist()]))
    run.warn_of_late_parameters(recipe.risk)
    validation = (
        run.validations[run.best_step] + Tally.of(recipe, problem.validation, problem.n_classes).constant
    )
    with torch.no_grad():
        return Outcome(
            run.best_step, validation, run.best, run.scorer(), float(losses[run.step * 9 // 10 :].mean())
        )
