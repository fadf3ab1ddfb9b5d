"""Grids and random draws, from the configuration to the chosen values."""

from dataclasses import replace

import pytest

from complabel.errors import ComplabelError
from complabel.experiments import runs
from complabel.results.summary import choices
from planning import keys, plan_of, trained

SETTING = {"dataset": "digits", "classes": [3, 5, 8], "train": 40, "test": 20}
DRAWS = {"draws": 3, "learning_rate": {"from": 1e-4, "to": 1e-1, "log": True}, "batch_size": [8, 16]}


def planned(search, *overrides, **experiment):
    mine = {"model": "linear", "methods": ["cl"], "trials": 3, "settings": [SETTING], "search": search}
    return plan_of(
        {"run": "mine", "training": {"steps": 40}, "experiments": {"mine": mine | experiment}}, *overrides
    )


def recipes(plan):
    return [job.spec.recipe for job in plan.jobs_of("mine")]


def test_a_grid_crosses_training_keys_with_the_options_of_the_methods_that_have_them():
    search = {"learning_rate": ["1e-3", 0.01], "weight_decay": [1e-4, 1e-2], "beta": [1, 2]}
    found = recipes(planned(search, methods=["cl", "lws"]))
    assert [(each.learning_rate, each.options) for each in found] == [
        (1e-3, ()),
        (1e-2, ()),
        *((rate, (("beta", beta),)) for rate in (1e-3, 1e-2) for beta in (1.0, 2.0)),
    ]
    assert {each.weight_decays for each in found} == {(1e-4, 1e-2)}


def test_a_method_can_fix_a_searched_key_and_an_idle_key_adds_no_job():
    search = {"learning_rate": [1e-3, 1e-2], "momentum": [0.5, 0.9]}
    (recipe,) = recipes(planned(search, "methods: {cl: {training: {learning_rate: 0.5}}}"))
    assert recipe.learning_rate == 0.5
    assert len(recipes(planned(search, "training: {optimiser: sgd}"))) == 4


def test_the_default_value_of_a_searched_key_is_the_job_without_a_search():
    assert set(keys(planned({}), "mine")) < set(keys(planned({"learning_rate": [1e-3, 1e-2]}), "mine"))


def test_draws_are_seeded_by_trial_and_more_of_them_keep_the_earlier():
    plan = planned(DRAWS | {"first": {"learning_rate": 0.5}})
    jobs = plan.jobs_of("mine")
    assert [job.spec.split.trials for job in jobs] == [(trial,) for trial in range(3) for _ in range(3)]
    rates = [job.spec.recipe.learning_rate for job in jobs]
    assert rates[::3] == [0.5] * 3 and len(set(rates)) == 7
    assert all(1e-4 <= rate <= 1e-1 for rate in rates if rate != 0.5)
    assert set(keys(planned(DRAWS), "mine")) < set(keys(planned(DRAWS | {"draws": 4}), "mine"))
    assert recipes(planned(DRAWS)) != recipes(planned(DRAWS, "seed: 1"))


def test_a_log_range_is_even_in_its_exponent_and_a_count_stays_whole():
    found = recipes(planned(DRAWS | {"draws": 100, "batch_size": {"from": 8, "to": 64}}))
    assert 0.25 < sum(each.learning_rate < 1e-3 for each in found) / len(found) < 0.42
    assert {type(each.batch_size) for each in found} == {int}


def test_adding_values_trains_only_the_new_runs_and_changes_no_result(tmp_path, monkeypatch):
    trained(planned({"learning_rate": [1e-2], "weight_decay": [1e-4]}), "mine", tmp_path / "grown")
    wider, asked, train = planned({"learning_rate": [1e-2, 1e-1], "weight_decay": [1e-4, 1]}), [], runs.train
    at_once = trained(wider, "mine", tmp_path / "at once")
    monkeypatch.setattr(runs, "train", lambda recipe, *rest: asked.append(recipe) or train(recipe, *rest))
    assert trained(wider, "mine", tmp_path / "grown") == at_once
    assert {(each.learning_rate, each.weight_decays) for each in asked} == {(1e-2, (1,)), (1e-1, (1e-4, 1))}


def test_the_choices_are_listed_and_a_habit_of_the_edge_is_pointed_out(tmp_path):
    summary = trained(planned({"learning_rate": [1e-7, 1e-6, 3e-2], "weight_decay": 0}), "mine", tmp_path)
    columns, lines = choices(summary)
    chosen = [dict(zip(columns, line, strict=True)) for line in lines]
    assert [(each["trial"], each["learning_rate"]) for each in chosen] == [(str(n), "0.03") for n in range(3)]
    assert [float(each["accuracy"]) for each in chosen] == pytest.approx(summary.cells[0].accuracies)
    (warning,) = summary.warnings
    assert warning.startswith(
        "mine, CL on digits: most trials chose the largest learning_rate of the search, 0.03"
    )


def test_a_negative_risk_and_a_single_predicted_class_are_pointed_out(tmp_path):
    training = {"steps": 150, "learning_rate": 0.05, "validate_every": 150}
    overfitted = trained(
        planned({"weight_decay": 0}, methods=["ure-free", "scl-nl"], training=training), "mine", tmp_path
    )
    assert [each.partition(": ")[::2] for each in overfitted.warnings] == [
        (
            "mine, Free on digits 3 5 8",
            "the training risk ends far below zero, where no true risk can be, so the model overfits",
        )
    ]
    training = {"steps": 600, "validate_every": 600, "learning_rate": 0.01, "decay_biases": False}
    flat = trained(planned({"weight_decay": 1e4}, model="d-3-K", training=training), "mine", tmp_path)
    assert flat.warnings == [
        "mine, CL on digits 3 5 8: a selected model predicts one class for every test row",
        "mine, CL on digits 3 5 8: its accuracy is no better than chance",
    ]


def test_other_optimisers_take_the_torch_engine():
    for training in ("optimiser: adamw", "optimiser: sgd", "schedule: step", "schedule: cosine"):
        (job,) = planned({}, f"training: {{{training}}}").jobs_of("mine")
        assert job.spec.engine == "torch"
    (recipe,) = recipes(planned({}, training={"epochs": 6, "schedule": "step", "drop_every": 2}))
    assert replace(recipe, batch_size=10).in_steps(50).drop_every == 10


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ({"learning_rat": [1]}, r"search.learning_rat: unknown key .*did you mean learning_rate"),
        ({"beta": [1]}, "search.beta: unknown key"),
        ({"validation": ["hits"]}, "search.validation: unknown key"),
        ({"learning_rate": [0.1, -1]}, r"search.learning_rate\[1\]: "),
        ({"learning_rate": {"from": 0.1, "to": 1}}, "search.learning_rate: a range needs a number of draws"),
        (
            {"draws": 2, "epsilon": {"from": 0, "to": 1, "log": True}},
            "search.epsilon: expected 0 < from < to",
        ),
        ({"draws": 2, "momentum": {"from": 0.5, "to": 2}}, "search.momentum: this key cannot be 2"),
        ({"draws": 2, "first": {"batch_size": 0}}, "search.first: batch_size: "),
        (
            {"draws": 10**9},
            "1,000,000,000 draws; the limit is 10,000, and the key limits.candidates raises it",
        ),
        (
            dict.fromkeys(["learning_rate", "epsilon", "weight_decay"], tuple(range(1, 101))),
            "has 1,000,000 candidates",
        ),
    ],
)
def test_a_faulty_search_is_named(search, message):
    with pytest.raises(ComplabelError, match=message):
        planned(search)
