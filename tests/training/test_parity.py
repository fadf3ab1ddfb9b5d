"""Both engines against a plain torch loop, from the same weights and batches."""

import numpy as np
import pytest

from complabel.training.engines import train
from complabel.training.fused.packing import Packing
from complabel.training.loop import train_plainly
from complabel.training.recipe import Recipe
from problems import MODELS, SPARSE, blob_problem

METHODS = [
    ("ova", "sigmoid", 0),
    ("ova", "ramp", 0.3),
    ("pc", "sigmoid", 0),
    ("pc", "sigmoid", 0.5),
    ("pc", "ramp", 1),
    ("ml", "sigmoid", 0),
    ("pl", "squared-hinge", 0),
]
READINGS = [{"validation": "hits", "class_factor": False}, {}]


def assert_parity(recipe, **shape):
    problems = [blob_problem(recipe, seed=seed, dead_columns=[2], **shape) for seed in (0, 1)]
    outcomes = {engine: train(recipe, problems, engine)[1] for engine in ("fused", "torch")}
    problem = problems[1]
    for candidate, decay in enumerate(recipe.weight_decays):
        plain = train_plainly(recipe, problem, decay)
        history, last, best = list(plain.validations.values()), plain.model, plain.best.module.state_dict()
        for engine, outcome in ((engine, each[candidate]) for engine, each in outcomes.items()):
            assert outcome.best_step == 1 + np.argmin(history), engine
            assert outcome.validation == pytest.approx(min(history), abs=1e-4), engine
            for actual, expected in zip(outcome.last.parameters, last.parameters(), strict=True):
                np.testing.assert_allclose(actual, expected.detach(), atol=2e-4, err_msg=engine)
            for actual, expected in zip(outcome.best.parameters, best.values(), strict=True):
                np.testing.assert_allclose(actual, expected, atol=2e-4, err_msg=engine)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("reading", READINGS, ids=["matched", "printed"])
def test_engines_follow_the_plain_loop(model, method, reading):
    # The ramp's bias gradient can cancel to rounding error, which a tiny epsilon would turn into a full step.
    adam = {"learning_rate": 3e-3, "epsilon": 1e-4 if "ramp" in method else 1e-8}
    assert_parity(Recipe(MODELS[model], (1e-4, 0.1), *method, steps=40, **adam, **reading))


@pytest.mark.parametrize(
    "choices",
    [
        {"decay_biases": False, "loss_scale": 7.0},
        {"betas": (0.5, 0.9), "epsilon": 1e-3, "batch_size": 37},
        {"risk": "ml", "validation": "zero-one-ml"},
        {"validation": "zero-one-ova"},
        {"alpha": 0.5, "validation": "zero-one-ml"},
    ],
    ids=str,
)
def test_open_choices_reach_both_engines(choices):
    assert_parity(Recipe(MODELS["d-3-K"], (0.1,), steps=50, **choices))


@pytest.mark.parametrize(("n_classes", "dim"), [(2, 3), (7, 70)])
def test_parity_over_several_chunks_with_a_ragged_end(n_classes, dim, monkeypatch):
    monkeypatch.setattr("complabel.training.fused.engine.LONGEST_CHUNK", 64)
    monkeypatch.setattr(Recipe, "steps_a_chunk", lambda recipe, trials=1: 48)
    assert_parity(Recipe(MODELS["linear"], (1e-2,), steps=200), n_classes=n_classes, dim=dim)


@pytest.mark.parametrize(("model", "reading"), [("linear", 0), ("linear", 1), ("d-3-K", 0), ("d-3-1", 1)])
def test_parity_on_rows_that_are_mostly_zeros(model, reading, monkeypatch):
    monkeypatch.setattr("complabel.training.fused.engine.LONGEST_CHUNK", 16)
    choices = {"alpha": 0.5, "steps": 40, "epsilon": 1e-4, "decay_biases": False, **READINGS[reading]}
    recipe = Recipe(MODELS[model], (1e-4, 0.1), **choices)
    assert Packing(recipe, blob_problem(recipe, **SPARSE)).shape.skips
    assert_parity(recipe, **SPARSE)
