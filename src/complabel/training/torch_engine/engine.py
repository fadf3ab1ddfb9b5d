"""The torch engine's loop. Nothing is read back from the device until the last step is done."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.methods.context import converted, of_trial
from complabel.methods.functions import DECODERS
from complabel.training.problem import Outcome, Problem, Rows, Scorer, StepsDone, Tally
from complabel.training.recipe import Recipe
from complabel.training.torch_engine.objective import Objective
from complabel.training.torch_engine.stacks import ModuleStack, NetworkStack, Stack
from complabel.training.torch_engine.validation import one_label_a_row, validation_tally

CHUNK = 250  # steps whose batches are sent to the device together
# Skipping zeros pays from this many first-layer weights, and up to this share of entries in use.
WIDE, SPARSE = 100_000, 0.25
Measure = Callable[[Tensor, Tensor, int], Tensor]  # scores, labels, ordinary rows -> one value a run


def train_stacked(
    recipe: Recipe, problems: Sequence[Problem], device: str, progress: StepsDone | None = None
) -> list[list[Outcome | None]]:
    """The problems must be of one size, as the trials of a cell are."""
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ComplabelError(f"torch cannot use the device {device}: {error}") from error
    train_alone: Callable[[Recipe, Problem], Outcome | None]
    if recipe.model.factory:
        train_alone = partial(_train_module, device=device)
    # Runs that follow each other could not report one count of steps.
    elif device == "cpu" and not progress and all(_is_wide_and_sparse(recipe, each) for each in problems):
        train_alone = _train_sparse
    else:
        return _train(recipe, problems, NetworkStack(recipe, problems, device), device, progress)
    candidates = [replace(recipe, weight_decays=(decay,)) for decay in recipe.weight_decays]
    return [[train_alone(candidate, problem) for candidate in candidates] for problem in problems]


def _is_wide_and_sparse(recipe: Recipe, problem: Problem) -> bool:
    model, x = recipe.model, problem.train.x
    is_wide = not model.per_class and model.hidden >= 128 and model.hidden * x.shape[1] >= WIDE
    return is_wide and int(np.count_nonzero(x)) <= SPARSE * x.size


def _train_sparse(recipe: Recipe, problem: Problem) -> Outcome | None:
    from complabel.training.torch_engine.sparse import SparseStack  # it loads numba

    return _train(recipe, [problem], SparseStack(recipe, problem), "cpu")[0][0]


def _train_module(recipe: Recipe, problem: Problem, device: str) -> Outcome | None:
    with torch.random.fork_rng([device] if device.startswith("cuda") else []):
        torch.manual_seed(problem.starts[recipe.weight_decays[0]])
        return _train(recipe, [problem], ModuleStack(recipe, problem, device), device)[0][0]


def _train(
    recipe: Recipe, problems: Sequence[Problem], stack: Stack, device: str, progress: StepsDone | None = None
) -> list[list[Outcome | None]]:
    first, by_loss = problems[0], recipe.validation == "loss"
    objective, adam = Objective(recipe, problems, device), stack.optimiser(recipe)
    decode = DECODERS.get(recipe.risk)
    held_out = [each.validation if by_loss else one_label_a_row(each.validation) for each in problems]
    tally = Tally.of(recipe, held_out[0], first.n_classes)
    validate: Measure = objective if by_loss else partial(validation_tally, recipe.validation_form, tally)
    held_x, held_labels = _on_device(held_out, device)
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
            if step % int(recipe.validate_every) and step < recipe.steps:
                continue
            scores = stack.scores(held_x, training=False)
            scores = decode(scores, objective.context) if decode else scores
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

    def scorer(state: list[Tensor], trial: int, candidate: int) -> Scorer:
        model = stack.scorer(state, trial, candidate)
        if not decode:
            return model
        context = converted(of_trial(objective.context, trial), "cpu", torch.float32)
        return lambda x: decode(torch.as_tensor(model(x)), context).numpy()

    return [
        [
            Outcome(
                int(best_step[trial, candidate]),
                score(best_tally[trial, candidate].item()),
                scorer(best_state, trial, candidate),
                scorer(stack.state, trial, candidate),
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
