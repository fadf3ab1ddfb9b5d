"""The torch engine's loop. It waits for the device only after the last step, unless a method's loss does."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, product

import torch

from complabel.methods.adapters import LoadedMethod
from complabel.training.choice import is_wide
from complabel.training.modules import Decoded, require_device
from complabel.training.problem import Outcome, Problem, Scorer, StepsDone
from complabel.training.recipe import Recipe
from complabel.training.scaling import common_values
from complabel.training.torch_engine.feeding import batches_on_device
from complabel.training.torch_engine.stack_loss import ObjectiveLoss, StackLoss, Unbatchable, require_no_draws
from complabel.training.torch_engine.stacks import NetworkStack, Stack
from complabel.training.torch_engine.validation import Selection
from complabel.util.user_code import seeded

LONG = 3e7  # steps × units × (batch rows + features) from which the wide kernels repay their loading
DENSE_BATCH = 2**18  # entries above which torch multiplies a batch faster, unless most can be skipped
LARGE = 100_000  # first-layer weights from which such runs would only push each other out of the cache


@torch.inference_mode(False)  # which also enables gradients, whatever mode the caller is in
def train_stacked(
    recipe: Recipe, problems: Sequence[Problem], device: str, progress: StepsDone | None = None
) -> list[list[Outcome | None]]:
    """Train as many runs at once as the recipe allows. The problems are of one size, as a job's are."""
    require_device(device)
    try:
        return _train_stacks(recipe, problems, device, progress, singly=False)
    except Unbatchable as cause:
        return train_singly(recipe, problems, cause, device, progress)


def train_singly(
    recipe: Recipe,
    problems: Sequence[Problem],
    cause: Unbatchable,
    device: str = "cpu",
    progress: StepsDone | None = None,
) -> list[list[Outcome | None]]:
    """Train from the start, one run after the other, and say why."""
    names = " or ".join(recipe.user_code) or recipe.risk
    print(f"{names} trains one run at a time, which is slower, because {cause}", file=sys.stderr)
    return _train_stacks(recipe, problems, device, progress, singly=True)


def _train_stacks(
    recipe: Recipe, problems: Sequence[Problem], device: str, progress: StepsDone | None, singly: bool
) -> list[list[Outcome | None]]:
    method = LoadedMethod(recipe.method, recipe.loss, dict(recipe.options))
    by_kernels = is_wide(recipe, device) and all(_suits_kernels(recipe, each) for each in problems)
    is_large = by_kernels and recipe.model.hidden * problems[0].train.x.shape[1] >= LARGE
    alone = singly or is_large or method.is_objective
    trials = [[trial] for trial in range(len(problems))] if alone else [list(range(len(problems)))]
    together = recipe.has_plain_adam and not alone  # torch's optimisers have one decay for a tensor
    decays = [recipe.weight_decays] if together else [(decay,) for decay in recipe.weight_decays]
    stacks = list(product(trials, decays))

    def after_step(finished: int, has_drawn: Callable[[], bool], step: int) -> None:
        if len(stacks) < len(problems) * len(recipe.weight_decays):
            require_no_draws(has_drawn, step, recipe)
        if progress:
            progress((finished * recipe.steps + step) // len(stacks))

    outcomes: list[list[Outcome | None]] = [[] for _ in problems]
    for number, (of_stack, candidates) in enumerate(stacks):
        part, posed = replace(recipe, weight_decays=candidates), [problems[trial] for trial in of_stack]
        with seeded(posed[0].global_seed(candidates[0]), device) as has_drawn:
            stack = _stack(part, posed, device, by_kernels)
            trained = _train(part, method, posed, stack, device, partial(after_step, number, has_drawn))
        for trial, runs in zip(of_stack, trained, strict=True):
            outcomes[trial] += runs
    return outcomes


def _suits_kernels(recipe: Recipe, problem: Problem) -> bool:
    model, x = recipe.model, problem.train.x
    is_long = recipe.steps * model.hidden * (recipe.batch_size + x.shape[1]) >= LONG
    return is_long and (recipe.batch_size * x.shape[1] <= DENSE_BATCH or common_values(x) is not None)


def _stack(recipe: Recipe, problems: Sequence[Problem], device: str, by_kernels: bool) -> Stack:
    if by_kernels:
        from complabel.training.torch_engine.wide_stack import WideStack  # it loads numba

        return WideStack(recipe, problems)
    return NetworkStack(recipe, problems, device)


def _train(
    recipe: Recipe,
    method: LoadedMethod,
    problems: Sequence[Problem],
    stack: Stack,
    device: str,
    after_step: StepsDone,
) -> list[list[Outcome | None]]:
    loss = (ObjectiveLoss if method.is_objective else StackLoss)(recipe, method, problems, device)
    selection = Selection(recipe, method, problems, stack, loss, device)
    runs = list(product(range(len(problems)), range(len(recipe.weight_decays))))
    watched = recipe.curve_steps() if problems[0].watch else frozenset()
    last_tenth, total = recipe.steps * 9 // 10, torch.zeros_like(selection.best_step, dtype=torch.float32)
    recent, last_watched = torch.zeros_like(total), 0

    def scorer(trial: int, candidate: int, best: bool = False) -> Scorer:
        model = stack.scorer(selection.best_state if best else stack.state, trial, candidate)
        return Decoded(model, method.decode, loss.contexts[trial]) if method.decode else model

    batches = batches_on_device(problems, recipe.steps_a_chunk(len(problems)), device)
    for step, batch in enumerate(islice(batches, recipe.steps), 1):
        values = loss.of_batch(stack, *batch, step)
        stack.descend(values, step)
        with torch.no_grad():
            loss.after_step(stack)
            after_step(step)
            if step > last_tenth:
                total += values
            if step % int(recipe.validate_every) == 0 or step == recipe.steps:
                selection.validate(step)
            if watched:
                recent += values
            if step in watched:
                for trial, candidate in runs:
                    mean = float(recent[trial, candidate]) / (step - last_watched)
                    if watch := problems[trial].watch:
                        watch(recipe.weight_decays[candidate], step, scorer(trial, candidate), mean)
                recent, last_watched = torch.zeros_like(total), step

    checked = [stack.per_run(each).isfinite().all(-1) for each in stack.checked]
    finite = torch.stack(checked).all(0) & (selection.best_step > 0)
    outcomes: list[list[Outcome | None]] = [[] for _ in problems]
    for run in runs:
        outcomes[run[0]].append(
            Outcome(
                int(selection.best_step[run]),
                selection.score(selection.best[run].item()),
                scorer(*run, best=True),
                scorer(*run),
                float(total[run]) / (recipe.steps - last_tenth),
            )
            if finite[run]
            else None
        )
    return outcomes
