"""A user's method or loss, named as module:function."""

from dataclasses import replace

import numpy as np
import pytest

from complabel.errors import ComplabelError
from complabel.labels.transitions import transition_matrix
from complabel.training.engines import train
from complabel.training.recipe import Recipe
from problems import MODELS, blob_problem

FUNCTIONS = """
import torch
from torch.nn.functional import cross_entropy

def by_row(scores, labels):
    return cross_entropy(-scores, labels, reduction="none")

def by_batch(scores, labels):
    loss = cross_entropy(scores.neg_(), labels.clone())
    labels.zero_()
    return loss

def branching(scores, labels):
    return by_row(scores, labels) if scores.isfinite().all() else scores.sum()

def counting(scores, labels):
    return by_row(scores, labels).sum() / int(labels.numel() + 0 * labels.max())

def forward(scores, labels, context):
    return -(scores.softmax(1) @ context.transition)[range(len(labels)), labels].log()

def of_masks(scores, ruled_out):
    return -(scores.softmax(1) * ~ruled_out).sum(1).log()

def ordinary(scores, classes):
    return cross_entropy(scores, classes, reduction="none")

def sigmoid(z):
    return torch.sigmoid(-z)

def hinge(z):
    return torch.relu(1 - z)

def by_class(scores, labels):
    return scores.sum(0)

def number(scores, labels):
    return scores.sum().item()

def detached(scores, labels):
    return scores.detach().sum()

constant = 3
"""


@pytest.fixture(autouse=True)
def own_functions(users_module):
    users_module("own_functions", FUNCTIONS)


def weights(risk, loss="", **choices):
    names = (name.replace(":", "own_functions:") for name in (risk, loss))
    recipe = Recipe(MODELS["linear"], (1e-4, 0.1), *names, steps=20, validate_every=10, **choices)
    problems = [
        replace(blob_problem(recipe, seed=seed), transition=transition_matrix(4, "weak", rng=seed))
        for seed in (0, 1)
    ]
    return [outcome.last.parameters[0] for trial in train(recipe, problems) for outcome in trial]


@pytest.mark.parametrize(
    ("own", "built_in"),
    [
        ([":by_row"], ["op"]),
        ([":by_batch"], ["op"]),
        ([":forward"], ["fwd"]),
        (["ure-ga", ":ordinary"], ["ure-ga", "cross-entropy"]),
        (["pc", ":sigmoid"], ["pc", "sigmoid"]),
    ],
    ids=str,
)
def test_it_trains_as_its_built_in_twin_does(own, built_in):
    np.testing.assert_allclose(weights(*own), weights(*built_in), atol=1e-5)


def test_a_function_that_takes_masks_gets_them_for_single_labels_too():
    np.testing.assert_allclose(weights(":of_masks", takes_masks=True), weights("scl-nl"), atol=1e-5)


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ([":by_class"], r"one for each of the 100 rows; got the shape \[4\]"),
        ([":number"], "must return a tensor .* got float"),
        ([":detached"], "has no gradient"),
        ([":hinge"], r"must take \(scores, labels\), not \(z\)"),
        ([":constant"], "must be a function, not int"),
        ([":absent"], "cannot load the method own_functions:absent"),
        (["pc", ":hinge"], r"l\(z\) \+ l\(-z\) = 1, and hinge is not one"),
    ],
    ids=str,
)
def test_a_faulty_one_is_named_before_the_first_update(own, message, monkeypatch):
    monkeypatch.setattr("complabel.training.fused.engine.FusedTrial.end_chunk", None)
    with pytest.raises(ComplabelError, match=message):
        weights(*own)


@pytest.mark.parametrize("name", [":branching", ":counting"])
def test_one_that_cannot_be_batched_says_so_once_and_trains_alike(name, capsys):
    expected = weights(":by_row")
    assert not capsys.readouterr().err
    np.testing.assert_allclose(weights(name), expected, atol=1e-5)
    (line,) = capsys.readouterr().err.splitlines()
    assert f"own_functions{name} is called for one run at a time" in line and "cannot batch it: " in line
