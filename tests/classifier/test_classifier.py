"""The classifier as its users meet it."""

import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator, parametrize_with_checks

from classifier.labelling import (
    MASK,
    NOT_THIS,
    TRUTH,
    X,
    accuracy,
    draw_mask,
    noisy,
    quick,
    several_labels,
    strongly_biased,
)
from complabel import ComplabelError, ComplementaryClassifier, fit_table
from complabel.classifier.choices import DEFAULTS, MODELS, OTHER_LEARNERS
from complabel.classifier.learners import fit_rows
from complabel.training import problem
from problems import blobs
from running import ROOT

NAMES = np.array(["owl", "NA", "01", "cat"])
_RANDOM = "repeated rows and weights give different random batches"
EXPECTED_FAILURES = {
    "check_classifiers_train": "it wants predictions equal to y, which here rules them out",
    "check_sample_weight_equivalence_on_dense_data": _RANDOM,
    "check_sample_weight_equivalence_on_sparse_data": _RANDOM,
}

pytestmark = pytest.mark.filterwarnings("ignore:the model predicts only", "ignore:the labels are evidently")


@parametrize_with_checks([quick(steps=2)], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["auto", *OTHER_LEARNERS])
def test_scikit_learn_checks_of_the_other_learners(model):
    check_estimator(quick(model=model, steps=2), expected_failed_checks=EXPECTED_FAILURES, on_skip=None)


@pytest.mark.parametrize(
    "method", ["auto", "scl-nl", "pc-sigmoid", "pc-ramp", "ova-sigmoid", "ova-ramp", "pl", "ml"]
)
def test_each_method_learns_from_several_labels_and_true_ones(method):
    mask = several_labels(TRUTH, 4, np.random.default_rng(0))
    assert accuracy(quick(method=method, steps=60).fit(X, mask)) > 0.85


@pytest.mark.parametrize("model", [name for name in MODELS if name != "auto"])
def test_each_model_learns_from_one_label(model):
    assert accuracy(quick(model=model, steps=200 if model.startswith("d-3") else 100).fit(X, NOT_THIS)) > 0.7


def test_labels_and_masks_give_one_model_and_the_seed_decides_it():
    first, *same, other = (
        quick(steps=5, random_state=seed).fit(X, y).network_.parameters[0]
        for y, seed in ((NOT_THIS, 0), (MASK, 0), (MASK.astype(int).tolist(), 0), (MASK, 1))
    )
    assert all(np.array_equal(first, each) for each in same)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("n_true", [1, 3, 1199, 1200])
@pytest.mark.parametrize("alpha", [None, 0.1])
def test_a_kind_of_label_may_be_rare_or_absent(n_true, alpha):
    mask = np.where(np.arange(1200)[:, None] < n_true, ~np.eye(4, dtype=bool)[TRUTH], MASK)
    model = quick(alpha=alpha and (alpha if n_true < 600 else 1 - alpha), steps=20, learning_rate=0.02)
    assert accuracy(model.fit(X, mask)) > 0.85


def test_alpha_one_ignores_complementary_labels():
    misleading = np.eye(4, dtype=bool)[TRUTH]
    misleading[:40] = ~misleading[:40]
    assert accuracy(quick(alpha=1).fit(X, misleading)) > 0.9 > accuracy(quick().fit(X, misleading))


def test_a_known_matrix_rescues_biased_labels():
    (x, truth), rng = blobs(10, 8, 4000, spread=3), np.random.default_rng(0)
    matrix = strongly_biased(rng)
    mask = draw_mask(truth, matrix, rng)
    told, untold = (quick(steps=100, transition=each).fit(x[:3000], mask[:3000]) for each in (matrix, None))
    assert accuracy(told, x, truth) > 0.9 and accuracy(untold, x, truth) < 0.7
    assert told.estimate(x[3000:], mask[3000:]).bias_warning is None
    assert untold.estimate(x[3000:], mask[3000:]).bias_warning


