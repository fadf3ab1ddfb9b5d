"""Data sets that bring their labels, and splits by share."""

from dataclasses import replace

import numpy as np
import pytest

from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError
from complabel.experiments.labelling import draw_labels
from complabel.experiments.runs import trial_problem
from complabel.experiments.splits import sample_rows, split_rows
from complabel.results.summary import choices
from planning import plan_of, trained
from problems import blobs

K = 16  # as in Lost, whose plan these tests use


@pytest.fixture(scope="module")
def candidate_sets():
    x, classes = blobs(K, 12, 1122)
    ruled_out = np.random.default_rng(0).random((len(x), K)) < 0.8
    ruled_out[np.arange(len(x)), classes] = False
    return Dataset(x, classes, tuple(map(str, range(1, K + 1))), None, ruled_out)


def planned(setting=(), **experiment):
    settings = [{"dataset": "lost", "test_share": 0.1} | dict(setting)]
    training = {"steps": 30, "validate_every": 10, "validation": "covering", "validation_fraction": 0.1}
    mine = {"model": "linear", "methods": ["proden"], "trials": 1, "settings": settings, "training": training}
    return plan_of({"run": "mine", "experiments": {"mine": mine | experiment}})


def test_the_labels_are_used_as_they_are_and_the_shares_are_plenchs(candidate_sets):
    (spec,) = (job.spec for job in planned().jobs_of("mine"))
    (rows,), (test,), _ = sample_rows(spec.split, candidate_sets)
    split, truth = split_rows(spec.split, candidate_sets)
    problem = trial_problem(spec, split, draw_labels(spec.split, 0, truth), 0)
    assert (len(problem.train.x), len(problem.validation.x), len(test)) == (909, 100, 113)
    assert sorted([*rows, *test]) == list(range(1122))
    for part in (problem.train, problem.validation):
        assert np.array_equal(part.labels, candidate_sets.ruled_out[rows[part.positions]])


@pytest.mark.parametrize(
    "search",
    [
        {"learning_rate": [1e-2, 1e-1], "weight_decay": [1e-4, 1]},
        {"draws": 3, "learning_rate": {"from": 1e-2, "to": 1, "log": True}},
    ],
    ids=["grid", "draws"],
)
def test_the_true_classes_of_training_and_validation_rows_select_nothing(candidate_sets, search, tmp_path):
    plan = planned(search=search)
    (rows,), _, _ = sample_rows(plan.jobs_of("mine")[0].spec.split, candidate_sets)
    classes = candidate_sets.labels.copy()
    classes[rows] = np.random.default_rng(1).permutation(classes[rows])
    honest = trained(plan, "mine", tmp_path / "honest", candidate_sets)
    shuffled = trained(plan, "mine", tmp_path / "shuffled", replace(candidate_sets, labels=classes))
    assert np.mean(classes == candidate_sets.labels) < 0.2
    assert choices(honest) == choices(shuffled) and honest.cells[0].mean > 60


def test_rows_without_a_true_class_are_never_tested(candidate_sets):
    (job,) = planned().jobs_of("mine")
    own_split = replace(
        candidate_sets, labels=np.where(np.arange(1122) < 1000, -1, candidate_sets.labels), n_train=1000
    )
    (rows,), (test,), _ = sample_rows(replace(job.spec.split, test_share=None), own_split)
    assert (sorted(rows), list(test)) == (list(range(1000)), list(range(1000, 1122)))
    with pytest.raises(ComplabelError, match="has test rows of its own"):
        sample_rows(job.spec.split, own_split)


def test_a_share_of_a_data_set_with_true_labels_ignores_the_classes(tmp_path):
    plan = planned({"dataset": "digits", "classes": [3, 5, 8], "test_share": 0.25}, methods=["cl"])
    facts = trained(plan, "mine", tmp_path).rows[0]
    assert (facts.n_classes, facts.train_rows, facts.test_rows) == (3, 404, 135)  # of 183 + 182 + 174


@pytest.mark.parametrize(
    ("setting", "methods", "message"),
    [
        ({"label_model": {"partial_rate": 0.1}}, ["cc"], "brings its labels, so none are drawn"),
        ({}, ["ol"], "lost brings its labels, so ol gets no true ones"),
        ({"train": 20}, ["cc"], r"\[0\].train: a split by share ignores the classes"),
        ({"test_share": None}, ["cc"], r"\[0\].test_share: lost has no official split"),
        ({"classes": [1, 2]}, ["cc"], r"\[0\].classes: lost brings labels that may name any class"),
        ({"label_model": {"bias": "weak"}}, ["cc"], "brings its labels, so none are drawn"),
    ],
)
def test_what_does_not_suit_given_labels_is_refused_before_training(setting, methods, message):
    with pytest.raises(ComplabelError, match=message):
        planned(setting, methods=methods)
