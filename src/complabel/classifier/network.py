"""Training the network: its weight decay and step are chosen on held-out items, and then it gets all rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from complabel.classifier.likelihood import Evidence, class_shares
from complabel.classifier.predictor import Predictor, Scaling
from complabel.errors import ComplabelError
from complabel.estimate.from_labels import point_estimate
from complabel.methods.registry import BALANCED
from complabel.seeds import stream
from complabel.tables.items import first_rows
from complabel.training.networks import Decoder, Network
from complabel.training.problem import Outcome, hold_out, problem_from_rows
from complabel.training.recipe import Recipe

MOST_HELD_OUT = 10_000  # items of each kind of label, so that validation costs no more on a larger file
_LONG = 1e9  # multiplications, which take one thread some hundredths of a second
Progress = Callable[[int, int], None]  # steps done, total


@dataclass(frozen=True)
class Task:
    x: Any  # dense or sparse, and not yet scaled
    scaling: Scaling
    ruled_out: np.ndarray
    is_true: np.ndarray
    items: np.ndarray
    weights: np.ndarray
    matrix: np.ndarray
    is_stated: bool  # or else the matrix is uniform and free of noise
    seed: int
    device: str

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.of(self.ruled_out, self.is_true, self.matrix, self.weights)

    @cached_property
    def shares(self) -> np.ndarray:
        return class_shares(self.ruled_out, self.is_true, self.matrix, self.weights)


class Trained(NamedTuple):
    predictor: Predictor
    decay: float  # the one that was chosen
    n_used: int  # the rows that it was trained on


def choose_and_train(recipe: Recipe, task: Task, validation_fraction: float, progress: Progress) -> Trained:
    has_choice = len(recipe.weight_decays) > 1 or recipe.validate_every != recipe.steps
    decay, steps = recipe.weight_decays[0], recipe.steps
    total = steps * (1 + has_choice * len(recipe.weight_decays))

    def report(before: int, done: int) -> None:
        progress(before + done, total)

    if has_choice:
        training, held_out = _split(recipe, task, validation_fraction)
        outcomes = train_on(recipe, task, training, held_out, partial(report, 0))
        decay = max(outcomes, key=lambda each: _merit(recipe, task, outcomes[each], held_out))
        steps = outcomes[decay].best_step
    # The learning rate keeps its schedule, so this run stops at the same point of it.
    final = replace(recipe, weight_decays=(decay,), steps=steps, validate_every=steps)
    rows = hold_out(recipe, task.is_true, partial(stream, task.seed), 0, (0, None))
    network = train_on(final, task, *rows, partial(report, total - steps))[decay].last
    # Each kind of label has its own batches, which repeat no row before they have been through all.
    n_used = np.minimum(np.bincount(task.is_true[rows[0]]), steps * recipe.batch_size).sum()
    return Trained(_predictor(recipe, task, network), decay, int(n_used))


def _split(recipe: Recipe, task: Task, fraction: float) -> tuple[np.ndarray, np.ndarray]:
    """Training rows and held-out rows. One row stands for its item: a true label, if it has one."""
    used = np.flatnonzero(np.where(task.is_true, recipe.alpha > 0, recipe.alpha < 1))
    used = used[np.argsort(~task.is_true[used], kind="stable")]
    leaders = np.sort(used[first_rows(task.items[used])])
    commoner = np.bincount(task.is_true[leaders]).max()
    if commoner < 2:
        raise ComplabelError(
            f"with alpha = {recipe.alpha:g}, only one row or item of a kind of label is left to learn from"
        )
    fraction = max(fraction, 1.5 / commoner)  # large enough to hold one out
    sides = hold_out(recipe, task.is_true[leaders], partial(stream, task.seed), fraction, (0, MOST_HELD_OUT))
    followers = np.sort(used[~np.isin(used, leaders)])
    training, held_out = (
        np.append(leaders[side], followers[np.isin(task.items[followers], task.items[leaders[side]])])
        for side in sides
    )
    return training, held_out


def _merit(recipe: Recipe, task: Task, outcome: Outcome, held_out: np.ndarray) -> tuple[float, float]:
    """Rank by accuracy, then by loss: a few confident errors rule a log loss, so it favours timid models."""
    predictions = _predictor(recipe, task, outcome.best)(task.x[held_out]).argmax(1)
    accuracy = point_estimate(predictions, task.ruled_out[held_out], task.matrix, task.weights[held_out])
    return round(accuracy, 10), -outcome.validation


def _predictor(recipe: Recipe, task: Task, scorer: Any) -> Predictor:
    decoder = Decoder(task.matrix, forward=recipe.risk == "cpe-f") if recipe.method.decoder else None
    return Predictor(task.scaling, scorer, decoder)


def train_on(
    recipe: Recipe,
    task: Task,
    training: np.ndarray,
    held_out: np.ndarray,
    report: Callable[[int], None] = lambda step: None,
) -> dict[float, Outcome]:
    """A network for each weight decay with which training did not diverge."""
    from complabel.training.loop import train_one  # it loads torch, which predicting does without
    from complabel.training.modules import torch_threads

    takes_masks = recipe.method.several_labels or task.ruled_out.sum(1).max() > 1
    labels = task.ruled_out if takes_masks else task.ruled_out.argmax(1)
    priors = task.shares.tolist() if recipe.method is BALANCED else None
    n_classes, streams = len(task.matrix), partial(stream, task.seed)
    problem = problem_from_rows(
        recipe, task.x, labels, task.is_true, n_classes, streams, training, held_out, weights=task.weights
    )
    problem = replace(
        problem,
        # These are copies, and another would be as large as the user's data.
        train=replace(problem.train, x=task.scaling(problem.train.x, in_place=True)),
        validation=replace(problem.validation, x=task.scaling(problem.validation.x, in_place=True)),
        transition=task.matrix if task.is_stated else None,
        priors=priors,
    )
    recipe = recipe if len(held_out) else replace(recipe, validation="none")
    finite, done = {}, count(1)
    multiplications = recipe.batch_size * task.x.shape[1] * recipe.model.first_units(n_classes)
    with torch_threads(thread_limit(multiplications)):
        for decay in recipe.weight_decays:
            end = train_one(recipe, problem, decay, task.device, progress=lambda _: report(next(done)))
            if isinstance(end, Outcome):
                finite[decay] = replace(end, best=_as_arrays(end.best), last=_as_arrays(end.last))
    if not finite:
        raise ComplabelError("training diverged; lower learning_rate or weight_decay")
    return finite


def _as_arrays(scorer: Any) -> Network:
    return scorer.module.as_network()


def thread_limit(multiplications: float) -> int | None:
    """One thread for a short operation. A long one gets as many as the caller has set.

    The libraries' threads spin while they wait for each other. Beside other work, that makes short
    operations many times slower than on one thread, and even on an idle machine they gain little.
    """
    return 1 if multiplications < _LONG else None
