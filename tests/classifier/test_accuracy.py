"""The estimate is unbiased, its interval holds its level, and the warning fires when it should."""

import numpy as np
import pytest
from scipy.stats import binomtest

from classifier.labelling import (
    draw_mask,
    estimate_accuracy,
    noisy,
    predictions_at,
    several_labels,
    strongly_biased,
)
from complabel import ComplabelError
from complabel.estimate.intervals import Sample
from complabel.labels.model import check_label_model

STRONG = strongly_biased(np.random.default_rng(0))
SKEWED = np.array([[0.02, 0.78, 0.2], [0.3, 0.0, 0.7], [0.6, 0.35, 0.05]])
# A name -> the options, and the share of true labels (None: several labels a row).
MIXES = {
    "yes/no": lambda k: ({}, 1 / k),
    "rare true labels": lambda k: ({}, 0.02),
    "several": lambda k: ({}, None),
    "noise": lambda k: ({"noise_rate": 0.04}, 0),
    "noise and true labels": lambda k: ({"noise_rate": 0.04}, 0.1),
    "matrix": lambda k: ({"transition": STRONG if k == 10 else SKEWED}, 0),
    "matrix and true labels": lambda k: ({"transition": STRONG if k == 10 else SKEWED}, 0.1),
}


def estimates(draws, k, n, accuracy, options=None, true_share=0, actual=None):
    options, rng = options or {}, np.random.default_rng([k, n])
    if actual is None:
        actual = options.get("transition", noisy(k, options.get("noise_rate", 0)))
    for _ in range(draws):
        truth = rng.integers(k, size=n)
        mask = (
            several_labels(truth, k, rng) if true_share is None else draw_mask(truth, actual, rng, true_share)
        )
        yield estimate_accuracy(predictions_at(accuracy, truth, k, rng), mask, **options)


def assert_honest(found, accuracy):
    found = list(found)
    coverage = np.mean([each.low <= accuracy <= each.high for each in found])
    alarms = np.mean([each.bias_warning is not None for each in found])
    print(f"coverage {coverage:.3f}, warnings {alarms:.3f}")
    assert coverage >= 0.93
    assert alarms <= 0.06
    points = np.array([each.accuracy for each in found])
    assert abs(points.mean() - accuracy) < 4 * points.std() / len(points) ** 0.5


