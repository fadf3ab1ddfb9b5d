"""The torch engine's loop. Nothing is read back from the device until the last step is done."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import torch
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.methods.adapters import LoadedMethod
from complabel.methods.context import Context, converted
from complabel.training.problem import Outcome, Problem, Rows, Scorer, StepsDone, Tally
from complabel.training.recipe import Recipe
from complabel.training.torch_engine.stack_loss import ObjectiveLoss, StackLoss
from complabel.training.torch_engine.stacks import ModuleStack, NetworkStack, Stack
from complabel.training.torch_engine.validation import validation_tally

CHUNK = 250  # steps whose batches are sent to the device together
SPARSE_BLOCK = 512  # held-out rows of a sparse matrix that are dense at one time
WIDE = 128  # hidden units from which a CPU trains with the kernels of fused_engine/wide.py


def train_stacked(
    recipe: Recipe, problems: Sequence[Problem], device: str, progress: StepsDone | None = None
) -> list[list[Outcome | None]]:
    """Train as many runs at once as the recipe allows. The problems are of one size, as a job's are."""
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ComplabelError(f"torch cannot use the device {device}: {error}") from error
    method = LoadedMethod(recipe.method, recipe.loss, dict(recipe.options))
    is_wide = device == "cpu" and not progress and _suits_wide_kernels(recipe, method)
    alone = is_wide or method.is_objective or bool(recipe.model.factory)
    trials = [[trial] for trial in range(len(problems))] if alone else [list(range(len(problems)))]
    together = recipe.has_plain_adam and not alone  # torch's optimisers have one decay for a tensor
    decays = [recipe.weight_decays] if together else [(decay,) for decay in recipe.weight_decays]
    stacks = list(product(trials, decays))

    def report(finished: int, step: int) -> None:
        if progress:
            progress((finished * recipe.steps + step) // len(stacks))

    outcomes: list[list[Outcome | None]] = [[] for _ in problems]
    for number, (of_stack, candidates) in enumerate(stacks):
        part, posed = replace(recipe, weight_decays=candidates), [problems[trial] for trial in of_stack]
        with torch.random.fork_rng([device] if device.startswith("cuda") else []):
            _seed_torch(part, posed[0])
            stack = _stack(part, posed, device, is_wide)
            trained = _train(part, method, posed, stack, device, partial(report, number))
        for trial, runs in zip(of_stack, trained, strict=True):
            outcomes[trial] += runs
    return outcomes


def _suits_wide_kernels(recipe: Recipe, method: LoadedMethod) -> bool:
    """They give no slopes for the inputs, which a user's `Objective` may ask for."""
    is_wide = recipe.model.hidden >= WIDE and not recipe.model.per_class and not recipe.model.factory
    return is_wide and recipe.has_plain_adam and not (method.is_own and method.is_objective)


def _seed_torch(recipe: Recipe, problem: Problem) -> None:
    """A user's module or method may draw from torch's own generator."""
    start = problem.starts[recipe.weight_decays[0]]
    torch.manual_seed(start if isinstance(start, int) else int(problem.streams("torch").integers(2**63)))


def _stack(recipe: Recipe, problems: Sequence[Problem], device: str, is_wide: bool) -> Stack:
    if recipe.model.factory:
        return ModuleStack(recipe, problems[0], device)
    if is_wide:
        from complabel.training.torch_engine.wide_stack import WideStack  # it loads numba

        return WideStack(recipe, problems[0])
    return NetworkStack(recipe, problems, device)


def _train(
    recipe: Recipe,
    method: LoadedMethod,
    problems: Sequence[Problem],
    stack: Stack,
    device: str,
    progress: StepsDone,
) -> list[list[Outcome | None]]:
    loss = (ObjectiveLoss if method.is_objective else StackLoss)(recipe, method, problems, device)
    selection = _Selection(recipe, problems, stack, loss, device)
    runs = list(product(range(len(problems)), range(len(recipe.weight_decays))))
    watched = recipe.curve_steps() if problems[0].watch else frozenset()
    last_tenth, total = recipe.steps * 9 // 10, torch.zeros_like(selection.best_step, dtype=torch.float32)
    recent, last_watched = torch.zeros_like(total), 0

    def scorer(state: list[Tensor], trial: int, candidate: int) -> Scorer:
        model = stack.scorer(state, trial, candidate)
        return Decoded(model, method.decode, loss.contexts[trial]) if method.decode else model

    for step, batch in zip(range(1, recipe.steps + 1), _batches(problems, device), strict=False):
        values = loss.of_batch(stack, *batch, step)
        stack.descend(values, step)
        with torch.no_grad():
            loss.after_step(stack)
            progress(step)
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
                        watch(
                            recipe.weight_decays[candidate], step, scorer(stack.state, trial, candidate), mean
                        )
                recent, last_watched = torch.zeros_like(total), step

    checked = [stack.per_run(each).isfinite().all(-1) for each in stack.checked]
    finite = torch.stack(checked).all(0) & (selection.best_step > 0)
    outcomes: list[list[Outcome | None]] = [[] for _ in problems]
    for run in runs:
        outcomes[run[0]].append(
            Outcome(
                int(selection.best_step[run]),
                selection.score(selection.best[run].item()),
                scorer(selection.best_state, *run),
                scorer(stack.state, *run),
                float(total[run]) / (recipe.steps - last_tenth),
            )
            if finite[run]
            else None
        )
    return outcomes


@dataclass(frozen=True)
class Decoded:
    """A model whose scores go through its method's decoder."""

    model: Scorer
    decode: Callable[[Tensor, Context], Tensor]
    context: Context

    def __call__(self, x: np.ndarray) -> np.ndarray:
        context = converted(self.context, "cpu", torch.float32)
        return self.decode(torch.as_tensor(self.model(x)), context).numpy()


class _Selection:
    """Each run's best step so far, and its weights, kept on the device."""

    def __init__(
        self, recipe: Recipe, problems: Sequence[Problem], stack: Stack, loss: StackLoss, device: str
    ):
        self.recipe, self.stack, self.loss, self.device = recipe, stack, loss, device
        rows, self.by_loss = problems[0].validation, recipe.validation == "loss"
        self.tally, self.n_ordinary = Tally.of(recipe, rows, problems[0].n_classes), rows.n_ordinary
        self.score: Callable[..., float] = float if self.by_loss else self.tally.score
        x, self.labels = _on_device([problem.validation for problem in problems], device)
        self.x = x.mT.contiguous().mT if isinstance(x, Tensor) else x
        runs = len(problems), len(recipe.weight_decays)
        self.best = torch.full(
            runs, torch.inf if self.by_loss else torch.iinfo(torch.int64).max, device=device
        )
        self.best_step = torch.zeros_like(self.best, dtype=torch.int64)
        self.best_state = [each.detach().clone().contiguous() for each in stack.state]

    def validate(self, step: int) -> None:
        scores, labels, stack = self._scores(), self.labels[:, None], self.stack
        if self.by_loss:
            now = self.loss.of_scores(scores, labels, self.n_ordinary)
        else:
            decode = self.loss.method.decode
            scores = decode(scores, self.loss.context) if decode else scores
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
        blocks = (_dense(self.x[start : start + SPARSE_BLOCK], self.device) for start in starts)
        return torch.cat([self.stack.scores(block, training=False) for block in blocks], 2)


def _on_device(rows: Sequence[Rows], device: str) -> tuple[Tensor | np.ndarray, Tensor]:
    """The classifier's one sparse matrix stays where it is."""
    labels = torch.as_tensor(np.stack([each.labels for each in rows]), device=device)
    if not isinstance(rows[0].x, np.ndarray):
        return rows[0].x, labels
    # A single problem can be a user's whole file, which is not worth copying.
    x = rows[0].x[None] if len(rows) == 1 else np.stack([each.x for each in rows])
    return torch.as_tensor(x, device=device), labels


def _dense(rows: np.ndarray, device: str) -> Tensor:
    return torch.as_tensor(rows.toarray()[None], device=device)  # type: ignore[attr-defined]


def _batches(problems: Sequence[Problem], device: str) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """For each step: rows [trial, batch, d], their labels or masks, and their positions [trial, batch]."""
    x, labels = _on_device([problem.train for problem in problems], device)
    offsets = np.arange(len(problems))[:, None] * labels.shape[1]
    for chunks in zip(*(problem.batches(CHUNK) for problem in problems), strict=True):
        drawn = np.stack(chunks, axis=1) + offsets
        rows = torch.as_tensor(drawn, device=device)
        for on_cpu, at, named in zip(drawn, rows, labels.flatten(0, 1)[rows], strict=True):
            if isinstance(x, Tensor):
                yield torch.nn.functional.embedding(at, x.flatten(0, 1)), named, at
            else:
                yield _dense(x[on_cpu[0]], device), named, at
