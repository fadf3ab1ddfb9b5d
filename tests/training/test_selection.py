"""Which step an engine selects."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from complabel.training.engines import train
from complabel.training.fused import engine as fused
from complabel.training.fused.engine import train_fused
from complabel.training.fused.search import Best, StepSearch
from complabel.training.networks import Network
from complabel.training.recipe import Recipe
from problems import MODELS, SPARSE, blob_problem

ENGINES = ["fused", "torch"]


def same(a, b):
    pairs = zip(a.best.parameters + a.last.parameters, b.best.parameters + b.last.parameters, strict=True)
    return (a.best_step, a.validation) == (b.best_step, b.validation) and all(
        np.array_equal(*p) for p in pairs
    )


@settings(max_examples=120)
@given(
    model=st.sampled_from(list(MODELS.values())),
    method=st.sampled_from(
        [("pc", "sigmoid", 0), ("pc", "ramp", 0.3), ("ova", "sigmoid", 1), ("pl", "squared-hinge", 0)]
    ),
    validation=st.sampled_from(["hits", "zero-one"]),
    ties=st.sampled_from(["earliest", "latest"]),
    steps=st.integers(1, 400),
    chunk=st.sampled_from([1, 33, 160, 1024]),
    learning_rate=st.sampled_from([1e-4, 1e-2, 0.3]),
    shape=st.tuples(st.integers(2, 7), st.integers(1, 20), st.integers(20, 900), st.integers(0, 99)),
)
def test_shortcuts_select_the_step_that_scoring_everything_selects(
    model, method, validation, ties, steps, chunk, learning_rate, shape
):
    options = {"validation": validation, "ties": ties, "steps": steps, "learning_rate": learning_rate}
    recipe = Recipe(model, (0.0, 1e-2, 100.0), *method, **options)
    problem = blob_problem(recipe, *shape)
    everything = train_fused(recipe, problem, shortcuts=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fused, "LONGEST_CHUNK", chunk)
        assert all(map(same, train_fused(recipe, problem), everything))


@pytest.mark.parametrize("validation", ["hits", "zero-one"])
def test_shortcuts_skip_most_rows(validation):
    recipe, trials = Recipe(MODELS["linear"], (1e-4,), validation=validation, steps=1500), []
    with mock.patch.object(fused.FusedTrial, "outcomes", lambda trial: trials.append(trial)):
        for shortcuts in (True, False):
            train_fused(recipe, blob_problem(recipe, n=6000, spread=0.5), shortcuts)
    some, every = (trial.search.rows_scored for trial in trials)
    assert some < every / 3


@pytest.mark.parametrize("validation", ["hits", "zero-one"])
@pytest.mark.parametrize("model", MODELS)
def test_skipping_zeros_keeps_the_selection_exact(model, validation):
    recipe = Recipe(MODELS[model], (0.0, 1e-2, 100.0), validation=validation, steps=300)
    problem = blob_problem(recipe, **SPARSE)
    assert all(map(same, train_fused(recipe, problem), train_fused(recipe, problem, shortcuts=False)))


@pytest.mark.parametrize("shape", [{}, SPARSE], ids=["dense", "sparse"])
@pytest.mark.parametrize("model", MODELS)
def test_a_candidate_does_not_depend_on_its_neighbours(model, shape):
    recipe = Recipe(MODELS[model], (1e-7, 1e-4, 0.1), steps=300)
    problem = blob_problem(recipe, **shape)
    single = replace(recipe, weight_decays=(1e-4,))
    (alone,) = train_fused(single, blob_problem(single, **shape))
    assert same(alone, train_fused(recipe, problem)[1])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("risk", "validation"), [("pc", "zero-one"), ("ova", "zero-one"), ("pc", "hits")])
def test_a_constant_model_does_not_win_validation(engine, risk, validation):
    recipe = Recipe(MODELS["d-3-K"], (0.0,), risk, validation=validation, steps=150, learning_rate=0.02)
    problem = blob_problem(recipe, n_classes=5, n=2000)
    zeros = Network(recipe.model, tuple(np.zeros_like(each) for each in problem.starts[0].parameters))
    ((constant,),) = train(
        replace(recipe, steps=2, learning_rate=0.0), [replace(problem, starts={0: zeros})], engine
    )
    ((trained,),) = train(recipe, [problem], engine)
    guessing = {"pc": 2, "ova": 1}[risk] if validation != "hits" else np.mean(problem.validation.labels == 0)
    assert constant.validation == pytest.approx(guessing)
    assert trained.validation < constant.validation / 2


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("ties", "step"), [("earliest", 1), ("latest", 70)])
def test_equal_scores(engine, ties, step):
    recipe = Recipe(MODELS["linear"], (0.0,), steps=70, learning_rate=0.0, ties=ties)
    assert train(recipe, [blob_problem(recipe)], engine)[0][0].best_step == step


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("model", MODELS)
def test_a_diverged_candidate_leaves_the_others_alone(engine, model):
    recipe = Recipe(MODELS[model], (1e-4, 1e38), steps=20)
    problem = blob_problem(recipe)
    ((healthy, diverged),) = train(recipe, [problem], engine)
    ((alone,),) = train(replace(recipe, weight_decays=(1e-4,)), [problem], engine)
    assert diverged is None
    np.testing.assert_allclose(healthy.last.parameters[0], alone.last.parameters[0], atol=1e-5)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("risk", ["ova", "pc"])
@pytest.mark.parametrize("dim", [1, 9])  # with one feature the bounds are nearly tight
def test_no_row_ever_costs_less_than_its_floor(model, risk, dim, monkeypatch):
    bracket, floors_checked = StepSearch.bracket, []

    def checked(search, candidate, windows):
        bounds = bracket(search, candidate, windows)
        for (start, middle, stop), (low, at_middle, high) in zip(windows, bounds, strict=True):
            costs = np.zeros((stop - start, len(low)), np.float32)
            search._score(
                Best(candidate), np.arange(start, stop), search.all_rows, limited=False, costs=costs
            )
            assert (low <= costs).all()
            assert (costs <= high).all()
            assert np.array_equal(costs[middle - start], at_middle)
            floors_checked.append(low.sum() / at_middle.sum())
        return bounds

    monkeypatch.setattr(StepSearch, "bracket", checked)
    recipe = Recipe(MODELS[model], (0.0, 0.1), risk, alpha=0.5, steps=600, learning_rate=3e-3)
    train_fused(recipe, blob_problem(recipe, dim=dim, n=2000))
    assert np.median(floors_checked) > 0.7  # a floor of zero would be true, but useless
