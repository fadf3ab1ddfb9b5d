"""Choosing the weight decay and the step on held-out items, then training on all rows with that choice."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
from scipy.sparse import issparse

from complabel.errors import ComplabelError
from complabel.estimator.from_labels import point_estimate
from complabel.estimator.predictor import Predictor
from complabel.estimator.robust_scaling import Scaling
from complabel.estimator.settings import PRODEN_METHODS, choose_method, is_stated, make_recipe
from complabel.labels.model import check_label_model, has_true_label
from complabel.methods import registry
from complabel.training.engines import train
from complabel.training.make_problem import hold_out, problem_from_rows
from complabel.training.networks import Decoder, Network
from complabel.training.problem import Outcome
from complabel.training.recipe import Recipe
from complabel.util.items import first_rows
from complabel.util.seeds import stream

MOST_HELD_OUT = 10_000  # items of each kind of label, so that validation costs no more on a larger file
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


def fit_rows(
    parameters: Mapping[str, Any],
    x: Any,
    ruled_out: np.ndarray,
    items: np.ndarray,
    weights: np.ndarray,
    progress: Progress | None = None,
) -> tuple[Predictor, str, float]:
    """Train by the classifier's checked `parameters`. Returns the model, its method and its weight decay."""
    if not (used := (weights > 0) & ruled_out.any(1)).all():
        if not used.any():
            raise ComplabelError("no label is left to learn from, since every item's answers are a tie")
        x, ruled_out, items, weights = (each[used] for each in (x, ruled_out, items, weights))
    n_classes = ruled_out.shape[1]
    matrix = check_label_model(n_classes, parameters["noise_rate"], parameters["transition"])
    is_true, stated = has_true_label(ruled_out, matrix), is_stated(parameters)
    method = choose_method(parameters["method"], ruled_out[~is_true], stated)
    spec = registry.find(method)[0]
    registry.check_labels(spec, several=ruled_out.sum(1).max() > 1, matrix=matrix)
    # To PRODEN a true label is a set of one candidate. With two classes, it is also one ruled-out class.
    if not spec.several_labels or (method in PRODEN_METHODS and parameters["alpha"] is None):
        is_true[:] = False
    scaling, seed = Scaling.of(x, tight=method in PRODEN_METHODS), _seed(parameters["random_state"])
    task = Task(
        x, scaling, ruled_out, is_true, items, weights, matrix, stated, seed, str(parameters["device"])
    )
    recipe = make_recipe(parameters, method, is_true, weights, n_classes, issparse(x))
    predictor, decay = _choose_and_train(recipe, task, parameters["validation_fraction"], progress)
    return predictor, method, decay


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    return int(np.random.default_rng(random_state).integers(2**63))


def _choose_and_train(
    recipe: Recipe, task: Task, validation_fraction: float, progress: Progress | None
) -> tuple[Predictor, float]:
    """The trained model, and the weight decay that was chosen."""
    has_choice = len(recipe.weight_decays) > 1 or recipe.validate_every != recipe.steps
    total, decay, steps = recipe.steps * (1 + has_choice), recipe.weight_decays[0], recipe.steps

    def report(before: int, done: int) -> None:
        if progress:
            progress(before + done, total)

    if has_choice:
        training, held_out = _split(recipe, task, validation_fraction)
        outcomes = _train(recipe, task, training, held_out, partial(report, 0))
        decay = max(
            outcomes,
            key=lambda each: _merit(
                _predictor(recipe, task, outcomes[each].best), outcomes[each], held_out, task
            ),
        )
        steps = outcomes[decay].best_step
    # The learning rate keeps its schedule, so this run stops at the same point of it.
    final = replace(recipe, weight_decays=(decay,), steps=steps, validate_every=steps)
    rows = hold_out(recipe, task.is_true, partial(stream, task.seed), 0, (0, None))
    return _predictor(
        recipe, task, _train(final, task, *rows, partial(report, total - steps))[decay].last
    ), decay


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


def _merit(predictor: Predictor, outcome: Outcome, held_out: np.ndarray, task: Task) -> tuple[float, float]:
    """Rank by accuracy, then by loss: a few confident errors rule a log loss, so it favours timid models."""
    predictions = predictor(task.x[held_out]).argmax(1)
    accuracy = point_estimate(predictions, task.ruled_out[held_out], task.matrix, task.weights[held_out])
    return round(accuracy, 10), -outcome.validation


def _predictor(recipe: Recipe, task: Task, scorer: Any) -> Predictor:
    if not recipe.method.decoder:
        return Predictor(task.scaling, cast(Network, scorer))
    return Predictor(task.scaling, scorer.model, Decoder(task.matrix, forward=recipe.risk == "cpe-f"))


def _train(
    recipe: Recipe, task: Task, training: np.ndarray, held_out: np.ndarray, report: Callable[[int], None]
) -> dict[float, Outcome]:
    takes_masks = recipe.method.several_labels or task.ruled_out.sum(1).max() > 1
    labels = task.ruled_out if takes_masks else task.ruled_out.argmax(1)
    streams = partial(stream, task.seed)
    problem = problem_from_rows(
        recipe,
        task.x,
        labels,
        task.is_true,
        len(task.matrix),
        streams,
        training,
        held_out,
        weights=task.weights,
    )
    for rows in (problem.train, problem.validation):
        # These are copies, and another would be as large as the user's data.
        task.scaling(rows.x, in_place=True)
    problem = replace(problem, transition=task.matrix if task.is_stated else None)
    (outcomes,) = train(recipe, [problem], "torch", task.device, report)
    finite = {decay: each for decay, each in zip(recipe.weight_decays, outcomes, strict=True) if each}
    if not finite:
        raise ComplabelError("training diverged; lower learning_rate or weight_decay")
    return finite
