"""A fit keeps short operations on one thread, and leaves the caller's settings as they were."""

import pickle

import lightgbm
import numpy as np
import pytest
import torch
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_info, threadpool_limits

from classifier.labelling import NOT_THIS, X, quick, rings
from complabel import ComplabelError

pytestmark = pytest.mark.filterwarnings("ignore:the model predicts only")


def counts(api):
    if api == "torch":
        return {torch.get_num_threads()}
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == api}


def settings():
    return [counts(api) for api in ("torch", "blas", "openmp")]


@pytest.fixture(autouse=True)
def three_threads():
    callers = torch.get_num_threads()
    with threadpool_limits(3):
        torch.set_num_threads(3)
        yield
        torch.set_num_threads(callers)


@pytest.fixture
def watch(monkeypatch):
    def watch(owner, name, api):
        """The thread counts under which a library's function is called from now on."""
        seen, function = set(), getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: seen.update(counts(api)) or function(*a, **k))
        return seen

    return watch


def test_a_small_fit_runs_on_one_thread_and_restores_the_callers(watch):
    seen = [
        watch(torch, "empty", "torch"),
        watch(MLPRegressor, "fit", "blas"),
        watch(NearestNeighbors, "kneighbors", "openmp"),
    ]
    (x, truth), before = rings(np.random.default_rng(1)), settings()
    quick(model="auto", steps=2).fit(x, (truth + 1 + np.arange(len(x)) % 3) % 4)
    assert seen == [{1}] * 3
    assert settings() == before


def test_a_fit_that_fails_restores_them_too():
    before = settings()
    with pytest.raises(ComplabelError, match="abacus"):
        quick(device="abacus").fit(X, NOT_THIS)
    assert settings() == before


def test_a_large_network_gets_the_callers_threads(watch):
    seen, x = watch(torch, "empty", "torch"), np.tile(X[:512], 100)
    quick(hidden=4000, batch_size=512, steps=1, weight_decay=0).fit(x, NOT_THIS[:512])
    assert seen == {3}


def test_trees_are_read_on_one_thread(watch):
    model = quick(model="trees").fit(X[:100], NOT_THIS[:100])
    seen = watch(lightgbm, "Booster", "openmp")
    pickle.loads(pickle.dumps(model)).predict(X)
    assert seen == {1}
