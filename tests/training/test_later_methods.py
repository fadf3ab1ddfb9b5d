"""Every method in the engines against the plain loop, under biased labels."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from complabel import METHODS, draw_complementary_labels, make_method, transition_matrix
from complabel.methods.registry import REGISTRY
from complabel.seeds import stream
from complabel.training.engines import able_engines, train
from complabel.training.loop import train_plainly
from complabel.training.problem import make_problem
from complabel.training.recipe import Architecture, Recipe
from problems import MODELS, blobs

K = 5
FUNCTIONS = [name for name in METHODS if not REGISTRY[name].is_objective]


def recipe_of(risk, model=MODELS["linear"], **choices):
    loss = next(iter(REGISTRY[risk].losses), "")
    defaults = {"validation": "hits", "steps": 23, "validate_every": 5, "learning_rate": 0.01}
    return Recipe(model, (1e-4, 0.1), risk, loss, **defaults | choices)


def biased_problem(recipe, seed, per_row=1, dim=11, in_use=1.0):
    x, classes = blobs(K, dim, 400, seed)
    x *= np.random.default_rng(seed).random(x.shape) < in_use
    matrix = transition_matrix(K, "weak" if per_row == 1 else "uniform", 0.02, seed)
    labels = draw_complementary_labels(classes, matrix, seed, per_row)
    problem = make_problem(recipe, x, labels, np.zeros(400, bool), K, partial(stream, seed))
    return replace(problem, transition=matrix, priors=(0.1, 0.2, 0.3, 0.2, 0.2))


def assert_follows_the_plain_loop(recipe, engine_name, **data):
    problems = [biased_problem(recipe, seed, **data) for seed in (0, 1)]
    problem, outcome, decay = problems[1], train(recipe, problems, engine_name)[1][1], recipe.weight_decays[1]
    plain, held_x = train_plainly(recipe, problem, decay), problem.validation.x
    assert outcome.best_step == plain.best_step
    assert outcome.validation == pytest.approx(plain.validations[plain.best_step], abs=1e-5)
    method = make_method(recipe.risk, problem.train.labels, K, transition=problem.transition)
    with torch.no_grad():
        best, last = (model(torch.tensor(held_x)) for model in (plain.best.module, plain.model))
    assert np.array_equal(outcome.best(held_x).argmax(1), method.predict(best))
    if not recipe.method.decoder:
        np.testing.assert_allclose(outcome.last(held_x), last, atol=1e-3)


@pytest.mark.parametrize("risk", FUNCTIONS)
def test_the_torch_engine(risk):
    assert_follows_the_plain_loop(recipe_of(risk), "torch")


@pytest.mark.parametrize(
    ("risk", "model"),
    [(name, "linear") for name in METHODS if able_engines(recipe_of(name), "auto", "cpu")[0] == "hybrid"]
    + [("l-w", "d-3-K"), ("ure-ga", "d-3-1")],
)
def test_the_hybrid_engine(risk, model, monkeypatch):
    monkeypatch.setattr("complabel.training.fused.engine.LONGEST_CHUNK", 8)
    assert_follows_the_plain_loop(recipe_of(risk, MODELS[model], learning_rate=0.003), "hybrid")


@pytest.mark.parametrize("risk", FUNCTIONS)
def test_several_labels_a_row(risk):
    # OP-W's weights are so steep that, at a higher rate, the last bit of the rows moves its scores by 0.004.
    assert_follows_the_plain_loop(recipe_of(risk, learning_rate=0.003), "torch", per_row=3)


@pytest.mark.parametrize("risk", ["scl-nl", "fwd", "pc"])
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("interval", [1, 5, 40])
def test_the_fused_engine(risk, model, interval, monkeypatch):
    monkeypatch.setattr("complabel.training.fused.engine.LONGEST_CHUNK", 8)
    assert_follows_the_plain_loop(recipe_of(risk, MODELS[model], validate_every=interval), "fused")


@pytest.mark.parametrize(
    "choices",
    [
        {"optimiser": "adamw", "schedule": "cosine"},
        {"optimiser": "sgd", "momentum": 0.5, "schedule": "step", "drop_every": 9, "learning_rate": 0.1},
        {"dropout": 0.3},
    ],
    ids=str,
)
def test_optimisers_schedules_and_dropout(choices):
    assert_follows_the_plain_loop(recipe_of("op", Architecture(8), **choices), "torch")


@pytest.mark.parametrize("validation", ["covering", "zero-one", "zero-one-ova", "zero-one-ml"])
def test_validation_of_several_labels_a_row(validation):
    assert_follows_the_plain_loop(recipe_of("cc", validation=validation), "auto", per_row=2)


def test_the_engines_agree_on_saturated_scores():
    recipe = recipe_of("fwd", steps=5)
    problem = replace(biased_problem(recipe, 0), transition=transition_matrix(K, "strong", rng=0))
    problem.train.x[:] *= 300
    fused, stacked = (train(recipe, [problem], name)[0][0].last.parameters[0] for name in ("fused", "torch"))
    np.testing.assert_allclose(fused, stacked, atol=1e-4)


@pytest.mark.parametrize("engine_name", ["fused", "torch"])
def test_an_epoch_is_the_batches_that_cover_the_training_rows(engine_name):
    in_epochs = recipe_of("fwd", batch_size=64, epochs=4, validate_every="epoch")
    in_steps = recipe_of("fwd", batch_size=64, steps=20, validate_every=5)  # 300 rows
    first, second = (
        train(each, [biased_problem(each, 0)], engine_name)[0][0] for each in (in_epochs, in_steps)
    )
    assert first.best_step == second.best_step
    assert np.array_equal(first.last.parameters[0], second.last.parameters[0])
