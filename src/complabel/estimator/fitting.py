"""Choosing the weight decay and the step on held-out rows, then training on all rows with that choice."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from complabel.errors import ComplabelError
from complabel.estimator.accuracy import estimate_accuracy
from complabel.training.engines import train
from complabel.training.networks import Network
from complabel.training.posing import pose
from complabel.training.problem import Outcome, Rows
from complabel.training.recipe import Recipe
from complabel.util.seeds import stream

MOST_HELD_OUT = 10_000  # of each kind of label, so that validation costs no more on a larger file
Progress = Callable[[int, int], None]  # steps done, total


@dataclass(frozen=True)
class Task:
    x: np.ndarray  # not yet standardised
    centre: np.ndarray
    scale: np.ndarray
    ruled_out: np.ndarray
    is_true: np.ndarray
    transition: np.ndarray | None  # None is uniform and free of noise
    seed: int


def fit_network(
    recipe: Recipe, task: Task, validation_fraction: float, progress: Progress | None
) -> tuple[Network, float]:
    """The network, and the weight decay that was chosen."""
    total = 2 * recipe.steps

    def report(before: int, done: int) -> None:
        if progress:
            progress(before + done, total)

    fraction = _usable_fraction(validation_fraction, recipe.alpha, task.is_true)
    outcomes, held_out = _train(recipe, task, fraction, partial(report, 0))
    decay = max(outcomes, key=lambda each: _merit(outcomes[each], held_out, task))
    # The learning rate keeps its schedule, so this run stops at the same point of it.
    steps = outcomes[decay].best_step
    final = replace(recipe, weight_decays=(decay,), steps=steps, validate_every=steps)
    outcomes, _ = _train(final, task, 0, partial(report, total - steps))
    return cast(Network, outcomes[decay].last), decay


def _merit(outcome: Outcome, held_out: Rows, task: Task) -> tuple[float, float]:
    """The loss only breaks ties: a few confident errors rule a log loss, which then prefers a timid model."""
    predictions = outcome.best(held_out.x).argmax(1)
    estimate = estimate_accuracy(predictions, held_out.labels, transition=task.transition)
    return estimate.accuracy, -outcome.validation


def _usable_fraction(fraction: float, alpha: float, is_true: np.ndarray) -> float:
    """Large enough to hold out a row of the commoner kind of label."""
    rows = max(is_true.sum() * (alpha > 0), (~is_true).sum() * (alpha < 1))
    if rows < 2:
        raise ComplabelError(f"alpha = {alpha:g} leaves only one row to learn from")
    return max(fraction, 1.5 / rows)


def _train(
    recipe: Recipe, task: Task, fraction: float, report: Callable[[int], None]
) -> tuple[dict[float, Outcome], Rows]:
    problem = pose(
        recipe,
        task.x,
        task.ruled_out,
        task.is_true,
        task.ruled_out.shape[1],
        partial(stream, task.seed),
        fraction,
        held_out_range=(0, MOST_HELD_OUT),
    )
    for rows in (problem.train, problem.validation):
        # These are copies already, and another would be as large as the user's data.
        np.divide(np.subtract(rows.x, task.centre, out=rows.x), task.scale, out=rows.x)
    (outcomes,) = train(recipe, [replace(problem, transition=task.transition)], "torch", progress=report)
    finite = {decay: each for decay, each in zip(recipe.weight_decays, outcomes, strict=True) if each}
    if not finite:
        raise ComplabelError("training diverged; check weight_decay, and X for extreme values")
    return finite, problem.validation
