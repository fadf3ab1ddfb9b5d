import itertools
import math

import pytest
import torch

import complabel as cl
from complabel.paper.constants import loss_constants

FORMS = {"ova": (cl.ova_loss, cl.complementary_ova_loss), "pc": (cl.pc_loss, cl.complementary_pc_loss)}
SYMMETRIC = [cl.sigmoid_loss, cl.ramp_loss, cl.zero_one_loss]
every_form_and_loss = pytest.mark.parametrize(("form", "loss"), list(itertools.product(FORMS, SYMMETRIC)))


def random_scores(n, k):
    scores = 2 * torch.randn(n, k, dtype=torch.float64, generator=torch.Generator().manual_seed(k))
    scores[0] = 0  # exact ties, as dead units give
    return scores


def test_binary_losses_at_known_points():
    z = torch.tensor([-2.0, -0.5, 0.0, 0.5, 2.0])
    assert cl.zero_one_loss(z).tolist() == [1, 1, 0.5, 0, 0]
    assert cl.ramp_loss(z).tolist() == [1, 0.75, 0.5, 0.25, 0]
    assert cl.squared_hinge_loss(z).tolist() == [9, 2.25, 1, 0.25, 0]
    assert cl.sigmoid_loss(z).tolist() == pytest.approx([1 / (1 + math.exp(v)) for v in z])


@pytest.mark.parametrize(
    ("function", "loss", "expected"),
    [
        (cl.ova_loss, cl.ramp_loss, 0.625 + (0.75 + 1) / 2),
        (cl.complementary_ova_loss, cl.ramp_loss, (0.25 + 0) / 2 + 0.375),
        (cl.pc_loss, cl.ramp_loss, 0.875 + 1),
        (cl.complementary_pc_loss, cl.ramp_loss, 0.125 + 0),
        (cl.multi_label_loss, cl.ramp_loss, 0.25 + 0 + 0.375),
        (cl.partial_label_loss, cl.squared_hinge_loss, 0.25**2 + 0.75**2),  # the mean is inside the loss
    ],
)
def test_multi_class_losses_on_a_worked_example(function, loss, expected):
    assert function(torch.tensor([[0.5, -0.25, 1.0]]), torch.tensor([1]), loss).item() == pytest.approx(
        expected
    )


@every_form_and_loss
@pytest.mark.parametrize("k", [2, 3, 7])
def test_theorem_2(form, loss, k):
    (ordinary, complementary), scores = FORMS[form], random_scores(6, k)
    labels = [torch.full((6,), label) for label in range(k)]
    m1, m2 = loss_constants(form, k)
    assert sum(complementary(scores, each, loss) for each in labels).tolist() == pytest.approx([m1] * 6)
    for each in labels:
        assert (ordinary(scores, each, loss) + complementary(scores, each, loss)).tolist() == pytest.approx(
            [m2] * 6
        )


@every_form_and_loss
@pytest.mark.parametrize("k", [2, 3, 4])
def test_theorem_1_and_equation_16_over_every_labelling(form, loss, k):
    scores, true = random_scores(3, k), torch.tensor([0, k - 1, 0])
    risk = FORMS[form][0](scores, true, loss).mean().item()
    wrong = [[label for label in range(k) if label != each] for each in true]
    labellings = [torch.tensor(labels) for labels in itertools.product(*wrong)]
    unbiased = [cl.unbiased_risk(scores, labels, form, loss) for labels in labellings]
    assert torch.stack(unbiased).mean().item() == pytest.approx(risk, abs=1e-12)
    combined = [cl.combined_risk(scores, true, scores, labels, 0.3, form, loss) for labels in labellings]
    m1, m2 = loss_constants(form, k)
    assert torch.stack(combined).mean().item() + 0.7 * (m2 - m1) == pytest.approx(risk, abs=1e-12)


def test_a_constant_model_has_the_risk_of_guessing():
    assert cl.unbiased_risk(torch.zeros(5, 5), torch.arange(5), "pc", cl.zero_one_loss) == 2


def test_a_kind_of_label_without_weight_may_be_empty():
    scores, labels = random_scores(4, 3), torch.tensor([0, 1, 2, 0])
    assert (
        cl.combined_risk(scores, labels, scores[:0], labels[:0], alpha=1) == cl.pc_loss(scores, labels).mean()
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g, b: cl.unbiased_risk(g, b, loss=cl.squared_hinge_loss), "squared_hinge_loss is not one"),
        (lambda g, b: cl.unbiased_risk(g, b, "ovo"), "valid: ova, pc"),
        (lambda g, b: cl.unbiased_risk(g, b[:1]), r"got \[4, 3\] and \[1\]"),
        (lambda g, b: cl.unbiased_risk(g, b + 1), "integers from 0 to 2"),
        (lambda g, b: cl.unbiased_risk(g, b - 1), "integers from 0 to 2"),
        (lambda g, b: cl.unbiased_risk(g, b.float()), "integers from 0 to 2"),
        (lambda g, b: cl.combined_risk(g, b, g, b, alpha=2), "between 0 and 1"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(cl.ComplabelError, match=message):
        call(random_scores(4, 3), torch.tensor([0, 1, 2, 0]))
