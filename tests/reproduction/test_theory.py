"""The bounds, and the measurements that are held against them."""

from dataclasses import replace
from math import exp

import numpy as np
import pytest
import torch

from complabel.reproduction import measure
from complabel.reproduction.claims import biased_losses
from complabel.reproduction.theory import (
    LIPSCHITZ,
    Convergence,
    Design,
    deviation_bound,
    rates,
    read_theory,
    write_theory,
)
from reproduction.made_up import THEORY
from running import ROOT

SMALL = Design(points_per_class=10, draws=2000, sizes=(100, 10_000), repeats=4, starts=2, steps=60)


@pytest.fixture(scope="module")
def theory():
    return measure.measure(0, SMALL)


@pytest.mark.parametrize(("form", "expected"), [("ova", 1 + 0.8), ("pc", 8 + 1.6)])
def test_lemma_5(form, expected):
    """By hand, for K = 5, n = 100, a complexity of 0.1, L = 1/4 and ln(2/delta) = 2."""
    assert deviation_bound(form, 5, 100, 0.1, 0.25, 2 * exp(-2)) == pytest.approx(expected)


def test_the_bounds_are_those_of_the_design(theory):
    lemma, theorem, *_ = rates(theory)
    assert lemma.bounds[0] == pytest.approx(deviation_bound("ova", 3, 100, 4 / 10, 0.25, 0.05))
    assert theorem.bounds == pytest.approx(2 * lemma.bounds)


def test_the_lipschitz_constants_are_the_losses_steepest_slopes(theory):
    for name, constant in LIPSCHITZ.items():
        slopes = np.diff(theory.losses[name]) / np.diff(theory.margins)
        assert np.abs(slopes).max() == pytest.approx(constant, rel=0.01)


def test_measurements_are_seeded_and_survive_their_file(theory, tmp_path):
    write_theory(tmp_path / "theory.json", theory)
    assert read_theory(tmp_path / "theory.json") == measure.measure(0, SMALL)


def test_the_theory_holds(theory):
    assert biased_losses(theory) == []
    for rate in rates(theory):
        assert (rate.violations, rate.values.size) == (0, 8)
        assert rate.values.min() > 0  # no fitted model beats the best one
        assert rate.slope < -0.3


def test_labels_that_are_not_uniform_show_as_bias(monkeypatch):
    monkeypatch.setattr(
        measure,
        "uniform_complementary_labels",
        lambda true, k, rng: (true == 0) * rng.integers(1, k, true.shape),
    )
    assert len(biased_losses(measure.measure(0, replace(SMALL, steps=1)))) == 4


def test_descent_stays_in_the_class_and_finds_its_minimum():
    direction = torch.tensor([[3.0, 4.0], [0.0, -1.0]])
    found = measure.minimise(lambda weights: (weights * direction).sum((-2, -1)), torch.zeros(1, 2, 2), SMALL)
    np.testing.assert_allclose(found, -SMALL.weight_norm * np.array([[0.6, 0.8], [0, -1]]), atol=1e-5)
    assert measure.draw_population(0, SMALL).features.norm(dim=1).max() <= 1 + 1e-12


def test_slopes_and_violations_are_read_from_the_measurements(theory):
    errors, deviations = [[1 / n] * 4 for n in SMALL.sizes], [[0.5] * 4] * 2
    flat, falling = rates(replace(theory, convergence=[Convergence("ova", errors, deviations)]))
    assert (falling.slope, falling.pace, falling.violations) == (pytest.approx(-1), "faster than", 0)
    assert (flat.slope, flat.pace, flat.violations) == (pytest.approx(0), "slower than", 4)


def test_the_committed_record_has_the_current_design():
    assert read_theory(ROOT / THEORY).design == Design()
