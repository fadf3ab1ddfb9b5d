"""What every registered method must do, in a torch loop of one's own."""

import re

import numpy as np
import pytest
import torch

from complabel import METHODS, draw_complementary_labels, make_method, transition_matrix
from problems import blobs

pytestmark = pytest.mark.parametrize("name", METHODS)


def value_and_gradient(method, scores, labels):
    scores = scores.clone().requires_grad_()
    value = method.loss(scores, labels)
    return value, torch.autograd.grad(value, scores)[0]


def random_scores(n, n_classes):
    return torch.randn(n, n_classes, generator=torch.Generator().manual_seed(0))


def accuracy_after_training(name, n_classes, per_row=1):
    x, classes = blobs(n_classes, 8, 800, spread=2)
    labels = draw_complementary_labels(classes[:600], transition_matrix(n_classes), 0, per_row)
    method, x = make_method(name, labels, n_classes), torch.tensor(np.column_stack([x, np.ones(800, "f")]))
    weights = (0.01 * random_scores(9, n_classes)).requires_grad_()
    for _ in range(40):
        (gradient,) = torch.autograd.grad(method.loss(x[:600] @ weights, torch.tensor(labels)), weights)
        weights.data -= 0.02 * gradient / gradient.abs().max().clamp(min=1e-12)
    return np.mean(method.predict(x[600:] @ weights).numpy() == classes[600:])


@pytest.mark.parametrize("size", [30, 100, 1e4])
@pytest.mark.parametrize("bias", ["uniform", "strong"])
def test_saturated_scores_give_finite_values_and_gradients(name, size, bias):
    # Every label against a sure class, a sure loser, tied winners and tied losers.
    patterns = torch.cat([torch.eye(4), -torch.eye(4), torch.tensor([[1.0, 1, -1, -1], [1, 1, 1, 1]])])
    scores, labels = size * patterns.repeat_interleave(4, 0), torch.arange(4).repeat(len(patterns))
    method = make_method(name, labels, 4, transition=transition_matrix(4, bias, rng=0))
    value, gradient = value_and_gradient(method, scores, labels)
    assert value.shape == () and value.isfinite() and gradient.isfinite().all()


@pytest.mark.parametrize("batch", [[0, 0, 2], [1]])
def test_a_batch_may_lack_a_class(name, batch):
    method, scores = make_method(name, [0, 1, 2, 3], 4), random_scores(len(batch), 4)
    value, gradient = value_and_gradient(method, scores, torch.tensor(batch))
    assert value.isfinite() and gradient.isfinite().all() and gradient.any()


def test_the_training_set_may_lack_the_last_label(name):
    labels = torch.tensor([0, 1, 1, 2])
    assert make_method(name, labels, 4).loss(random_scores(4, 4), labels).isfinite()


@pytest.mark.parametrize(("n_classes", "bar"), [(2, 0.9), (4, 0.7)])
def test_it_learns_easy_data(name, n_classes, bar):
    assert accuracy_after_training(name, n_classes) > bar


def test_it_learns_from_several_labels_a_row(name):
    assert accuracy_after_training(name, 4, per_row=2) > 0.7


def test_one_label_is_the_same_as_a_mask_and_in_any_precision(name):
    scores, labels = random_scores(12, 5), torch.arange(12) % 5
    method = make_method(name, labels, 5)
    expected = method.loss(scores, labels)
    torch.testing.assert_close(method.loss(scores, torch.eye(5, dtype=torch.bool)[labels]), expected)
    torch.testing.assert_close(method.loss(scores.double(), labels).float(), expected)
    torch.testing.assert_close(method.loss(scores.half(), labels), expected, atol=0.02, rtol=0.02)


def test_renaming_the_classes_changes_nothing(name):
    scores, labels, order = random_scores(12, 5), torch.arange(12) ** 2 % 5, np.array([2, 0, 4, 1, 3])
    matrix, priors = transition_matrix(5, "weak", 0.05, rng=0), np.array([0.1, 0.2, 0.3, 0.15, 0.25])
    renamed = torch.tensor(order.argsort())[labels]
    before = make_method(name, labels, 5, transition=matrix, priors=priors)
    after = make_method(name, renamed, 5, transition=matrix[np.ix_(order, order)], priors=priors[order])
    torch.testing.assert_close(after.loss(scores[:, order], renamed), before.loss(scores, labels))
    assert order[after.predict(scores[:, order])].tolist() == before.predict(scores).tolist()


def test_it_cites_its_authors(name):
    assert re.fullmatch(r".+, \w+ 20\d\d", make_method(name, [0], 2).citation)
