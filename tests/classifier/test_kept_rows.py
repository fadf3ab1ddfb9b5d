"""What a saved model or a pickled classifier gives away of its training rows."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from classifier.labelling import accuracy, quick, rings
from complabel import fit_table, load_model, save_model, uniform_complementary_labels

X, TRUTH = rings(np.random.default_rng(1))
X = X.astype(np.float32)
NOT_THIS = uniform_complementary_labels(TRUTH, 4, 0)
FRAME = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "not": NOT_THIS})

pytestmark = pytest.mark.filterwarnings("ignore:the model predicts only")


def share_held(stored, values):
    """The share of the float32 `values` whose bytes are among those `stored`."""
    return np.mean([value.tobytes() in stored for value in values.ravel()])


def articles(rng):
    """Each of four topics has 150 words. An article has 12 that lie close together in its topic's list."""
    words = (
        150 * TRUTH[:, None] + (rng.integers(150, size=(1200, 1)) + rng.integers(30, size=(1200, 12))) % 150
    )
    weights = rng.uniform(0.1, 0.4, words.size).astype(np.float32)
    return sparse.csr_array((weights, (np.arange(1200).repeat(12), words.ravel())))


@pytest.mark.parametrize("x", [X, articles(np.random.default_rng(0))], ids=["dense", "sparse"])
def test_a_pickle_holds_the_rows_only_if_neighbours_are_named(x):
    default, named = (quick(model=name).fit(x[:900], NOT_THIS[:900]) for name in ("auto", "neighbours"))
    values = x[:50].data if sparse.issparse(x) else (x[:50] - default.centre_) / default.scale_
    assert share_held(pickle.dumps(default), values) < 0.02 < 0.9 < share_held(pickle.dumps(named), values)
    assert default.learners_["neighbours"] > 0.2
    assert accuracy(default, x[900:], TRUTH[900:]) > accuracy(named, x[900:], TRUTH[900:]) - 0.03 > 0.85


@pytest.mark.parametrize("name", ["auto", "neighbours"])
def test_a_file_holds_the_rows_only_if_neighbours_are_named_and_fit_says_so(name, tmp_path):
    model, estimate = fit_table(FRAME, ruled_out="not", model=name, steps=40)
    save_model(model, tmp_path / "model")
    with np.load(tmp_path / "model") as archive:
        stored, values = b"".join(map(bytes, archive.values())), (X - archive["centre"]) / archive["scale"]
    says_so = any("holds its training rows" in note for note in estimate.notes)
    assert (share_held(stored, values[:50]) > 0.02) == says_so == (name == "neighbours")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_allclose(loaded.predict_proba(FRAME), model.predict_proba(FRAME), atol=1e-5)
    assert np.mean(loaded.predict(FRAME) == TRUTH) > 0.85


def test_an_interrupt_while_the_neighbours_are_copied_stops_the_fit(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn.neural_network._multilayer_perceptron.gen_batches", interrupt)
    with pytest.raises(KeyboardInterrupt), pytest.warns(UserWarning, match="interrupted"):
        quick(model="auto", steps=2).fit(X, NOT_THIS)


def test_the_trees_do_not_list_the_ends_of_a_column():
    model = quick(model="trees").fit(X, NOT_THIS)
    numbers = np.array(re.findall(rb"-?\d\.\d{8,}(?!e|\d)", pickle.dumps(model)), float)
    ends = (np.array([X.min(0), X.max(0)]) - model.centre_) / model.scale_
    assert len(numbers) > 100 and not np.isin(ends, numbers.astype(np.float32)).any()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_scaling_does_not_follow_one_rows_value(form):
    """The last column has a single value. Dense, it shows in the mean, but its limit is a whole number."""
    x = np.c_[X, np.arange(len(X)) == 7] * [1, 1, 51_234]
    model = quick(steps=1).fit(form(x), NOT_THIS)
    largest = model.centre_[2] + model.scale_[2] * np.array([1, model.limit_[2] / 1.001])
    assert not np.isclose(largest, 51_234, rtol=1e-3).any()