def test_score_estimates_the_true_accuracy_under_noise():
    x, truth = blobs(4, 6, 20_000, spread=1)
    mask = draw_mask(truth, noisy(4, 0.1), np.random.default_rng(0))
    model = quick(noise_rate=0.1).fit(x[:5000], mask[:5000])
    assert model.score(x[5000:], mask[5000:]) == pytest.approx(accuracy(model, x, truth), abs=0.04)


def test_the_better_weight_decay_is_chosen():
    assert quick(weight_decay=[1e3, 1e-3]).fit(X, NOT_THIS).weight_decay_ == 1e-3


def test_frames_and_text_classes():
    frame = pd.DataFrame(X * 1000 + 5000, columns=list("abcdef")).assign(constant=0.1)
    model = quick().fit(frame, pd.Series(NAMES[NOT_THIS], dtype="category"))
    assert list(model.classes_) == sorted(NAMES)
    assert accuracy(model, frame, NAMES[TRUTH]) > 0.85
    with pytest.raises(ComplabelError, match="feature names"):
        model.predict(frame.rename(columns={"a": "z"}))


def test_a_masks_columns_are_matched_by_name():
    mask = pd.DataFrame(MASK, columns=NAMES)
    model = quick().fit(X, mask)
    assert accuracy(model, X, NAMES[TRUTH]) > 0.85
    assert model.score(X, mask[NAMES[::-1]]) == model.score(X, NAMES[NOT_THIS])


def test_stated_classes_keep_their_order_and_need_not_be_ruled_out():
    rows = NOT_THIS != 0
    model = quick(classes=list(NAMES)).fit(X[rows], NAMES[NOT_THIS[rows]])
    assert list(model.classes_) == list(NAMES)
    assert "owl" in model.predict(X)