@pytest.mark.parametrize("k", [pytest.param(3, marks=pytest.mark.slow), 10])
@pytest.mark.parametrize("n", [100, pytest.param(5000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("accuracy", [pytest.param(0.6, marks=pytest.mark.slow), 0.95])
def test_coverage_with_uniform_labels(k, n, accuracy):
    assert_honest(estimates(1000, k, n, accuracy), accuracy)


@pytest.mark.slow
@pytest.mark.parametrize("mix", MIXES)
@pytest.mark.parametrize(("k", "n", "accuracy"), [(3, 30, 0.6), (10, 100, 0.95)])
def test_coverage_with_other_labels(mix, k, n, accuracy):
    assert_honest(estimates(500, k, n, accuracy, *MIXES[mix](k)), accuracy)


@pytest.mark.parametrize("mix", MIXES)
def test_the_advised_rows_give_two_points_around_the_truth(mix):
    (pilot,) = estimates(1, 10, 20_000, 0.85, *MIXES[mix](10))
    (found,) = estimates(1, 10, pilot.rows_for_two_points, 0.85, *MIXES[mix](10))
    assert (found.high - found.low) / 2 == pytest.approx(0.02, rel=0.15)
    assert found.accuracy == pytest.approx(0.85, abs=0.035)


@pytest.mark.parametrize("hits", [0, 1, 4, 30])
def test_one_uniform_label_a_row_gives_the_exact_binomial_interval(hits):
    found = estimate_accuracy((np.arange(100) >= hits).astype(int), np.eye(10, dtype=bool)[[0] * 100])
    exact = binomtest(hits, 100).proportion_ci()
    assert found.accuracy == pytest.approx(1 - 9 * hits / 100)
    assert [found.low, found.high] == pytest.approx(np.clip([1 - 9 * exact.high, 1 - 9 * exact.low], 0, 1))


@pytest.mark.parametrize("counts", [(0, 5, 0, 40), (1, 2, 0, 0), (3, 9, 2, 80), (4, 0, 7, 0)])
def test_the_saddlepoint_gives_the_dirichlet_quantile(counts):
    values, weights = np.array([0.0, 1, -8, 1]), np.array([1, 1, 0.1, 0.1])
    sample, rng = Sample(values, weights, np.array(counts)), np.random.default_rng(0)
    for sign, bound in zip((-1, 1), sample.interval(0.95), strict=True):
        terms = sign * weights * (values - bound)
        sums = rng.gamma(sample.counts + np.eye(4)[terms.argmax()], size=(100_000, 4)) @ terms
        assert (sums > 0).mean() == pytest.approx(0.025, abs=0.003) or bound in (values.min(), values.max())


@pytest.mark.parametrize("options", [{}, {"noise_rate": 0.04}, {"transition": STRONG}])
def test_both_kinds_of_label_beat_either_alone(options):
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=20_000)
    matrix = options.get("transition", noisy(10, options.get("noise_rate", 0)))
    mask, predicted = draw_mask(truth, matrix, rng, 0.1), predictions_at(0.8, truth, 10, rng)
    is_true = mask.sum(1) == 9
    both, *alone = (
        estimate_accuracy(predicted[rows], mask[rows], **options) for rows in (slice(None), is_true, ~is_true)
    )
    assert (both.rows, both.true_rows) == (20_000, is_true.sum())
    assert both.high - both.low < min(each.high - each.low for each in alone)


def test_two_classes_are_true_labels_unless_noise_is_stated():
    (clean,) = estimates(1, 2, 20_000, 0.9)
    (corrected,) = estimates(1, 2, 20_000, 0.9, {"noise_rate": 0.2})
    assert (clean.true_rows, corrected.true_rows) == (20_000, 0)
    assert [clean.accuracy, corrected.accuracy] == pytest.approx([0.9, 0.9], abs=0.02)


@pytest.mark.parametrize("draws", [200, pytest.param(1000, marks=pytest.mark.slow)])
def test_the_warning_tells_strong_bias_from_uniform_labels(draws):
    def rate(found):
        return np.mean([each.bias_warning is not None for each in found])

    rng = np.random.default_rng(1)
    uniform = rate(estimates(draws, 10, 3000, 0.9))
    biased = rate(
        each
        for accuracy in (0.25, 0.9) * 5
        for each in estimates(draws // 10, 10, 3000, accuracy, actual=strongly_biased(rng))
    )
    print(f"warnings: uniform {uniform:.3f}, biased {biased:.3f}")
    assert uniform <= 0.06
    assert biased >= 0.95


def test_the_warning_sees_a_wrong_matrix():
    (found,) = estimates(1, 3, 3000, 0.9, {"transition": noisy(3)}, actual=SKEWED)
    assert "not drawn from the transition matrix" in found.bias_warning


def test_true_labels_expose_unstated_noise():
    (found,) = estimates(1, 10, 5000, 0.9, true_share=0.1, actual=noisy(10, 0.04))
    assert "rows with a true label give" in found.bias_warning


@pytest.mark.parametrize(
    ("noise_rate", "transition", "message"),
    [
        *((rate, None, "below 1/3") for rate in (-0.1, 1 / 3, np.nan, "0.1")),
        (0.1, noisy(3), "not both"),
        (0, np.eye(3)[:2], "must be square"),
        (0, [[0, 1], [1]], "must be square"),
        (0, SKEWED.T, "row 1 of 3 .* sums to 0.92"),
        (0, [[0, 0.5, 0.5], [1.5, 0, -0.5], [0.5, 0.5, 0]], "row 2 of 3 .* -0.5"),
        (0, np.full((3, 3), np.nan), "not a probability"),
        (0, [[0, 0, 1], [0, 0, 1], [0.5, 0.5, 0]], "singular"),
    ],
)
def test_impossible_label_models(noise_rate, transition, message):
    with pytest.raises(ComplabelError, match=message):
        check_label_model(3, noise_rate, transition)


def test_a_rounded_matrix_is_accepted():
    assert check_label_model(4, 0, noisy(4).round(2)) == pytest.approx(noisy(4))
