"""The label models, baselines and ways to select that later papers use."""

import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import binom, chisquare

from complabel import ComplabelError, draw_complementary_labels, transition_matrix
from complabel.experiments.labelling import draw_labels, rows_and_labels
from complabel.experiments.runs import train_job, trial_problem
from complabel.experiments.splits import split_rows, true_classes
from complabel.labels.model import LabelModel
from complabel.results.summary import choices
from complabel.training.engines import train
from complabel.training.recipe import ValidationScore
from planning import dataset_of, keys, plan_of, trained

MATRIX = [[0, 0.8, 0.1, 0.1], [0.1, 0, 0.8, 0.1], [0.1, 0.1, 0, 0.8], [0.8, 0.1, 0.1, 0]]
OWN = """
import numpy as np

def by_ink(x, classes, n_classes, rng, share=1.0):
    follows = rng.random(len(x)) < share
    return (classes + np.where(follows & (x.sum(1) > 0), 1, 2)) % n_classes

def candidates(x, classes, n_classes, rng):
    return np.eye(n_classes, dtype=bool)[classes]

def chances(x, classes, n_classes, rng):
    return rng.random((len(x), n_classes))

def short(x, classes):
    return classes

def mass(scores, ruled_out):
    return (scores.softmax(1) * ruled_out).sum(1)

def by_class(scores, ruled_out):
    return scores.sum(0)
"""


@pytest.fixture(autouse=True)
def own_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "protocol", raising=False)
    (tmp_path / "protocol.py").write_text(OWN)


def planned(methods=("fwd",), *overrides, **setting):
    experiment = {
        "model": "linear",
        "methods": list(methods),
        "trials": 2,
        "training": {"steps": 40, "validate_every": 4, "learning_rate": 0.01},
        "search": {"weight_decay": [1e-4, 1]},
        "settings": [{"dataset": "digits", "classes": [1, 3, 5, 8], "train": 80, "test": 40} | setting],
    }
    return plan_of({"run": "mine", "experiments": {"mine": experiment}}, *overrides)


@pytest.fixture(scope="module")
def digits():
    return dataset_of(planned().data("digits"))


def spec_of(*arguments, **setting):
    return planned(*arguments, **setting).jobs_of("mine")[0].spec


def problem_of(spec, digits):
    return trial_problem(spec, *rows_and_labels(spec, digits), 0)


@pytest.mark.parametrize("rate", [0, 0.3, 0.7])
def test_each_wrong_class_is_a_candidate_by_its_own_chance(rate):
    spec, true = spec_of(label_model={"partial_rate": rate}), np.arange(40_000) % 4
    ruled_out = draw_labels(spec.split, 0, np.stack([true, true]), spec.label_model).labels[0]
    shares = [1 - ruled_out[true == k].mean(0) for k in range(4)]
    np.testing.assert_allclose(shares, np.where(np.eye(4), 1, rate), atol=0.015)
    sizes = np.bincount(3 - ruled_out.sum(1), minlength=4) / len(true)
    np.testing.assert_allclose(sizes, binom.pmf(range(4), 3, rate), atol=0.008)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_range_gives_each_number_of_labels_equally_often(noise):
    assert spec_of(label_model={"per_row": {"from": 1, "to": 3}}).label_model == LabelModel(per_row=(1, 3))
    true, matrix = np.arange(60_000) % 6, transition_matrix(6, noise=noise)
    ruled_out = draw_complementary_labels(true, matrix, 0, (2, 4))
    sizes, counts = np.unique(ruled_out.sum(1), return_counts=True)
    assert list(sizes) == [2, 3, 4] and chisquare(counts).pvalue > 0.001
    np.testing.assert_allclose([ruled_out[true == k].mean(0) / 3 for k in range(6)], matrix, atol=0.008)


def test_a_range_of_one_number_is_that_number():
    ranged, plain = (spec_of(label_model={"per_row": each}) for each in ({"from": 2, "to": 2}, 2))
    assert ranged.key == plain.key


def test_an_own_function_draws_from_the_rows_and_is_part_of_the_key(digits, tmp_path):
    stated = {"draw": "protocol:by_ink", "options": {"share": 0.6}}
    spec = spec_of(label_model=stated, train=130, trials=6)
    (split, labels), truth = rows_and_labels(spec, digits), true_classes(spec.split, digits)
    is_inky = np.stack([split.features(spec.split, at, split.train_rows).sum(1) > 0 for at in range(6)])
    shift = (labels.labels.argmax(2) - truth) % 4
    assert set(shift[~is_inky]) == {2} and np.mean(shift[is_inky] == 1) == pytest.approx(0.6, abs=0.04)
    assert np.array_equal(labels.labels, rows_and_labels(spec, digits)[1].labels)
    (tmp_path / "protocol.py").write_text(OWN.replace("1, 2)", "2, 1)"))
    assert spec_of(label_model=stated, train=130, trials=6).key != spec.key


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("candidates", "rules out the true class of most rows; if its masks mark candidates, return ~masks"),
        ("chances", r"or boolean masks \[320, 4\]; got float64"),
        ("short", r"must take \(x, classes, n_classes, rng\), not \(x, classes\)"),
    ],
)
def test_a_faulty_draw_is_named(function, message, digits):
    with pytest.raises(ComplabelError, match=message):
        rows_and_labels(spec_of(label_model={"draw": f"protocol:{function}"}), digits)


def test_a_count_for_each_class_gives_a_long_tail(digits):
    split, truth = split_rows(spec_of(train=[120, 60, 20, 5]).split, digits)
    assert [list(np.bincount(each)) for each in truth] == [[120, 60, 20, 5]] * 2
    assert list(np.bincount(split.test_classes[0])) == [40] * 4
    assert not {*split.train_rows[0]} & {*split.test_rows[0]}


