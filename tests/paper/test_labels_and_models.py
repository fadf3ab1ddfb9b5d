import numpy as np
import pytest
import torch
from scipy import stats

import complabel as cl
from complabel.training.networks import Network


def test_complementary_labels_are_wrong_and_uniform():
    true = np.repeat(np.arange(5), 4000)
    counts = np.zeros((5, 5))
    np.add.at(counts, (true, cl.uniform_complementary_labels(true, 5, 0)), 1)
    assert not counts.diagonal().any()
    assert stats.chisquare(counts[~np.eye(5, dtype=bool)], ddof=4).pvalue > 0.01


def test_narrow_integers_do_not_wrap_around():
    assert (cl.uniform_complementary_labels(np.full(5000, 199, np.uint8), 200, 0) < 199).all()


@pytest.mark.parametrize(("labels", "k"), [([0, 3], 3), ([-1], 3), ([0.5], 3), (["a"], 3), ([0], 1)])
def test_impossible_labels_are_refused(labels, k):
    with pytest.raises(cl.ComplabelError):
        cl.uniform_complementary_labels(labels, k)


@pytest.mark.parametrize(
    ("name", "size"), [("linear", 4 * 8), ("d-3-1", 4 * (3 * 8 + 4)), ("d-3-K", 3 * 8 + 4 * 4)]
)
def test_models_have_their_size_and_agree_with_their_array_form(name, size):
    model, x = cl.make_model(name, 7, 4, 0), np.random.default_rng(1).normal(size=(9, 7)).astype(np.float32)
    assert sum(each.numel() for each in model.parameters()) == size
    arrays = Network(model.architecture, tuple(each.detach().numpy() for each in model.parameters()))
    np.testing.assert_allclose(model(torch.tensor(x)).detach(), arrays(x), atol=1e-6)


def test_per_class_networks_share_nothing():
    model = cl.make_model("d-3-1", 7, 4, 0)
    model(torch.randn(50, 7, generator=torch.Generator().manual_seed(0)))[:, 1].sum().backward()
    assert model.features.weight.grad.abs().sum(1).nonzero().flatten().tolist() == [3, 4, 5]


def test_initial_weights_have_variance_one_over_fan_in():
    weights, biases = cl.make_model("linear", 400, 50, 0).parameters()
    assert weights.var().item() == pytest.approx(1 / 400, rel=0.05)
    assert not biases.any()
