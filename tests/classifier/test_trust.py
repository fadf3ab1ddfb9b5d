"""Intervals count items, and are withheld where the labels break the assumption."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from classifier.labelling import (
    draw_mask,
    estimate_accuracy,
    noisy,
    predictions_at,
    several_labels,
    strongly_biased,
)
from complabel.estimate import checks
from complabel.estimate.from_labels import point_estimate
from complabel.estimate.labelled_rows import measure_labels
from complabel.tables.items import find_items

SLOW = pytest.mark.slow


def assert_covers(found, accuracy, widest):
    """A file that is marked untrusted counts by its interval too, so warnings cannot buy coverage."""
    coverage = np.mean([each.low <= accuracy <= each.high for each in found])
    alarms = np.mean([not each.trusted for each in found])
    width = np.median([each.high - each.low for each in found])
    print(f"coverage {coverage:.3f}, warnings {alarms:.3f}, median width {width:.2f}")
    assert coverage >= 0.93 and alarms <= 0.06 and width < widest


def crowd(rng, k, count, accuracy, answers):
    """Each of `count` items has 1 to 14 answers: "not", "yes/no", or "copies" of one label."""
    truth, items = rng.integers(k, size=count), np.repeat(np.arange(count), rng.integers(1, 15, count))
    mask = draw_mask(truth[items], noisy(k), rng, 1 / k if answers == "yes/no" else 0)
    if answers == "copies":
        mask = draw_mask(truth, noisy(k), rng)[items]
    return estimate_accuracy(predictions_at(accuracy, truth, k, rng)[items], mask, items=items)


@pytest.mark.parametrize(
    ("k", "count", "accuracy", "answers"),
    [
        (3, 50, 0.6, "not"),
        *(
            pytest.param(k, count, accuracy, answers, marks=SLOW)
            for k, count, accuracy in [(3, 60, 0.9), (4, 200, 0.5), (10, 200, 0.85)]
            for answers in ("not", "yes/no", "copies")
        ),
    ],
)
def test_coverage_on_crowd_files(k, count, accuracy, answers):
    rng = np.random.default_rng([k, count])
    assert_covers(
        [crowd(rng, k, count, accuracy, answers) for _ in range(200)],
        accuracy,
        0.8 if answers == "copies" else 0.5,
    )


def test_what_is_measured():
    rng = np.random.default_rng(0)
    truth, rows = rng.integers(10, size=5000), np.arange(5000)
    even = measure_labels(truth, draw_mask(truth, noisy(10, 0.04), rng), rows)
    assert not even.is_biased and even.noise_rate == pytest.approx(0.04, abs=0.01)
    matrix = strongly_biased(rng)
    uneven = measure_labels(truth, draw_mask(truth, matrix, rng), rows)
    assert uneven.is_biased and np.abs(uneven.matrix - matrix).max() < 0.07
    assert measure_labels(np.where(rows < 29, truth, -1), draw_mask(truth, noisy(10), rng), rows) is None


def test_a_class_that_is_never_named():
    labels = np.random.default_rng(0).integers(3, size=300)
    found = estimate_accuracy(np.full(300, 3), np.eye(4, dtype=bool)[labels], names="abcd")
    assert (found.accuracy, found.upper_bound, found.trusted) == (1, 1, False)
    assert str(found).startswith("Warning: the labels are evidently not uniform: 'd' is never ruled out")
    assert "Estimated accuracy" not in str(found) and "Neither is an accuracy" in str(found)
    assert "only 1 of the 4 classes" in found.class_warning


def test_candidates_that_come_in_pairs():
    rng = np.random.default_rng(0)
    truth, one_hot = rng.integers(12, size=100), np.eye(12, dtype=bool)
    paired = ~(one_hot[truth] | one_hot[truth ^ 1])
    assert "both left as candidates" in estimate_accuracy(truth, paired).bias_warning


@pytest.mark.parametrize("draws", [100, pytest.param(1000, marks=SLOW)])
def test_random_candidates_and_unequal_classes_seldom_raise_an_alarm(draws):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(draws):
        truth = rng.choice(8, 400, p=[0.65, *[0.05] * 7])
        alarms += not estimate_accuracy(
            predictions_at(0.7, truth, 8, rng), several_labels(truth, 8, rng)
        ).trusted
    print(f"warnings {alarms / draws:.3f}")
    assert alarms <= 0.06 * draws


def test_a_noise_rate_that_is_too_high_is_noticed():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=2000)
    assert not estimate_accuracy(truth, draw_mask(truth, noisy(4), rng), noise_rate=0.1).trusted


@pytest.mark.parametrize(("yes", "is_chosen"), [(250, False), (270, False), (700, True), (60, True)])
def test_questions_that_were_chosen(yes, is_chosen):
    answers = np.where(np.arange(1000) < yes, 1, -1)
    assert bool(checks.in_the_answers(answers, np.arange(1000), 4)) == is_chosen


def test_weights_count_as_repeated_rows_do():
    rng = np.random.default_rng(0)
    truth, weights = rng.integers(5, size=200), rng.integers(1, 4, size=200)
    predictions, mask = predictions_at(0.7, truth, 5, rng), several_labels(truth, 5, rng)
    repeated = point_estimate(predictions.repeat(weights), mask.repeat(weights, 0), noisy(5))
    assert estimate_accuracy(predictions, mask, weights=weights).accuracy == pytest.approx(repeated)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_items_come_from_equal_features_and_from_groups(form):
    x = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)[[0, 1, 0, 2, 3, 4, 5]]
    x[0, 0], x[2, 0] = 0.0, -0.0
    assert find_items(form(x))[0].tolist() == [0, 1, 0, 2, 3, 4, 5]
    assert find_items(form(x), np.array([-1, -1, 1, 1, 0, 2, 0]))[0].tolist() == [0, 1, 0, 0, 2, 3, 2]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_rows_that_are_equal_by_chance_stay_apart(form):
    rng = np.random.default_rng(0)
    few_columns, many_columns = (rng.integers(2, size=(300, d)).astype(np.float32) for d in (6, 40))
    assert find_items(form(few_columns))[0].max() == 299
    assert find_items(form(many_columns[:30].repeat(10, 0)))[0].max() == 29
