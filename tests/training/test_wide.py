"""The kernels for wide networks against the plain loop."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from complabel.labels.draws import uniform_complementary_labels
from complabel.seeds import stream
from complabel.training.engines import train
from complabel.training.loop import train_plainly
from complabel.training.problem import make_problem
from complabel.training.recipe import Architecture, Recipe
from complabel.training.stacked import engine, wide
from problems import blobs

# No size is a multiple of a tile, a band or a block.
RECIPE = Recipe(
    Architecture(130), (1e-4, 0.1), "fwd", "", validation="hits", steps=12, validate_every=5, batch_size=71
)


@pytest.fixture(autouse=True)
def only_the_kernels(monkeypatch):
    monkeypatch.setattr(engine, "NetworkStack", None)
    monkeypatch.setattr(engine, "LONG", 0)


def problem_of(recipe, rows="dense", n_classes=5, dim=139):
    x, classes = blobs(n_classes, dim, 1200)
    if rows != "dense":
        x *= np.random.default_rng(1).random(x.shape) < 0.15
    if rows == "centred":
        x = (x - x.mean(0)) / x.std(0)
    is_true = np.arange(len(x)) < 300 * bool(recipe.alpha)
    labels = np.where(is_true, classes, uniform_complementary_labels(classes, n_classes, 0))
    return make_problem(recipe, x, labels, is_true, n_classes, partial(stream, 0), initialiser="uniform")


def assert_follows_the_plain_loop(recipe, problem):
    other = replace(problem, train=replace(problem.train, x=problem.train.x[::-1] + 1))
    outcome, plain = (
        train(recipe, [other, problem], "torch")[1][1],
        train_plainly(recipe, problem, recipe.weight_decays[1]),
    )
    assert outcome.best_step == plain.best_step
    assert outcome.validation == pytest.approx(plain.validations[plain.best_step])
    for ours, theirs in ((outcome.best, plain.best.module), (outcome.last, plain.model)):
        for found, wanted in zip(ours.parameters, theirs.parameters(), strict=True):
            np.testing.assert_allclose(found, wanted.detach(), atol=2e-5)  # a step moves a weight by 1e-3


@pytest.mark.parametrize("rows", ["dense", "sparse", "centred"])
@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"risk": "pc", "loss": "sigmoid", "alpha": 0.5},
        {"dropout": 0.3, "decay_biases": False},
    ],
    ids=str,
)
def test_the_kernels_follow_the_plain_loop(rows, choices):
    recipe = replace(RECIPE, **choices)
    assert_follows_the_plain_loop(recipe, problem_of(recipe, rows))


@pytest.mark.parametrize(("n_classes", "dim", "batch_size"), [(3, 1, 1), (131, 64, 128)])
def test_other_sizes(n_classes, dim, batch_size):
    recipe = replace(RECIPE, model=Architecture(128), batch_size=batch_size)
    assert_follows_the_plain_loop(recipe, problem_of(recipe, "centred", n_classes, dim))


@pytest.mark.parametrize(("rows", "skips"), [("dense", False), ("sparse", True), ("centred", True)])
def test_common_values_are_skipped_only_where_they_are_many(rows, skips):
    assert wide.WideStack(RECIPE, [problem_of(RECIPE, rows)], "cpu").models[0, 0].skips == skips


def test_a_sparse_matrix_trains_as_its_dense_copy():
    dense = problem_of(RECIPE, "sparse")
    parts = {
        name: replace(rows, x=csr_array(rows.x)) for name, rows in vars(dense).items() if hasattr(rows, "x")
    }
    first, second = (train_plainly(RECIPE, each, 0.1) for each in (dense, replace(dense, **parts)))
    assert first.validations == second.validations
    for ours, theirs in zip(first.model.parameters(), second.model.parameters(), strict=True):
        torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=0)


@pytest.mark.parametrize("rows", ["dense", "centred"])
def test_a_diverged_run_has_no_outcome(rows):
    problem = problem_of(RECIPE, rows)
    problem.train.x[:, 0] = np.nan
    assert train(RECIPE, [problem]) == [[None, None]]


def test_a_run_is_the_same_alone_and_among_others(monkeypatch):
    problems = [problem_of(RECIPE, rows) for rows in ("dense", "centred")]
    together = train(RECIPE, problems)[1][1]
    monkeypatch.setattr(engine, "LARGE", 0)
    assert all(map(np.array_equal, train(RECIPE, problems)[1][1].last.parameters, together.last.parameters))


@pytest.mark.parametrize(
    ("choices", "rows", "suits"),
    [
        ({}, "dense", True),
        ({"steps": 100}, "dense", False),
        ({"model": Architecture(127)}, "dense", False),
        ({"model": Architecture(128, per_class=True)}, "dense", False),
        ({"optimiser": "sgd"}, "dense", False),
        ({"batch_size": 2000}, "dense", False),
        ({"batch_size": 2000}, "centred", True),
    ],
    ids=str,
)
def test_the_kernels_train_only_what_they_can_and_what_repays_them(choices, rows, suits, monkeypatch):
    monkeypatch.undo()
    recipe = replace(RECIPE, **{"steps": 5000} | choices)
    problem = problem_of(recipe, rows)
    assert (engine.is_wide(recipe, "cpu") and engine._suits_kernels(recipe, problem)) == suits
