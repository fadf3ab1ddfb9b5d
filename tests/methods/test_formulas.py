"""The methods against their formulas, written out row by row, and against each other."""

from itertools import combinations, product
from math import exp, log

import numpy as np
import pytest
import torch
from scipy.special import softmax
from torch.nn.functional import cross_entropy

from complabel import ComplabelError, make_method, squared_hinge_loss, transition_matrix, unbiased_risk

K = 4
SCORES = torch.tensor(np.random.default_rng(0).normal(size=(9, K)))
LABELS = torch.tensor([0, 0, 0, 0, 1, 1, 2, 3, 3])
BIASED = transition_matrix(K, "strong", 0.05, rng=1)
COSTS = -SCORES.log_softmax(1)
ROW_LOSSES = {
    "fwd": lambda g, p, b: -log(p @ BIASED[:, b]),
    "ure-free": lambda g, p, b: -np.log(p) @ np.linalg.inv(BIASED)[b],
    "scl-nl": lambda g, p, b: -log(1 - p[b]),
    "scl-exp": lambda g, p, b: exp(p[b]),
    "l-uw": lambda g, p, b: -log(softmax(1 - p)[b]),
    "l-w": lambda g, p, b: -(1 + (1 - p[b]) / (K - 1)) * log(softmax(1 - p)[b]),
    "op": lambda g, p, b: -log(softmax(-g)[b]),
    "op-w": lambda g, p, b: -(softmax(1 / softmax(-g) + 1)[b] * p[b] + 1e-6) * log(softmax(-g)[b]),
    "cpe-i": lambda g, p, b: -log(p[b]),
    "cpe-f": lambda g, p, b: -log((p @ BIASED)[b]),
}


def value(name, scores=SCORES, labels=LABELS, **options):
    return make_method(name, LABELS if labels.ndim == 1 else labels, K, **options).loss(scores, labels)


def gradient(name, **options):
    scores = SCORES.clone().requires_grad_()
    return torch.autograd.grad(value(name, scores, **options), scores)[0]


def parts(scores, labels):
    """The risk by true class under uniform labels, with the shares of all of LABELS."""
    shares, costs = LABELS.bincount().double() / len(LABELS), -scores.log_softmax(1)
    means = torch.stack([costs[labels == j].mean(0).nan_to_num() for j in range(K)])
    return shares @ means - (K - 1) * shares * means.diagonal()


@pytest.mark.parametrize("name", ROW_LOSSES)
def test_a_loss_is_its_formula(name):
    rows = [ROW_LOSSES[name](g, softmax(g), b) for g, b in zip(SCORES.numpy(), LABELS, strict=True)]
    assert value(name, transition=BIASED).item() == pytest.approx(np.mean(rows))


@pytest.mark.parametrize("name", ["l-w", "op-w"])
def test_the_gradient_flows_through_the_weight(name):
    assert torch.autograd.gradcheck(lambda scores: value(name, scores), SCORES.clone().requires_grad_())


def test_mcl_weighs_a_row_by_its_number_of_labels():
    masks = torch.tensor([[True, False, False, False], [True, True, False, False], [False, True, True, True]])
    kept, weights = (SCORES[:3].softmax(1) * ~masks).sum(1), torch.tensor([3, 1.5, 1]).double()
    for name, rows in (("mcl-mae", 2 * (1 - kept)), ("mcl-exp", (-kept).exp()), ("mcl-log", -kept.log())):
        torch.testing.assert_close(value(name, SCORES[:3], masks), (weights * rows).mean())
    torch.testing.assert_close(
        value("mcl-mae", SCORES[:3], masks), value("ure-free", SCORES[:3], masks, loss="mae")
    )


def test_under_one_uniform_label_four_losses_are_one_and_two_more_are_another():
    for name, scale in (("fwd", 1), ("cpe-f", 1), ("mcl-log", K - 1)):
        torch.testing.assert_close(gradient(name), scale * gradient("scl-nl"))
    torch.testing.assert_close(value("mcl-exp"), (K - 1) / exp(1) * value("scl-exp"))


def test_pc_is_equation_8_without_the_labels_own_term():
    torch.testing.assert_close(value("pc"), unbiased_risk(SCORES, LABELS))
    assert value("pc", torch.zeros(9, K)).item() == (K - 1) / 2  # K - 1 comparisons, each a tie


def test_fwd_keeps_its_true_loss_and_gradient_on_saturated_scores():
    scores = torch.tensor([[500.0, 0, 0, 0]], requires_grad=True)
    loss = value("fwd", scores, torch.tensor([0]))
    assert loss.item() == pytest.approx(500)
    assert torch.autograd.grad(loss, scores)[0].tolist() == [
        pytest.approx([1, -1 / 3, -1 / 3, -1 / 3], abs=1e-4)
    ]


@pytest.mark.parametrize("matrix", [transition_matrix(K), BIASED], ids=["uniform", "biased"])
@pytest.mark.parametrize(
    "loss", [None, lambda scores, y: torch.nn.functional.multi_margin_loss(scores, y, reduction="none")]
)
def test_the_free_risk_is_exactly_unbiased_with_unequal_label_shares(matrix, loss):
    classes, expected = [0, 0, 2], 0
    for labels in product(range(K), repeat=3):
        chance = np.prod(matrix[classes, labels])
        expected += chance * value("ure-free", SCORES[:3], torch.tensor(labels), transition=matrix, loss=loss)
    true = loss(SCORES[:3], torch.tensor(classes)).mean() if loss else COSTS[range(3), classes].mean()
    torch.testing.assert_close(expected, true)


