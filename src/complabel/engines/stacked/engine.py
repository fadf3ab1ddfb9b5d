"""The torch engine's loop. Nothing is read back from the device until the last step is done."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from complabel.engines.interface import Outcome, Problem, Rows, StepsDone, Tally
from complabel.engines.stacked.masks import MaskLoss
from complabel.engines.stacked.objective import training_loss, validation_tally
from complabel.engines.stacked.stacks import ModuleStack, NetworkStack
from complabel.errors import ComplabelError
from complabel.recipe import Recipe

CHUNK = 250  # steps whose batches are sent to the device together
SMALLEST_WEIGHT, SMALLEST_MEAN = 1e-12, 1e-20  # below these lie subnormal products, which slow a CPU badly
Stack = NetworkStack | ModuleStack
Measure = Callable[[Tensor, Tensor, int], Tensor]  # scores, labels, ordinary rows -> one value a run


def train_stacked(
    recipe: Recipe, problems: Sequence[Problem], device: str, progress: StepsDone | None = None
) -> list[list[Outcome | None]]:
    """The problems must be of one size and share any transition matrix, as the trials of a cell do."""
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ComplabelError(f"torch cannot use the device {device}: {error}") from error
    if not recipe.model.factory:
        return _train(recipe, problems, NetworkStack(recipe, problems, device), device, progress)
    return [
        [_train_module(recipe, each, decay, device) for decay in recipe.weight_decays] for each in problems
    ]


def _train_module(recipe: Recipe, problem: Problem, decay: float, device: str) -> Outcome | None:
    recipe = replace(recipe, weight_decays=(decay,))
    with torch.random.fork_rng([device] if device.startswith("cuda") else []):
        torch.manual_seed(problem.starts[decay])
        return _train(recipe, [problem], ModuleStack(recipe, problem, device), device)[0][0]


class _Adam:
    """As torch.optim.Adam, which cannot give each run of a stacked tensor its own decay."""

    def __init__(self, recipe: Recipe, stack: Stack) -> None:
        self.recipe, self.stack = recipe, stack
        self.means = [torch.zeros_like(each) for each in stack.parameters]
        self.variances = [torch.zeros_like(each) for each in stack.parameters]

    def update(self, step: int, gradients: Sequence[Tensor]) -> None:
        beta1, beta2 = self.recipe.betas
        root = (1 - beta2**step) ** 0.5
        rate = self.recipe.learning_rate * root / (1 - beta1**step)
        if self.recipe.anneal_over:
            rate *= max(1 - (step - 1) / self.recipe.anneal_over, 0)
        tensors = self.stack.parameters, gradients, self.stack.decays, self.means, self.variances
        for parameter, gradient, decay, mean, variance in zip(*tensors, strict=True):
            gradient = torch.addcmul(gradient, decay, parameter)
            torch.hardshrink(mean.lerp_(gradient, 1 - beta1), SMALLEST_MEAN, out=mean)
            variance.mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
            parameter.addcdiv_(mean, variance.sqrt().add_(self.recipe.epsilon * root), value=-rate)
            torch.hardshrink(parameter, SMALLEST_WEIGHT, out=parameter)


def _train(
    recipe: Recipe, problems: Sequence[Problem], stack: Stack, device: str, progress: StepsDone | None = None
) -> list[list[Outcome | None]]:
    first = problems[0]
    tally, adam = Tally.of(recipe, first.validation, first.n_classes), _Adam(recipe, stack)
    has_masks, by_loss = first.train.labels.ndim == 2, recipe.validation == "loss"
    objective: Measure = (
        MaskLoss(recipe, first.transition, device) if has_masks else partial(training_loss, recipe)
    )
    validate: Measure = objective if by_loss else partial(validation_tally, recipe.validation_form, tally)
    held_x, held_labels = _on_device([problem.validation for problem in problems], device)
    held_x = held_x.mT.contiguous().mT
    n_ordinary = recipe.batch_size if first.train.n_ordinary else 0
    runs = len(problems), len(recipe.weight_decays)
    best_tally = torch.full(runs, torch.inf if by_loss else torch.iinfo(torch.int64).max, device=device)
    best_step, best_state = (
        torch.zeros_like(best_tally, dtype=torch.int64),
        [each.detach().clone().contiguous() for each in stack.state],
    )

    for step, (x, labels) in zip(range(1, recipe.steps + 1), _batches(problems, device), strict=False):
        # Runs share no parameter, so the sum's gradient is each run's own.
        loss = objective(stack.scores(x, training=True), labels[:, None], n_ordinary).sum()
        gradients = torch.autograd.grad(loss, stack.parameters, materialize_grads=True)
        with torch.no_grad():
            adam.update(step, gradients)
            if progress:
                progress(step)
            if step % recipe.validate_every and step < recipe.steps:
                continue
            scores = stack.scores(held_x, training=False)
            now = validate(scores, held_labels[:, None], first.validation.n_ordinary)
            better = now <= best_tally if recipe.ties == "latest" else now < best_tally
            best_tally = torch.where(better, now, best_tally)
            best_step.masked_fill_(better, step)
            for kept, current in zip(map(stack.per_run, best_state), stack.state, strict=True):
                torch.where(better[..., None], stack.per_run(current), kept, out=kept)

    finite = torch.stack(
        [stack.per_run(each).isfinite().all(-1) for each in stack.parameters + adam.variances]
    ).all(0) & (best_step > 0)
    score: Callable[..., float] = float if by_loss else tally.score
    return [
        [
            Outcome(
                int(best_step[trial, candidate]),
                score(best_tally[trial, candidate].item()),
                stack.scorer(best_state, trial, candidate),
                stack.scorer(stack.state, trial, candidate),
            )
            if finite[trial, candidate]
            else None
            for candidate in range(runs[1])
        ]
        for trial in range(runs[0])
    ]


def _on_device(rows: Sequence[Rows], device: str) -> tuple[Tensor, Tensor]:
    # A single problem can be a user's whole file, which is not worth copying.
    x = rows[0].x[None] if len(rows) == 1 else np.stack([each.x for each in rows])
    labels = np.stack([each.labels for each in rows])
    return torch.as_tensor(x, device=device), torch.as_tensor(labels, device=device)


def _batches(problems: Sequence[Problem], device: str) -> Iterator[tuple[Tensor, Tensor]]:
    """Rows [trial, batch, d] and labels [trial, batch] or masks [trial, batch, K] for each step."""
    x, labels = _on_device([problem.train for problem in problems], device)
    offsets = np.arange(len(problems))[:, None] * x.shape[1]
    for chunks in zip(*(problem.batches(CHUNK) for problem in problems), strict=True):
        rows = torch.as_tensor(np.stack(chunks, axis=1) + offsets, device=device)
        for step_rows, step_labels in zip(rows, labels.flatten(0, 1)[rows], strict=True):
            yield torch.nn.functional.embedding(step_rows, x.flatten(0, 1)), step_labels
