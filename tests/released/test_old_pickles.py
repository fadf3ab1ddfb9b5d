"""A pickle names a function by the module that it had in its release."""

import pickle

import pytest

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