def test_a_method_is_given_the_true_a_uniform_or_a_stated_matrix(digits):
    stated = np.transpose(MATRIX).tolist()
    for matrix, expected in ((True, MATRIX), ("Uniform", transition_matrix(4)), (stated, stated)):
        spec = spec_of(["fwd"], {"methods": {"fwd": {"matrix": matrix}}}, label_model={"matrix": MATRIX})
        np.testing.assert_allclose(problem_of(spec, digits).transition, expected)
    assert keys(planned(["fwd"], "methods: {fwd: {matrix: true}}"), "mine") == keys(planned(), "mine")


def test_supervised_ignores_the_labels_and_shares_the_rows_of_the_others(digits):
    runs = [
        train_job(spec, *rows_and_labels(spec, digits))
        for spec in (spec_of(["supervised"]), spec_of(["supervised"], label_model={"noise": 0.24}))
    ]
    assert [run.test_correct for run in runs[0]] == [run.test_correct for run in runs[1]]
    assert runs[0][0].test_correct > 0.9 * 160
    ceiling, other = (problem_of(spec_of([name]), digits) for name in ("supervised", "fwd"))
    assert np.array_equal(ceiling.train.x, other.train.x)


@pytest.mark.parametrize("method", ["supervised", "fwd"])
def test_true_classes_that_a_file_lacks_are_missed_before_training(method, tmp_path):
    rows = [f"{row},{'abc'[row % 3] if row < 9 else ''},{'bca'[row % 3]}" for row in range(30)]
    (tmp_path / "given.csv").write_text("\n".join(["x,kind,not", *rows]))
    data = {"given": {"source": "csv", "path": "given.csv", "target": "kind", "complementary": "not"}}
    setting = dict.fromkeys(["classes", "train", "test"]) | {"dataset": "given"}
    with pytest.raises(ComplabelError, match=f"have no true classes, which {method} would need"):
        planned([method], {"datasets": data}, training={"validation": "oracle"}, **setting)


@pytest.mark.parametrize("validation", [*sorted({*ValidationScore.__args__} - {"none"}), "protocol:mass"])
def test_only_the_oracle_selects_by_true_classes(validation, digits):
    spec = spec_of(training={"validation": validation})
    split, labels = rows_and_labels(spec, digits)
    truth = true_classes(spec.split, digits)
    selected = [
        [
            (run.best_step, run.validation)
            for run in train_job(spec, split, replace(labels, true_classes=each))
        ]
        for each in (truth, np.random.default_rng(0).permuted(truth, axis=1))
    ]
    assert (selected[0] != selected[1]) == (validation == "oracle") == (labels.true_classes is not None)


@pytest.mark.parametrize("engine", ["torch", "plain"])
@pytest.mark.parametrize("validation", ["oracle", "scel", "protocol:mass"])
def test_each_score_is_its_formula_at_the_selected_step(validation, engine, digits):
    spec = spec_of(training={"validation": validation}, label_model={"matrix": MATRIX})
    problem = problem_of(spec, digits)
    outcome, held_out = train(spec.recipe, [problem], engine)[0][0], problem.validation
    chances = torch.as_tensor(outcome.best(held_out.x)).softmax(1).numpy()
    if validation == "oracle":
        expected = np.mean(chances.argmax(1) != true_classes(spec.split, digits)[0, held_out.positions])
    else:
        of_labels = -np.log(chances @ MATRIX + 1e-6) if validation == "scel" else chances
        expected = of_labels[np.arange(len(chances)), held_out.labels].mean()
    assert outcome.validation == pytest.approx(expected, abs=1e-5)


def test_a_faulty_score_is_named(digits):
    spec = spec_of(training={"validation": "protocol:by_class"})
    with pytest.raises(ComplabelError, match="must return one number, or one for each of the 80 rows"):
        train_job(spec, *rows_and_labels(spec, digits))


def test_cpe_t_learns_the_matrix_and_predicts_with_that_of_its_step(digits):
    training = {"steps": 150, "validation": "scel", "learning_rate": 0.02}
    uniform = "methods: {cpe-t: {matrix: uniform}}"
    spec = spec_of(["cpe-t"], uniform, training=training, label_model={"matrix": MATRIX})
    problem = problem_of(spec, digits)
    ((outcome, *_),) = train(spec.recipe, [problem])
    assert outcome.best_step < 150
    best, last = outcome.best.context.transition, outcome.last.context.transition
    assert not torch.allclose(best, last, atol=1e-3) and not last.diagonal().any()
    assert last.amax(1).min() > 0.5  # from 1/3


def test_a_setting_has_its_own_options_and_search():
    searching = "experiments: {mine: {search: {beta: [1, 4]}}}"
    own = planned(["lws", "op"], searching, options={"beta": 3}, search={"learning_rate": [0.1, 0.2]})
    recipes = [(job.spec.recipe.options, job.spec.recipe.learning_rate) for job in own.jobs_of("mine")]
    assert recipes == [(options, rate) for options in ((("beta", 3.0),), ()) for rate in (0.1, 0.2)]


def test_a_searched_key_without_effect_is_not_reported(tmp_path):
    search = {"optimiser": ["adam", "sgd"], "momentum": [0.3, 0.5, 0.7], "weight_decay": 1e-4}
    plan = planned(search=search, trials=3, training={"learning_rate": 1e-3, "steps": 100})
    summary = trained(plan, "mine", tmp_path)
    columns, lines = choices(summary)
    assert [line[columns.index("optimiser") :][:2] for line in lines] == [["adam", ""]] * 3
    assert not summary.warnings
