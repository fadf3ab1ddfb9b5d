"""The trees, the neighbours, the default's mix of them with the network, and the network's classes."""

import pickle
import sys
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.datasets import load_digits

from classifier.labelling import NOT_THIS, TRUTH, X, accuracy, draw_mask, noisy, quick, rings, strongly_biased
from complabel import ComplabelError, uniform_complementary_labels
from complabel.classifier import learners
from complabel.classifier.likelihood import PRECISION, Evidence, class_shares, mix, train_sparse_linear
from complabel.methods.balanced import balanced
from complabel.methods.interface import make_context
from complabel.methods.surrogates import fwd

pytestmark = pytest.mark.filterwarnings("ignore:the model predicts only")


def evidence_of(mask, matrix=None):
    matrix = noisy(mask.shape[1]) if matrix is None else matrix
    return Evidence.of(mask, np.zeros(len(mask), bool), matrix, np.ones(len(mask)))


def test_the_loss_and_its_slopes_are_those_of_the_forward_correction():
    rng = np.random.default_rng(0)
    matrix, scores = strongly_biased(rng), rng.normal(size=(30, 10))
    mask = draw_mask(np.arange(30) % 10, matrix, rng) | draw_mask(np.arange(30) % 10, matrix, rng)
    context, tensor = make_context(mask, 10, matrix, None), torch.tensor(scores, requires_grad=True)
    theirs = [fwd(each, torch.tensor(mask), context).sum() for each in (tensor, 0 * tensor)]
    theirs[0].backward()
    (loss, slopes), (at_zero, _) = map(evidence_of(mask, matrix).loss, (scores, 0 * scores))
    assert loss - at_zero == pytest.approx((theirs[0] - theirs[1]).item(), abs=1e-4)
    np.testing.assert_allclose(slopes, tensor.grad, atol=1e-6)


def test_the_linear_model_for_words_minimises_the_networks_loss():
    x, mask, shares = X[:200] / 10, np.eye(4, dtype=bool)[NOT_THIS[:200]], np.array([0.4, 0.3, 0.2, 0.1])
    fitted = train_sparse_linear(sparse.csr_array(x), evidence_of(mask), shares)
    weights, biases = (torch.tensor(each, dtype=float, requires_grad=True) for each in fitted.parameters)
    scores, context = torch.tensor(x, dtype=float) @ weights.T + biases, make_context(mask, 4, None, shares)
    (200 * balanced(scores, torch.tensor(mask), context) + PRECISION / 2 * weights.square().sum()).backward()
    assert max(weights.grad.abs().max(), biases.grad.abs().max()) < 0.02


def test_no_class_vanishes_from_the_network():
    x, truth = load_digits(return_X_y=True)
    labels = uniform_complementary_labels(truth[:600], 10, 0)
    ours, plain = (
        quick(method=method, weight_decay=1 / 600, steps=200, hidden=32).fit(x[:600], labels).predict(x[600:])
        for method in ("auto", "scl-nl")
    )
    assert len(set(ours)) == 10 > len(set(plain))
    assert np.mean(ours == truth[600:]) > np.mean(plain == truth[600:])


def test_unequal_shares_are_estimated_and_kept():
    rng, shares = np.random.default_rng(0), [0.7, 0.2, 0.05, 0.05]
    truth = rng.choice(4, 4000, p=shares)
    x, mask = rng.normal(2 * np.eye(4)[truth]), draw_mask(truth, noisy(4), rng)
    np.testing.assert_allclose(
        class_shares(mask, np.zeros(4000, bool), noisy(4), np.ones(4000)), shares, atol=0.04
    )
    predicted = quick(weight_decay=1e-3, steps=100).fit(x, mask).predict_proba(x).mean(0)
    np.testing.assert_allclose(predicted, shares, atol=0.06)


def steps_among_noise(rng):
    x = rng.normal(size=(1200, 20))
    return x, np.digitize(np.abs(x[:, 0]), [0.3, 0.7, 1.2])


@pytest.mark.parametrize(("rows", "best"), [(steps_among_noise, "trees"), (rings, "neighbours")])
def test_the_default_finds_the_learner_that_suits_the_rows(rows, best):
    x, truth = rows(np.random.default_rng(1))
    labels = uniform_complementary_labels(truth[:900], 4, 0)
    model, network = (quick(model=name).fit(x[:900], labels) for name in ("auto", "mlp"))
    assert max(model.learners_, key=model.learners_.get) == best and model.left_out_ == {}
    assert accuracy(model, x[900:], truth[900:]) > 0.85 > 0.6 > accuracy(network, x[900:], truth[900:])
    assert model.network_((x - model.centre_) / model.scale_).shape == (1200, 4)
    assert network.learners_ == {"mlp": 1}
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(x), model.predict_proba(x))