@pytest.mark.parametrize("y", [NAMES[NOT_THIS], MASK], ids=["labels", "mask"])
def test_a_grid_search_over_a_pipeline_prefers_the_model_that_learns(y):
    pipeline = make_pipeline(StandardScaler(), clone(quick(classes=NAMES)))
    grid = {"complementaryclassifier__weight_decay": [1e3, 1e-3]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_index_ == 1
    assert accuracy(search, X, NAMES[TRUTH]) > 0.85


@pytest.mark.parametrize("model", ["auto", "mlp"])
def test_progress_rises_to_its_total_and_the_input_is_untouched(model):
    x, seen, parameters = X[:100].astype(np.float32), [], quick(model=model, steps=4).get_params()
    fit_rows(parameters, x, MASK[:100], np.arange(100), np.ones(100), lambda *each: seen.append(each))
    done, totals = zip(*seen, strict=True)
    assert list(done) == sorted(set(done)) and set(totals) == {done[-1]}
    assert np.array_equal(x, X[:100].astype(np.float32))


def test_fitting_copies_the_rows_only_once():
    x = np.random.default_rng(0).standard_normal((100_000, 50), np.float32)
    quick(steps=1).fit(X, MASK)  # imports are not the rows' doing
    tracemalloc.start()
    quick(steps=1).fit(x, np.arange(len(x)) % 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.6 * x.nbytes


def test_by_default_every_row_is_trained_on(monkeypatch):
    """A batch of one row makes 1,200 rows too many for the usual 1,000 steps."""
    drawn, passes = [], problem._passes
    monkeypatch.setattr(problem, "_passes", lambda *a: (drawn.extend(e) or e for e in passes(*a)))
    seen, parameters = [], quick(model="linear", steps=None, batch_size=1).get_params()
    fitted = fit_rows(parameters, X, MASK, np.arange(1200), np.ones(1200), lambda done, _: seen.append(done))
    assert set(drawn[: len(seen)]) == set(range(1200))
    assert "on 1,200 rows." in next(fitted.notes(1200))


def test_fit_says_how_many_rows_too_few_steps_reach():
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(label=NOT_THIS)
    _, estimate = fit_table(frame, ruled_out="label", model="linear", steps=1)
    assert "Trained scl-nl (linear) on 512 of 960 rows." in estimate.notes


def changed(array, place, value, dtype=None):
    array = array.astype(dtype or array.dtype)
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("parameters", "x", "y", "message"),
    [
        ({"method": "pc-hinge"}, X, MASK, "method must be one of auto, ova"),
        ({"model": "tree"}, X, MASK, "model must be"),
        ({"model": "trees", "alpha": 1}, X, MASK, "alpha is for networks"),
        ({"alpha": 2}, X, MASK, "alpha must be"),
        *(({"weight_decay": each}, X, MASK, "weight_decay must be") for each in ([], -1, "a", [np.nan])),
        ({"weight_decay": 1e38}, X, MASK, "diverged"),
        ({"hidden": 10**9}, X, MASK, "hidden must be from 1 to 100,000"),
        ({"hidden": 5, "model": "linear"}, X, MASK, "unless the model is mlp"),
        ({"dropout": 1}, X, MASK, "dropout must be"),
        ({"learning_rate": 0}, X, MASK, "learning_rate must be"),
        ({"device": "abacus"}, X, MASK, "cannot use the device abacus"),
        ({"method": "supervised"}, X, MASK, "method must be one of auto"),
        ({"steps": 0}, X, MASK, "steps must be"),
        ({"batch_size": 0.5}, X, MASK, "batch_size must be"),
        ({"validation_fraction": 1}, X, MASK, "validation_fraction must be"),
        ({"random_state": -1}, X, MASK, "random_state must be"),
        ({"method": "pl", "transition": noisy(4)}, X, MASK, "needs scl-nl"),
        ({"noise_rate": 0.3}, X, MASK, "below 1/4"),
        ({"classes": [0, 1, 2, 2]}, X, NOT_THIS, "class 2 is listed twice"),
        ({"classes": "abc"}, X, NOT_THIS, "must be a list"),
        ({"classes": range(3000)}, X, NOT_THIS, "2 to 2000 classes"),
        ({"classes": range(4)}, X, changed(NOT_THIS, 7, 9), "row 7 of y has the label 9"),
        ({"classes": range(3)}, X, MASK, "4 columns for 3 classes"),
        ({"classes": list("abcd")}, X, pd.DataFrame(MASK, columns=NAMES), "are not the classes"),
        ({"alpha": 1}, X, changed(MASK, 0, ~MASK[0]), "only one row"),
        ({}, X, changed(NAMES[NOT_THIS], 5, np.nan, object).tolist(), "row 5 of y has no label"),
        ({}, X, changed(NOT_THIS, 5, "owl", object), "all text or all numbers"),
        ({}, X, changed(MASK, 5, True), "row 5 .* every class"),
        ({}, X, changed(MASK, 5, False), "row 5 .* no class"),
        ({}, X, changed(MASK, (5, 0), 2, int), "row 5 .* other values"),
        ({}, X, changed(MASK, (5, 0), pd.NA, object), "row 5 .* other values"),
        ({}, X, [[0], [1, 2]] * 600, "differ in length"),
        ({}, X, MASK[1:], "1200 labels"),
        ({}, X[:9], MASK[:9], "too few rows"),
        ({}, changed(X, (3, 2), np.nan), MASK, "row 3, column 2 of X is missing"),
        ({}, changed(X, (3, 2), 1e300, float), MASK, "row 3, column 2 of X is infinite"),
        ({}, changed(X, (3, 2), "owl", object), MASK, "cannot use X"),
    ],
)
def test_bad_input(parameters, x, y, message):
    model = quick(**parameters)
    with pytest.raises(ComplabelError, match=message):
        model.fit(x, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize("shortcut", ["steps=20, ", pytest.param("", marks=pytest.mark.slow)])
def test_the_documented_example_and_parameters(shortcut):
    page, names = (ROOT / "docs/classifier.md").read_text(encoding="utf-8"), {}
    code = re.search("```python\n(.*?)```", page, re.DOTALL)[1]
    exec(code.replace("Classifier(", f"Classifier({shortcut}"), names)
    true_accuracy = accuracy(names["model"], names["X"][1400:], names["y"][1400:])
    assert true_accuracy > 0.85  # chance is 0.1
    assert names["estimate"].low < true_accuracy < names["estimate"].high
    assert ComplementaryClassifier().get_params() == DEFAULTS
    assert [name for name in (*DEFAULTS, *MODELS) if f"`{name}`" not in page] == []
