"""Fitting rows by the classifier's parameters: one learner, or the mix of those that suit the rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from math import ceil
from typing import Any

import numpy as np
from scipy.sparse import issparse
from threadpoolctl import threadpool_limits

from complabel.classifier import neighbours, trees
from complabel.classifier.choices import OTHER_LEARNERS
from complabel.classifier.likelihood import PRECISION, mix, train_sparse_linear
from complabel.classifier.neighbours import train_student
from complabel.classifier.network import Progress, Task, Trained, choose_and_train, train_on
from complabel.classifier.predictor import Mix, Predictor, Scaling
from complabel.classifier.settings import (
    PRODEN_METHODS,
    choose_method,
    is_stated,
    make_recipe,
    network_choices,
)
from complabel.errors import ComplabelError, option
from complabel.labels.model import check_label_model, has_true_label
from complabel.methods import registry
from complabel.seeds import stream
from complabel.tables.items import distinct, folds
from complabel.training.recipe import Recipe

FEWEST_ITEMS, MOST_ROWS = 50, 200_000  # for a mix
FOLDS, ENOUGH_ITEMS = 4, 10_000  # fewer folds are used once they hold out so many
MOST_WORK = 30.0  # of all fits of one learner, in about seconds
MANY_COLUMNS = 500  # from which sparse rows are taken for words
TRIAL_SHARE = 0.25  # of the network's steps, in a fold

_TOO_SLOW = "too slow for so much data"
_TRAINERS: dict[str, Callable[..., Any]] = {
    "trees": trees.train_trees,
    "neighbours": neighbours.train_neighbours,
}
_WORK = {"trees": trees.work, "neighbours": neighbours.work}


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    method: str
    weight_decay: float | None
    shares: dict[str, float]  # of each learner that was tried, in the scores
    left_out: dict[str, str]  # why each other one was not
    n_used: int  # the rows that a learner was trained on

    def notes(self, n_rows: int) -> Iterator[str]:
        first, *others = self.shares
        rows = f"{n_rows:,} rows" if self.n_used == n_rows else f"{self.n_used:,} of {n_rows:,} rows"
        if others:
            shares = ", ".join(f"{name} {share:.0%}" for name, share in self.shares.items())
            yield f"Trained on {rows}, as a mix of {shares}."
        else:
            yield f"Trained {self.method} ({first}) on {rows}."
        if first == "neighbours":
            yield "Warning: this model holds its training rows, as neighbours must. The default holds none."
        for reason in dict.fromkeys(self.left_out.values()):
            names = [name for name, why in self.left_out.items() if why == reason]
            yield f"Did not try {' or '.join(names)}: {reason}."


@threadpool_limits.wrap(1, "blas")  # NumPy's products are all short here; see `thread_limit`
def fit_rows(
    parameters: Mapping[str, Any],
    x: Any,
    ruled_out: np.ndarray,
    items: np.ndarray,
    weights: np.ndarray,
    progress: Progress = lambda done, total: None,
) -> Fitted:
    """Train by the classifier's checked `parameters`."""
    model, asked = parameters["model"], network_choices(parameters)
    is_free = model == "auto" and not asked
    has_recipe = model not in OTHER_LEARNERS and not (is_free and _has_words(x))
    task, method = _task(parameters, x, ruled_out, items, weights, has_recipe)
    if model in OTHER_LEARNERS:
        alone = Mix(0.0, ((1.0, _TRAINERS[model](task.scaling(task.x), task.evidence, task.seed)),))
        return Fitted(
            Predictor(task.scaling, None, mix=alone), method, None, {model: 1.0}, {}, len(task.items)
        )

    held_out, left_out = _plan(task) if is_free else ([], {})
    if model == "auto" and asked:
        left_out = dict.fromkeys(OTHER_LEARNERS, f"{option(asked[0])} asks for the network")
    others = [name for name in OTHER_LEARNERS if is_free and name not in left_out]
    recipe = make_recipe(
        parameters, method, task.is_true, task.weights, task.ruled_out, issparse(x), bool(others)
    )
    shares = [1.0]
    if others:
        trained, shares = _mixed(recipe if has_recipe else None, task, others, held_out, progress)
    elif has_recipe:
        trained = choose_and_train(recipe, task, parameters["validation_fraction"], progress)
    else:
        trained = _linear(task)
    first = model if model != "auto" else "mlp" if has_recipe else "linear"
    by_name = dict(zip([first, *others], shares, strict=True))
    return Fitted(trained.predictor, method, trained.decay, by_name, left_out, trained.n_used)


