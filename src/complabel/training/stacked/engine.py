"""The stacked engine's loop. It waits for the device only at the end, unless a method's loss does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

import numpy as np
import torch
from torch import Tensor

from complabel.methods.adapters import LoadedMethod
from complabel.training.engines import is_wide
from complabel.training.modules import Decoded, require_device
from complabel.training.networks import common_values
from complabel.training.problem import Outcome, Problem, Scorer
from complabel.training.recipe import Recipe
from complabel.training.stacked.loss import MeanLosses, StackLoss, require_no_draws
from complabel.training.stacked.stacks import NetworkStack, Stack
from complabel.training.validation import Validation
from complabel.user_code import seeded

LONG = 3e7  # steps × units × (batch rows + features) from which the wide kernels repay their loading
DENSE_BATCH = 2**18  # entries above which torch multiplies a batch faster, unless most can be skipped
LARGE = 100_000  # first-layer weights from which such runs would only push each other out of the cache


@torch.inference_mode(False)  # which also enables gradients, whatever mode the caller is in
def train_stacked(recipe: Recipe, problems: Sequence[Problem], device: str) -> list[list[Outcome | None]]:
    """Train as many runs at once as the recipe allows. The problems are of one size."""
    require_device(device)
    make_stack: Callable[[Recipe, Sequence[Problem], str], Stack] = NetworkStack
    is_large = False
    if is_wide(recipe, device) and all(_suits_kernels(recipe, each) for each in problems):
        from complabel.training.stacked.wide import WideStack  # it loads numba

        make_stack, is_large = WideStack, recipe.model.hidden * problems[0].train.x.shape[1] >= LARGE
    trials = [[trial] for trial in range(len(problems))] if is_large else [list(range(len(problems)))]
    together = recipe.has_plain_adam and not is_large  # torch's optimisers have one decay for a tensor
    decays = [recipe.weight_decays] if together else [(decay,) for decay in recipe.weight_decays]

    outcomes: list[list[Outcome | None]] = [[] for _ in problems]
    for of_stack, candidates in product(trials, decays):
        part, posed = replace(recipe, weight_decays=candidates), [problems[trial] for trial in of_stack]
        with seeded(0, device) as has_drawn:
            trained = _train(part, posed, make_stack(part, posed, device), device, has_drawn)
        for trial, runs in zip(of_stack, trained, strict=True):
            outcomes[trial] += runs
    return outcomes


def _suits_kernels(recipe: Recipe, problem: Problem) -> bool:
    model, x = recipe.model, problem.train.x
    is_long = recipe.steps * model.hidden * (recipe.batch_size + x.shape[1]) >= LONG
    return is_long and (recipe.batch_size * x.shape[1] <= DENSE_BATCH or common_values(x) is not None)


def _train(
    recipe: Recipe, problems: Sequence[Problem], stack: Stack, device: str, has_drawn: Callable[[], bool]
) -> list[list[Outcome | None]]:
    method = LoadedMethod.of(recipe)
    loss = StackLoss(recipe, method, problems, device)
    validation = Validation(recipe, method, problems, device)
    held_out = stack.laid_out(_on_device([each.validation.x for each in problems], device))
    runs = list(product(range(len(problems)), range(len(recipe.weight_decays))))
    best, means = _Best(recipe, stack, len(problems), device), MeanLosses(recipe, bool(problems[0].watch))

    def scorer(state: list[Tensor], trial: int, candidate: int) -> Scorer:
        model = stack.scorer(state, trial, candidate)
        return Decoded(model, method.decode, loss.contexts[trial]) if method.decode else model

    for step, (x, labels) in enumerate(islice(_batches(recipe, problems, device), recipe.steps), 1):
        values = loss(stack.scores(x, training=True), labels[:, None])
        stack.descend(values, step)
        with torch.no_grad():
            means.add(step, values)
            if step % int(recipe.validate_every) == 0 or step == recipe.steps:
                best.keep_if_better(step, validation(stack.scores(held_out, training=False), loss.contexts))
            require_no_draws(has_drawn, step, recipe)
            for run in runs if step in means.curve else ():
                if watch := problems[run[0]].watch:
                    point = {"training_loss": float(means.curve[step][run])}
                    watch(recipe.weight_decays[run[1]], step, scorer(stack.state, *run), point)

    is_finite = torch.stack([each.flatten(2).isfinite().all(-1) for each in stack.checked]).all(0)
    outcomes: list[list[Outcome | None]] = [[] for _ in problems]
    for run in runs:
        outcome = None
        if is_finite[run] and best.step[run]:
            models = scorer(best.state, *run), scorer(stack.state, *run)
            outcome = Outcome(
                int(best.step[run]), validation.score(best.value[run]), *models, float(means.final[run])
            )
        outcomes[run[0]].append(outcome)
    return outcomes


class _Best:
    """Each run's best step so far, and its weights, kept on the device."""

    def __init__(self, recipe: Recipe, stack: Stack, trials: int, device: str) -> None:
        self.ties, self.stack = recipe.ties, stack
        highest = torch.inf if recipe.validates_by_function else torch.iinfo(torch.int64).max
        self.value = torch.full((trials, len(recipe.weight_decays)), highest, device=device)
        self.step = torch.zeros_like(self.value, dtype=torch.int64)
        self.state = [each.detach().clone().contiguous() for each in stack.state]

    def keep_if_better(self, step: int, values: Tensor) -> None:
        is_better = values <= self.value if self.ties == "latest" else values < self.value
        self.value = torch.where(is_better, values, self.value)
        self.step.masked_fill_(is_better, step)
        for kept, current in zip(self.state, self.stack.state, strict=True):
            torch.where(is_better[..., None], current.flatten(2), kept.flatten(2), out=kept.flatten(2))


def _on_device(arrays: list[np.ndarray], device: str) -> Tensor:
    return torch.as_tensor(arrays[0][None] if len(arrays) == 1 else np.stack(arrays), device=device)


def _batches(recipe: Recipe, problems: Sequence[Problem], device: str) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield each step's rows [trial, batch, d], with their labels or masks."""
    x = _on_device([each.train.x for each in problems], device).flatten(0, 1)
    labels = _on_device([each.train.labels for each in problems], device).flatten(0, 1)
    offsets = np.arange(len(problems))[:, None] * (len(x) // len(problems))
    chunk = recipe.steps_a_chunk(len(problems))
    for chunks in zip(*(problem.batches(chunk) for problem in problems), strict=True):
        rows = torch.as_tensor(np.stack(chunks, axis=1) + offsets, device=device)
        for of_step, named in zip(rows, labels[rows], strict=True):
            yield torch.embedding(x, of_step), named