def test_a_mix_trains_on_no_row_of_an_item_that_it_is_judged_by(monkeypatch):
    """Each item has a class of its own, which only a learner that has seen the item could tell."""
    rng, found = np.random.default_rng(1), []
    monkeypatch.setattr(learners, "mix", lambda *given: found.append(given) or mix(*given))
    items, truth = np.arange(1000) // 10, rng.integers(4, size=100).repeat(10)
    x = rng.normal(rng.normal(size=(100, 6))[items], 0.01)
    quick(model="auto", steps=4).fit(x, uniform_complementary_labels(truth, 4, 0), groups=items)
    ((scores, evidence),) = found
    ruled_out = [np.mean(evidence.chances[np.arange(1000), each.argmax(1)] == 0) for each in scores]
    assert min(ruled_out) > 0.18  # chance is 0.25, and a learner that knew the items would have about 0


def test_a_learner_gains_nothing_by_being_sure():
    rng = np.random.default_rng(0)
    evidence = evidence_of(draw_mask(TRUTH, noisy(4), rng))
    timid, sure = rng.normal(0.4 * np.eye(4)[TRUTH], 0.1), rng.normal(0, 50, (len(TRUTH), 4))
    factors, shares = mix([timid, sure], evidence)
    assert shares == [1, 0] and factors[0] > 5


@pytest.mark.parametrize(("count", "sizes"), [(60, [15] * 4), (24_000, [6000] * 2), (90_000, [10_000])])
def test_many_items_need_fewer_folds(count, sizes):
    held_out, _ = learners._plan(SimpleNamespace(items=np.arange(count), seed=0, x=X, matrix=noisy(4)))
    assert [each.sum() for each in held_out] == sizes and np.sum(held_out, 0).max() == 1


@pytest.mark.parametrize("model", ["trees", "neighbours"])
def test_the_other_learners_heed_a_matrix_and_weights(model):
    x, truth = X[:400], TRUTH[:400]
    following = np.roll(np.eye(4), 1, axis=1)
    assert accuracy(quick(model=model, transition=following).fit(x, (truth + 1) % 4)) > 0.9
    doubled, y = np.vstack([x, x + 0.01]), np.append(NOT_THIS[:400], truth)  # half rule out the truth
    assert accuracy(quick(model=model).fit(doubled, y, np.repeat([1, 0.01], 400))) > 0.85


def test_trees_with_nothing_to_split_on_have_no_opinion():
    shares = quick(model="trees").fit(np.ones((30, 2)), np.arange(30) % 3).predict_proba(np.ones((1, 2)))
    np.testing.assert_allclose(shares, 1 / 3, atol=1e-6)


@pytest.mark.parametrize(
    ("limits", "parameters", "reason"),
    [
        ({"MOST_ROWS": 100}, {}, "too slow"),
        ({"MOST_WORK": 1e-4}, {}, "too slow"),
        ({"FEWEST_ITEMS": 2000}, {}, "too few items"),
        ({}, {"hidden": 8}, "`hidden` asks for the network"),
        ({}, {"method": "pc"}, "`method` asks for the network"),
    ],
)
def test_it_says_why_the_network_is_alone(monkeypatch, limits, parameters, reason):
    for name, value in limits.items():
        monkeypatch.setattr(learners, name, value)
    model, network = (quick(model=name, steps=2, **parameters).fit(X, NOT_THIS) for name in ("auto", "mlp"))
    assert list(model.left_out_) == ["trees", "neighbours"] and reason in model.left_out_["trees"]
    np.testing.assert_array_equal(model.decision_function(X), network.decision_function(X))


def test_without_lightgbm_the_mix_goes_on_and_names_the_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    model = quick(model="auto", steps=2).fit(X[:100], NOT_THIS[:100])
    assert list(model.learners_) == ["mlp", "neighbours"] and "libomp" in model.left_out_["trees"]
    with pytest.raises(ComplabelError, match="LightGBM does not load"):
        quick(model="trees").fit(X, NOT_THIS)


def test_memory_follows_the_hashed_columns_in_use():
    rng, truth = np.random.default_rng(1), TRUTH[:600]
    words = np.column_stack([truth * 5 + rng.integers(5, size=600), rng.integers(20, 90, (600, 2))])
    x = sparse.csr_array((np.ones(1800), (np.arange(600).repeat(3), 11_000 * words.ravel())), (600, 2**20))
    quick(steps=1).fit(X, NOT_THIS)  # imports are not the rows' doing
    tracemalloc.start()
    model = quick(weight_decay=1e-3).fit(x, NOT_THIS[:600])
    assert accuracy(model, x, truth) > 0.9 and len(model.columns_) == 90
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_filled_columns_among_sparse_ones_are_centred():
    x = sparse.hstack([X + 2000, sparse.eye(len(X), 20)], "csr")
    model = quick(model="linear", weight_decay=1e-3, steps=100).fit(x, NOT_THIS)
    assert accuracy(model, x) > 0.85 and not model.centre_[6:].any()
