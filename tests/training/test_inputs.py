"""What the engines are given: batches, holdouts and users' modules."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch

from complabel.errors import ComplabelError
from complabel.training.engines import able_engines, train
from complabel.training.recipe import Architecture, Recipe
from problems import MODELS, blob_problem, blobs

RECIPE = Recipe(MODELS["linear"], (1e-4,), alpha=0.5)
USER_MODELS = """
from torch import nn

def network(dim, n_classes):
    hidden = nn.Linear(dim, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.1)
    return nn.Sequential(*hidden, nn.Linear(16, n_classes))

def too_wide(dim, n_classes):
    return nn.Linear(dim, n_classes + 1)
"""


@pytest.mark.parametrize(
    ("alpha", "train", "held"),
    [(0.5, (113, 339), (37, 113)), (1, (113, 0), (37, 0)), (0, (0, 339), (0, 113))],
)
def test_a_quarter_of_each_kind_in_use_is_held_out(alpha, train, held):
    problem = blob_problem(replace(RECIPE, alpha=alpha), n=602)
    assert (problem.train.n_ordinary, problem.train.n_complementary) == train
    assert (problem.validation.n_ordinary, problem.validation.n_complementary) == held
    assert not {*map(bytes, problem.train.x)} & {*map(bytes, problem.validation.x)}


def test_batches_are_reshuffled_passes_whatever_the_chunk():
    problem = blob_problem(RECIPE, n=602)
    whole, chunks = next(problem.batches(21)), problem.batches(7)
    assert np.array_equal(whole, np.vstack([next(chunks) for _ in range(3)]))
    for rows, expected in ((whole[:, :100], np.arange(113)), (whole[:, 100:], np.arange(113, 452))):
        first, second = rows.ravel()[: 2 * len(expected)].reshape(2, -1)
        assert sorted(first) == sorted(second) == list(expected)
        assert list(first) != list(second)


@pytest.mark.parametrize(("shared", "distinct"), [(True, 1), (False, 2)])
def test_candidates_start_apart_unless_told_otherwise(shared, distinct):
    recipe = replace(RECIPE, weight_decays=(0.0, 0.1), shared_start=shared)
    assert len({start.parameters[0].tobytes() for start in blob_problem(recipe).networks(recipe)}) == distinct


@pytest.mark.slow
def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        train(replace(RECIPE, steps=steps), [problem], "fused")
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    problem = blob_problem(RECIPE)
    peak(1)
    # The better of two, as the interpreter now and then grows a table of its own.
    assert min(peak(30_000), peak(30_000)) < 1.1 * peak(3000)


def test_auto_falls_back_to_torch_and_fused_refuses():
    wide = replace(RECIPE, model=Architecture(hidden=20))
    assert able_engines(RECIPE, "auto", "cpu")[0] == "fused"
    assert able_engines(wide, "auto", "cpu")[0] == "torch"
    assert able_engines(RECIPE, "auto", "cuda") == ["fused", "torch", "plain"]
    with pytest.raises(ComplabelError, match="does not support models other than"):
        able_engines(wide, "fused", "cpu")[0]


def test_a_missing_device_is_named():
    with pytest.raises(ComplabelError, match="cannot use the device cuda:99"):
        train(RECIPE, [blob_problem(RECIPE)], "torch", "cuda:99")


def test_the_torch_engine_reads_nothing_back_before_the_last_step(monkeypatch):
    """The meta device has no values: the first attempt to read one fails, and shows how far training got."""
    from complabel.training.stacked.stacks import Adam

    steps, update = [], Adam.update
    monkeypatch.setattr(Adam, "update", lambda self, *args: (steps.append(args[0]), update(self, *args)))
    recipe = replace(RECIPE, model=MODELS["d-3-1"], steps=3)
    with pytest.raises(RuntimeError, match="meta"):
        train(recipe, [blob_problem(recipe)], "torch", "meta")
    assert steps == [1, 2, 3]


@pytest.fixture
def user_models(tmp_path, monkeypatch):
    (tmp_path / "user_models.py").write_text(USER_MODELS)
    monkeypatch.chdir(tmp_path)


def test_any_module_learns_repeatably_and_leaves_the_global_generator_alone(user_models):
    recipe = replace(RECIPE, model=Architecture(factory="user_models:network"), steps=60, learning_rate=0.02)
    problem, (x, classes), before = blob_problem(recipe), blobs(4, 11, 400, seed=5), torch.get_rng_state()
    ((first,),), ((again,),) = train(recipe, [problem]), train(recipe, [problem])
    assert np.mean(first.best(x).argmax(1) == classes) > 0.9
    assert np.array_equal(first.best(x), again.best(x))
    assert first.best_step < 60
    assert not np.array_equal(first.best(x), first.last(x))
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("name", "message"), [("too_wide", r"\[2, 5\], not \[2, 4\]"), ("absent", "cannot load")]
)
def test_a_bad_module_is_named(user_models, name, message):
    recipe = replace(RECIPE, model=Architecture(factory=f"user_models:{name}"), steps=1)
    with pytest.raises(ComplabelError, match=message):
        train(recipe, [blob_problem(recipe)])


def test_training_on_the_cpu_leaves_the_callers_generators_alone(monkeypatch):
    reseeded = []
    for device in (torch.cuda, torch.mps):
        monkeypatch.setattr(device, "manual_seed", reseeded.append)
    monkeypatch.setattr(torch.cuda, "manual_seed_all", reseeded.append)
    recipe, before = Recipe(Architecture(hidden=8), (0.0,), steps=3), torch.get_rng_state()
    train(recipe, [blob_problem(recipe)], "torch")
    assert not reseeded and torch.equal(torch.get_rng_state(), before)
