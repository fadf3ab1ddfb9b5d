"""A pickle names a function by the module that it had in its release."""

import pickle
from pathlib import Path

import pytest
import torch

import complabel


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("labels", "uniform_complementary_labels"),
        ("labels", "draw_complementary_labels"),
        ("transitions", "transition_matrix"),
        ("methods.method", "make_method"),
        ("models", "make_model"),
        ("losses", "ramp_loss"),
        ("risks", "unbiased_risk"),
    ],
)
def test_a_function_pickled_by_the_first_release_is_todays(module, name):
    assert pickle.loads(f"ccomplabel.{module}\n{name}\n.".encode()) is getattr(complabel, name)


@pytest.mark.parametrize("release", ["1eeaf34", "299fb0a"])
def test_a_method_pickled_by_a_release_gives_the_loss_that_it_gave_then(release):
    scores, ruled_out, methods = pickle.loads(
        Path(__file__).with_name(f"methods-{release}.pickle").read_bytes()
    )
    assert len(methods) >= 4
    for method, loss in methods:
        torch.testing.assert_close(method.loss(scores, ruled_out), loss)