def _task(
    parameters: Mapping[str, Any],
    x: Any,
    ruled_out: np.ndarray,
    items: np.ndarray,
    weights: np.ndarray,
    has_recipe: bool,
) -> tuple[Task, str]:
    """The rows that count, and the method. Only a network with a recipe has any but the likelihood."""
    if not (used := (weights > 0) & ruled_out.any(1)).all():
        if not used.any():
            raise ComplabelError("no label is left to learn from, since every item's answers are a tie")
        x, ruled_out, items, weights = (each[used] for each in (x, ruled_out, items, weights))
    matrix = check_label_model(ruled_out.shape[1], parameters["noise_rate"], parameters["transition"])
    is_true, stated = has_true_label(ruled_out, matrix), is_stated(parameters)
    method = choose_method(parameters["method"], ruled_out[~is_true], stated) if has_recipe else "scl-nl"
    spec = registry.find(method)[0]
    registry.check_labels(spec, several=ruled_out.sum(1).max() > 1, matrix=matrix)
    # To PRODEN a true label is a set of one candidate. With two classes, it is also one ruled-out class.
    if not spec.several_labels or (method in PRODEN_METHODS and parameters["alpha"] is None):
        is_true[:] = False
    scaling = Scaling.of(x, tight=method in PRODEN_METHODS, has_words=_has_words(x) and not has_recipe)
    seed, device = _seed(parameters["random_state"]), str(parameters["device"])
    return Task(x, scaling, ruled_out, is_true, items, weights, matrix, stated, seed, device), method


def _has_words(x: Any) -> bool:
    return issparse(x) and x.shape[1] >= MANY_COLUMNS


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    return int(np.random.default_rng(random_state).integers(2**63))


def _plan(task: Task) -> tuple[list[np.ndarray], dict[str, str]]:
    """The held-out rows of each fold, and the learners that cannot take part, with the reason."""
    if len(task.items) > MOST_ROWS:
        return [], dict.fromkeys(OTHER_LEARNERS, _TOO_SLOW)
    if (n_items := len(distinct(task.items))) < FEWEST_ITEMS:
        return [], dict.fromkeys(OTHER_LEARNERS, "too few items to compare learners on")
    held_out = folds(task.items, FOLDS * ENOUGH_ITEMS, FOLDS, stream("folds", task.seed))
    held_out = held_out[: ceil(ENOUGH_ITEMS / ceil(n_items / FOLDS))]
    fits = 1 + sum(np.mean(~is_held) for is_held in held_out)
    left_out = {
        name: _TOO_SLOW for name, work in _WORK.items() if fits * work(task.x, len(task.matrix)) > MOST_WORK
    }
    if "trees" not in left_out:
        try:
            trees.library()
        except trees.MissingLibrary as error:
            left_out["trees"] = str(error)
    return held_out, left_out


def _linear(task: Task) -> Trained:
    """The model for words."""
    network = train_sparse_linear(task.scaling(task.x), task.evidence, task.shares)
    return Trained(Predictor(task.scaling, network), PRECISION / len(task.items), len(task.items))


def _mixed(
    recipe: Recipe | None, task: Task, others: list[str], held_out: list[np.ndarray], progress: Progress
) -> tuple[Trained, list[float]]:
    """Mix the `others` with the recipe's network, or else the linear model. The shares come last."""
    x, evidence, done = task.scaling(task.x), task.evidence, count(1)
    total = (len(others) + 1) * len(held_out) + 2

    def trial(name: str | None, training: np.ndarray, held: np.ndarray) -> np.ndarray:
        if name:
            learner = _TRAINERS[name](x[training], evidence[training], task.seed)
        elif recipe:
            steps = max(1, round(TRIAL_SHARE * recipe.steps))
            short = replace(recipe, steps=steps, validate_every=steps, anneal_over=steps)
            (learner,) = (each.last for each in train_on(short, task, training, held[:0]).values())
        else:
            learner = train_sparse_linear(x[training], evidence[training], task.shares)
        progress(next(done), total)
        return learner(x[held])

    def final(name: str) -> Any:
        learner = _TRAINERS[name](x, evidence, task.seed)
        return train_student(x, learner.scores, task.seed) if name == "neighbours" else learner

    sides = [(np.flatnonzero(~is_held), np.flatnonzero(is_held)) for is_held in held_out]
    scores = [np.vstack([trial(name, *side) for side in sides]) for name in (None, *others)]
    (own, *factors), shares = mix(scores, evidence[np.concatenate([held for _, held in sides])])
    # The network is trained even if it has no share, since it is one of the classifier's attributes.
    predictor, decay, n_used = (
        choose_and_train(recipe, task, 0.0, lambda *_: None) if recipe else _linear(task)
    )
    progress(next(done), total)
    learners = tuple((factor, final(name)) for factor, name in zip(factors, others, strict=True) if factor)
    progress(next(done), total)
    mixed = replace(predictor, mix=Mix(own, learners))
    return Trained(mixed, decay, len(task.items) if learners else n_used), shares
