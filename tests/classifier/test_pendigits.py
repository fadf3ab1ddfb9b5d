"""The default classifier on PENDIGITS, whose test rows come from other writers."""

import numpy as np
import pytest

from classifier.labelling import draw_mask, noisy
from complabel import ComplementaryClassifier
from running import MIRROR, needs_mirror

pytestmark = [pytest.mark.slow, needs_mirror]


def mean_accuracy(true_share, only_true_labels=False):
    train, test = (np.loadtxt(MIRROR / f"pendigits.{part}.gz", int, delimiter=",") for part in ("tra", "tes"))
    accuracies = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        # As `complabel fit`, which keeps a fifth of the rows for its estimate.
        rows = rng.permutation(train)[: len(train) * 4 // 5]
        mask = draw_mask(rows[:, -1], noisy(10), rng, true_share)
        used = mask.sum(1) == 9 if only_true_labels else slice(None)
        model = ComplementaryClassifier(random_state=seed).fit(rows[used, :-1], mask[used])
        accuracies.append((model.predict(test[:, :-1]) == test[:, -1]).mean())
    print(np.round(accuracies, 4), np.mean(accuracies))
    return np.mean(accuracies)


def test_one_complementary_label_a_row():
    assert mean_accuracy(0) >= 0.87


def test_the_no_answers_do_no_harm():
    assert mean_accuracy(0.1) >= mean_accuracy(0.1, only_true_labels=True)