@pytest.mark.parametrize("size", [2, 3])
def test_the_free_risk_is_exactly_unbiased_with_several_labels(size):
    masks = torch.tensor([[k in chosen for k in range(K)] for chosen in combinations(range(1, K), size)])
    torch.testing.assert_close(value("ure-free", SCORES[:1].expand(len(masks), K), masks), COSTS[0, 0])


@pytest.mark.parametrize(
    "matrix", [transition_matrix(K), transition_matrix(K, "weak", rng=0)], ids=["uniform", "biased"]
)
def test_with_no_negative_part_nn_and_ga_are_the_free_risk_at_unequal_label_shares(matrix):
    labels = torch.arange(K).repeat_interleave(
        torch.tensor(np.array([40, 30, 20, 10]) @ matrix).round().long()
    )
    scores = 0.01 * torch.tensor(np.random.default_rng(0).normal(size=(len(labels), K)))
    assert len(set(labels.bincount().tolist())) > 2
    free, *others = (
        make_method(f"ure-{kind}", labels, K, transition=matrix).loss(scores, labels)
        for kind in ("free", "nn", "ga")
    )
    torch.testing.assert_close(others, [free, free])


@pytest.mark.parametrize("rows", [slice(None), slice(2, 7)], ids=["all rows", "a batch that lacks a label"])
def test_nn_clips_by_true_class_and_ga_climbs_by_label_count(rows):
    scores, labels = SCORES[rows], LABELS[rows]
    by_class = parts(scores, labels)
    assert by_class.min() < 0 < by_class.max()
    torch.testing.assert_close(value("ure-nn", scores, labels), by_class.clamp(min=0).sum())
    climb = -(labels.bincount(minlength=K) * by_class).clamp(max=0).sum()
    torch.testing.assert_close(value("ure-ga", scores, labels), climb)


@pytest.mark.parametrize("priors", [None, [0.1, 0.2, 0.3, 0.4]])
def test_scarce_is_its_formula_and_takes_priors(priors):
    def h(z):
        return np.log1p(np.exp(-z))

    expected = 0
    for k, prior in enumerate(priors or [1 / K] * K):
        everyone, negative = SCORES[:, k].numpy(), SCORES[k == LABELS, k].numpy()
        expected += (1 - prior) * h(-negative).mean() + abs(
            h(everyone).mean() - (1 - prior) * h(negative).mean()
        )
    assert value("scarce", priors=priors).item() == pytest.approx(expected)


def test_cpe_predicts_the_nearest_row_of_the_matrix():
    chances = SCORES.softmax(1).numpy()
    for name, estimate in (("cpe-i", chances), ("cpe-f", chances @ BIASED)):
        gaps = estimate[:, None] - BIASED
        nearest = np.lexsort(((gaps**2).sum(2), np.abs(gaps).sum(2).round(9)))[:, 0]
        assert make_method(name, LABELS, K, transition=BIASED).predict(SCORES).tolist() == nearest.tolist()
    assert make_method("cpe-i", LABELS, K).predict(SCORES).tolist() == SCORES.argmin(1).tolist()


SINGULAR = [[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.5], [0.5, 0.5, 0, 0], [0.5, 0.5, 0, 0]]
TWO_LABELS = np.array([[True, True, False, False]])


def test_only_a_method_that_inverts_the_matrix_needs_it_invertible():
    assert value("fwd", transition=SINGULAR).isfinite()
    with pytest.raises(ComplabelError, match="singular, or nearly so: ure-ga must invert it"):
        make_method("ure-ga", LABELS, K, transition=SINGULAR)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("FWD", {}, "unknown method 'FWD'; valid: ova, pc"),
        ("fwd", {"transition": BIASED[:3]}, r"must be square, 4 by 4 numbers; got the shape \(3, 4\)"),
        ("fwd", {"transition": [[1, 0], [1]]}, "must be square.* differ in length"),
        ("fwd", {"transition": 2 * BIASED}, "row 1 of 4 in the transition matrix sums to 2, not 1"),
        ("fwd", {"transition": [[0, 1, 0, 0]] * 4}, "the label 0 occurs, but .* no chance"),
        ("pc", {"loss": squared_hinge_loss}, r"l\(z\) \+ l\(-z\) = 1, and squared_hinge_loss is not one"),
        ("ova", {"loss": "squared-hinge"}, "ova needs a symmetric loss, one of sigmoid, ramp"),
        ("op", {"loss": "mae"}, "op has a loss of its own"),
        ("scarce", {"priors": [0.5, 0.5]}, "priors must be 4 numbers"),
        ("scarce", {"priors": [1, 1, 1, 1]}, "priors sums to 4"),
        ("op", {"labels": [0, 4]}, "integers from 0 to 3"),
        ("op", {"labels": [0.0, 1.0]}, r"must be integers \[n\] or boolean masks \[n, 4\]"),
        ("mcl-log", {"labels": TWO_LABELS | True}, "row 0 of the labels rules out every class"),
        ("ure-free", {"labels": TWO_LABELS, "transition": BIASED}, "cannot use several biased labels"),
    ],
)
def test_bad_input_is_named_before_training(name, options, message):
    with pytest.raises(ComplabelError, match=message):
        make_method(name, **{"labels": LABELS, "n_classes": K, **options})


def test_a_bad_batch_is_named():
    method = make_method("op", LABELS, K)
    for scores, labels, message in (
        (SCORES[:, :3], LABELS, r"expected scores \[n, 4\], got \[9, 3\]"),
        (SCORES, LABELS[:1], "9 rows of scores and 1 of labels"),
    ):
        with pytest.raises(ComplabelError, match=message):
            method.loss(scores, labels)
    with pytest.raises(ComplabelError, match="one value a row"):
        value("ure-nn", loss=cross_entropy)
