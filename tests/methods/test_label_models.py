"""Transition matrices, and the labels that are drawn from them."""

import numpy as np
import pytest
from scipy.stats import chisquare

from complabel import ComplabelError, draw_complementary_labels, transition_matrix

BIASES = ["uniform", "weak", "strong"]
CLASSES = np.arange(60_000) % 5


@pytest.mark.parametrize(("bias", "levels"), [("weak", [0.25, 0.30, 0.45]), ("strong", [0.01, 0.24, 0.75])])
def test_ten_classes_have_three_wrong_ones_at_each_of_libclls_levels(bias, levels):
    matrix = transition_matrix(10, bias, rng=0)
    np.testing.assert_allclose(np.sort(matrix), [[0, *np.repeat(levels, 3) / 3]] * 10)
    assert np.array_equal(matrix, transition_matrix(10, bias, rng=0))
    assert not np.array_equal(matrix, transition_matrix(10, bias, rng=1))


@pytest.mark.parametrize("bias", BIASES)
@pytest.mark.parametrize("n_classes", [2, 3, 4, 5, 26])
@pytest.mark.parametrize("noise", [0, 0.03])
def test_any_number_of_classes_gives_an_invertible_stochastic_matrix(bias, n_classes, noise):
    for seed in range(20):
        matrix = transition_matrix(n_classes, bias, noise, seed)
        np.testing.assert_allclose(matrix.sum(1), 1)
        assert matrix.min() >= 0 and set(matrix.diagonal()) == {noise}
        assert np.linalg.matrix_rank(matrix) == n_classes


@pytest.mark.parametrize("bias", BIASES)
def test_labels_follow_the_matrix(bias):
    matrix = transition_matrix(5, bias, 0.04, rng=0)
    counts = np.bincount(5 * CLASSES + draw_complementary_labels(CLASSES, matrix, 0), minlength=25)
    assert chisquare(counts, 12_000 * matrix.ravel(), ddof=4).pvalue > 0.001


def test_a_label_with_no_chance_is_never_drawn():
    for matrix, expected in ((np.roll(np.eye(5), 1, 1), (CLASSES + 1) % 5), (np.eye(5), CLASSES)):
        assert np.array_equal(draw_complementary_labels(CLASSES, matrix, 0), expected)


@pytest.mark.parametrize("per_row", [2, 4])
@pytest.mark.parametrize("noise", [0, 0.04])
def test_several_labels_differ_and_noise_stays_their_share(per_row, noise):
    matrix = transition_matrix(5, noise=noise)
    masks = draw_complementary_labels(CLASSES, matrix, 0, per_row)
    assert set(masks.sum(1)) == {per_row}
    shares = [masks[k == CLASSES].mean(0) / per_row for k in range(5)]
    np.testing.assert_allclose(shares, matrix, atol=0.008)
    assert noise or not masks[np.arange(len(CLASSES)), CLASSES].any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: transition_matrix(1), "at least 2 classes"),
        (lambda: transition_matrix(4, "mild"), "unknown bias 'mild'; valid: uniform, weak, strong"),
        (lambda: transition_matrix(4, noise=0.25), "below 1/4"),
        (lambda: draw_complementary_labels([0], [[0, 1, 0], [1, 0, 0]]), r"square.* \(2, 3\)"),
        (lambda: draw_complementary_labels([0], [[0, 1], [-1, 2]]), "row 2 .* holds -1"),
        (lambda: draw_complementary_labels([0], [[0, 1], [np.nan, 1]]), "row 2 .* holds nan"),
        (lambda: draw_complementary_labels([2], [[0, 1], [1, 0]]), "integers from 0 to 1"),
        (lambda: draw_complementary_labels([0], transition_matrix(3), per_row=3), "1 to 2 labels, not 3"),
        (
            lambda: draw_complementary_labels([0], np.roll(np.eye(3), 1, 1), per_row=2),
            "too few wrong classes",
        ),
        (
            lambda: draw_complementary_labels([0], 0.4 * np.eye(3) + 0.2, per_row=2),
            "true class is too likely",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ComplabelError, match=message):
        call()
