"""What the classifier adds to the training code agrees with the equations and with single labels."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from classifier.labelling import several_labels, strongly_biased
from complabel import ComplabelError
from complabel.methods.adapters import LoadedMethod
from complabel.methods.interface import converted, make_context
from complabel.seeds import stream
from complabel.training.engines import able_engines, train
from complabel.training.loop import train_one
from complabel.training.loss import loss_of_scores
from complabel.training.problem import make_problem
from complabel.training.recipe import Architecture, Recipe
from problems import blobs

RECIPE = Recipe(Architecture(), (0.0,), validation="loss")
SCL_NL = replace(RECIPE, risk="scl-nl", loss="")
SCORES = torch.tensor(np.random.default_rng(0).normal(size=(12, 10)), dtype=torch.float32)
LABELS = torch.arange(12) % 10
ONE_HOT = torch.eye(10, dtype=torch.bool)[LABELS]
FOUR_TRUE = torch.cat([~ONE_HOT[:4], ONE_HOT[4:]])


def training_loss(recipe, scores, labels, n_ordinary, transition=None):
    context = converted(make_context(labels.numpy(), scores.shape[1], transition, None), "cpu", torch.float32)
    method = LoadedMethod.of(recipe)
    return loss_of_scores(
        recipe, method, scores, labels, n_ordinary, lambda risk, *rows: risk(*rows, context)
    )


@pytest.mark.parametrize("risk", ["pc", "ova"])
def test_masks_give_the_loss_of_the_labels(risk):
    recipe = replace(RECIPE, risk=risk, alpha=0.3)
    expected = training_loss(recipe, SCORES, LABELS, 4)
    torch.testing.assert_close(training_loss(recipe, SCORES, FOUR_TRUE, 4), expected)


@pytest.mark.parametrize("risk", ["pc", "ova", "ml", "pl"])
def test_several_labels_are_averaged_within_a_row(risk):
    recipe = replace(RECIPE, risk=risk)
    mask = torch.tensor(several_labels(LABELS.numpy(), 10, np.random.default_rng(0)))
    rows = [
        training_loss(recipe, scores.expand(int(row.sum()), -1), ONE_HOT[row.nonzero()[:, 0]], 0)
        for scores, row in zip(SCORES, mask, strict=True)
    ]
    torch.testing.assert_close(training_loss(recipe, SCORES, mask, 0), torch.stack(rows).mean())


@pytest.mark.parametrize(("risk", "constant"), [("scl-nl", 0), ("fwd", np.log(9))])
def test_scl_nl_is_cross_entropy_and_negative_learning(risk, constant):
    true = torch.nn.functional.cross_entropy(SCORES[:4], LABELS[:4])
    negative = -(1 - SCORES.softmax(1)[ONE_HOT][4:]).log().mean()
    found = training_loss(replace(SCL_NL, risk=risk, alpha=0.3), SCORES, FOUR_TRUE, 4)
    torch.testing.assert_close(found, 0.3 * true + 0.7 * (negative + constant))


def test_a_matrix_gives_the_forward_correction():
    matrix, scores = strongly_biased(np.random.default_rng(0)), SCORES.clone().requires_grad_()
    forward = -(scores.softmax(1) @ torch.tensor(matrix).float())[ONE_HOT].log().mean()
    found = training_loss(replace(SCL_NL, risk="fwd"), scores, ONE_HOT, 0, matrix)
    torch.testing.assert_close(*(torch.autograd.grad(each, scores) for each in (found, forward)))


def posed(recipe, **options):
    x, classes = blobs(4, 5, 400)
    mask = np.eye(4, dtype=bool)[(classes + 1) % 4]
    return make_problem(recipe, x, mask, np.zeros(400, bool), 4, partial(stream, 0), **options)


def test_the_holdout_is_capped():
    problem = posed(SCL_NL, held_out_range=(0, 30))
    assert (len(problem.validation.x), len(problem.train.x)) == (30, 370)


def test_the_kept_step_is_a_validated_one_with_its_loss():
    recipe, seen = replace(SCL_NL, steps=25, validate_every=10), []
    problem = posed(recipe)
    outcome = train_one(recipe, problem, 0.0, progress=lambda run: seen.append(run.step))
    held_out = torch.tensor(outcome.best(problem.validation.x)), torch.tensor(problem.validation.labels)
    assert seen == list(range(1, 26))
    assert outcome.best_step == 25  # the loss is still falling, and the last step always counts
    assert outcome.validation == pytest.approx(training_loss(recipe, *held_out, 0).item())


def test_training_stands_still_once_the_rate_has_fallen():
    recipes = [replace(SCL_NL, steps=steps, anneal_over=10) for steps in (9, 10, 15)]
    early, end, later = (
        train(each, [posed(each)])[0][0].last.module.as_network().parameters[0] for each in recipes
    )
    assert np.array_equal(end, later) and not np.array_equal(early, end)


@pytest.mark.parametrize("change", [{"risk": "op"}, {"validation": "loss"}, {"anneal_over": 5}])
def test_the_fused_engine_refuses_what_it_would_ignore(change):
    with pytest.raises(ComplabelError, match="fused engine does not support"):
        able_engines(Recipe(Architecture(), (0.0,), **change), "fused", "cpu")[0]
