"""Splits, labels and runs of one cell, on the digits."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from complabel.config.specs import JobSpec, SplitSpec
from complabel.data import store
from complabel.data.dataset import Dataset
from complabel.experiments.labelling import draw_labels
from complabel.experiments.runs import train_job, trial_problem
from complabel.experiments.splits import split_rows
from complabel.labels.model import LabelModel
from complabel.seeds import stream
from complabel.training.problem import problem_from_rows
from complabel.training.recipe import Architecture, Recipe
from planning import plan_of
from running import TINY

SPLIT = SplitSpec(2017, "digits", "", ("7", "1", "4"), 60, 30, "features", (0, 1, 2), "")
RECIPE = Recipe(Architecture(3), (1e-4, 0.1), alpha=0.5, steps=300, learning_rate=0.01)
CELL = JobSpec(SPLIT, 15, RECIPE, 0.25, "normal", "fused", "cpu", None)


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    source, path = {"source": "builtin", "name": "digits"}, tmp_path_factory.mktemp("data") / "digits.npz"
    store.fetch(source, path, None)
    return store.read(path)


def run(spec, dataset, change=lambda split, labels: (split, labels)):
    split, truth = split_rows(spec.split, dataset)
    runs = train_job(spec, *change(split, draw_labels(spec.split, spec.ordinary, truth)))
    return [replace(each, seconds=0) for each in runs]


@pytest.mark.parametrize("n_train", [None, 900])
def test_rows_are_balanced_disjoint_and_from_their_pool(n_train):
    rows = np.arange(1500)
    dataset = Dataset(rows[:, None].astype(np.float32), rows % 10, tuple("0123456789"), n_train)
    split, truth = split_rows(SPLIT, dataset)
    for position in range(3):
        train, test = (
            split.pool[each[position], 0].astype(int) for each in (split.train_rows, split.test_rows)
        )
        assert len({*train, *test}) == 3 * 90
        assert np.array_equal(np.array([7, 1, 4])[truth[position]], train % 10)
        assert np.array_equal(np.array([7, 1, 4])[split.test_classes[position]], test % 10)
        assert np.bincount(truth[position]).tolist() == [60] * 3
        assert n_train is None or train.max() < n_train <= test.min()
    assert set(split.train_rows[0]) != set(split.train_rows[1])


def test_features_are_standardised_with_the_training_rows_alone(digits):
    split, _ = split_rows(SPLIT, digits)
    raw, raw_test = split.pool[split.train_rows[1]], split.pool[split.test_rows[1]]
    spread = raw.std(0)
    assert (spread == 0).any()
    expected = (raw_test - raw.mean(0)) / np.where(spread == 0, 1, spread)
    np.testing.assert_allclose(split.features(SPLIT, 1, split.test_rows), expected, atol=1e-4)
    by_row = split.features(replace(SPLIT, standardise="rows"), 1, split.test_rows)
    np.testing.assert_allclose([by_row.mean(1), by_row.std(1) - 1], 0, atol=1e-5)


@pytest.mark.parametrize(
    ("n_train", "train", "test", "sizes"),
    [
        (900, None, None, (270, 180)),
        (900, 60, None, (180, 180)),
        (None, None, 30, (360, 90)),
        (None, 60, None, (180, 270)),
    ],
)
def test_all_takes_every_row_that_is_left(n_train, train, test, sizes):
    rows = np.arange(1500)
    dataset = Dataset(rows[:, None].astype(np.float32), rows % 10, tuple("0123456789"), n_train)
    split, _ = split_rows(replace(SPLIT, train=train, test=test), dataset)
    assert (len(set(split.train_rows[0])), len(set(split.test_rows[0]))) == sizes
    assert len({*split.train_rows[0], *split.test_rows[0]}) == sum(sizes)


def test_unit_scaling_puts_pixels_between_0_and_1(digits):
    spec = replace(SPLIT, standardise="unit")
    split, _ = split_rows(spec, digits)
    assert np.array_equal(split.features(spec, 0, split.test_rows), split.pool[split.test_rows[0]] / 16)


def test_a_method_is_given_the_very_matrix_behind_its_trials_labels():
    spec, truth = replace(SPLIT, trials=(0, 5)), np.tile(np.arange(40_000) % 4, (2, 1))
    labels = draw_labels(spec, 0, truth, LabelModel("strong", 0.1))
    assert not np.array_equal(*labels.transitions)
    for drawn, matrix in zip(labels.labels, labels.transitions, strict=True):
        np.testing.assert_allclose(
            np.bincount(4 * truth[0] + drawn).reshape(4, 4) / 10_000, matrix, atol=0.02
        )


def test_the_matrix_and_the_priors_reach_the_engine(digits):
    split, truth = split_rows(SPLIT, digits)
    labels = draw_labels(SPLIT, 15, truth, LabelModel("weak"))
    problem = trial_problem(replace(CELL, priors=(0.2, 0.3, 0.5)), split, labels, 2)
    assert np.array_equal(problem.transition, labels.transitions[2]) and problem.priors == (0.2, 0.3, 0.5)


def test_ordinary_labels_mix_with_several_complementary_ones(digits):
    spec = replace(
        CELL, engine="torch", split=replace(SPLIT, classes=tuple("7140")), recipe=replace(RECIPE, steps=100)
    )
    split, truth = split_rows(spec.split, digits)
    labels = draw_labels(spec.split, 15, truth, LabelModel(per_row=2))
    assert np.array_equal(labels.labels.sum(2), 2 + labels.is_ordinary)
    assert not np.take_along_axis(labels.labels, truth[..., None], 2).any()
    assert np.mean([each.test_correct / each.test_count for each in train_job(spec, split, labels)]) > 0.8


def test_training_inputs_hold_no_true_class_of_a_complementary_row(digits):
    in_order = np.argsort(digits.labels, kind="stable")
    split, truth = split_rows(
        SPLIT, replace(digits, features=digits.features[in_order], labels=digits.labels[in_order])
    )
    labels = draw_labels(SPLIT, 15, truth)
    assert np.array_equal(labels.labels == truth, labels.is_ordinary)
    assert np.bincount(truth[0][labels.is_ordinary[0]]).tolist() == [15] * 3
    assert set(vars(split)) == {"pool", "train_rows", "test_rows", "test_classes", "centre", "scale", "items"}
    for order in (np.arange(180), np.argsort(split.train_rows[0])):
        assert np.mean(np.diff(truth[0][order]) == 0) < 0.5  # a sorted order would give 0.99


def test_scrambling_the_test_rows_changes_no_selection(digits):
    def scramble(split, labels):
        return replace(
            split, test_classes=np.random.default_rng(0).permuted(split.test_classes, axis=1)
        ), labels

    for honest, scrambled in zip(run(CELL, digits), run(CELL, digits, scramble), strict=True):
        assert (honest.best_step, honest.validation) == (scrambled.best_step, scrambled.validation)
        assert honest.test_correct > 70 > 45 > scrambled.test_correct


def test_labels_that_ignore_the_class_give_chance(digits):
    def randomise(split, labels):
        return split, replace(labels, labels=np.random.default_rng(0).integers(3, size=labels.labels.shape))

    assert np.mean([each.test_correct / each.test_count for each in run(CELL, digits, randomise)]) < 0.5


def test_a_trial_alone_gives_the_same_runs(digits):
    assert run(replace(CELL, split=replace(SPLIT, trials=(2,))), digits) == run(CELL, digits)[4:]


def test_methods_and_engines_are_paired_and_the_draws_are_pinned(digits):
    short = replace(RECIPE, steps=5)
    other = replace(CELL, engine="torch", recipe=replace(short, risk="ova", alpha=0))
    digests = [[each.digest for each in run(spec, digits)] for spec in (replace(CELL, recipe=short), other)]
    assert digests[0] == digests[1]
    assert len(set(digests[0])) == 3
    assert digests[0][0] == "5c43ff828b36"  # NumPy may change its sampling methods


def test_overflowing_scores_are_recorded_as_diverged(digits):
    runs = run(
        replace(CELL, recipe=replace(RECIPE, weight_decays=(0.0,), learning_rate=1e25, steps=3)), digits
    )
    assert {(each.status, each.test_correct) for each in runs} == {("diverged", None)}


def test_reconstructed_thins_the_training_rows_of_ol_alone(digits):
    def problems(reading):
        plan = plan_of(
            TINY, {"reading": reading, "experiments": {"tiny": {"methods": ["ol", "cl", "ol-cl"]}}}
        )
        for spec in (
            job.spec for job in plan.jobs_of("tiny")[3:]
        ):  # four classes, with 10 ordinary rows each
            split, truth = split_rows(spec.split, digits)
            yield spec, trial_problem(spec, split, draw_labels(spec.split, spec.ordinary, truth), 0)

    (_, full), *others = problems("matched")
    (_, thin), *same = problems("reconstructed")
    assert (len(full.train.x), len(thin.train.x)) == (30, 30 // 4)
    assert np.array_equal(thin.train.x, full.train.x[:7])
    assert np.array_equal(thin.validation.x, full.validation.x)
    for (matched, before), (reconstructed, after) in zip(others, same, strict=True):
        assert np.array_equal(before.train.x, after.train.x)
        assert reconstructed.recipe == replace(matched.recipe, loss_scale=100)


@pytest.mark.parametrize(
    ("choices", "same_rows", "same_labels"),
    [
        ({}, False, False),
        ({"sample": "once"}, True, False),
        ({"sample": "first"}, True, False),
        ({"sample": "once", "label_draw": "once"}, True, True),
    ],
)
def test_trials_can_share_their_rows_and_labels(digits, choices, same_rows, same_labels):
    spec = replace(SPLIT, **choices)
    split, truth = split_rows(spec, digits)
    assert np.array_equal(*split.train_rows[:2]) == same_rows
    assert np.array_equal(*draw_labels(spec, 0, truth).labels[:2]) == same_labels


def test_the_whole_file_can_set_the_scale(digits):
    whole, ranged = (split_rows(replace(SPLIT, standardise=kind), digits)[0] for kind in ("file", "range"))
    np.testing.assert_allclose(whole.centre[0], digits.features.mean(0), atol=1e-5)
    scaled = (digits.features - ranged.centre[0]) / ranged.scale[0]
    assert set(scaled.min(0)) == {0} and set(scaled.max(0)) == {0, 1}  # some pixels are always blank


def test_batches_take_rows_in_proportion_to_their_weights():
    rows, weights = np.arange(4), np.array([0, 1, 1, 6.0])
    problem = problem_from_rows(
        RECIPE, np.eye(4), rows, rows < 0, 4, partial(stream, 0), rows, rows[:0], weights=weights
    )
    drawn = next(problem.batches(40)).ravel()
    np.testing.assert_allclose(np.bincount(drawn) / len(drawn), weights / 8, atol=0.02)
