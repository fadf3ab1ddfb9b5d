"""A run depends on its own spec alone: not on its neighbours, the number of trials or the batching."""

import pytest

from complabel.errors import ComplabelError
from complabel.experiments import costs
from complabel.experiments.records import read_record
from planning import keys, plan_of, trained

EXPERIMENT = """
run: [mine]
experiments:
  mine:
    model: linear
    methods: [own]
    trials: 2
    training: {steps: 40, learning_rate: 0.02}
    search: {weight_decay: [0.001]}
    settings: [{dataset: digits, classes: [3, 5, 8], train: 60, test: 50}]
methods: {own: {risk: "independent:%s"}}
"""
CODE = """
import random
import numpy as np
import torch

def plain(scores, labels, beta=1):
    return beta * scores.softmax(1).gather(1, labels[:, None]).squeeze(1)

def with_torch(scores, labels):
    return plain(scores + 3 * torch.randn_like(scores), labels)

def with_numpy(scores, labels):
    return plain(scores, labels) * (np.random.beta(1, 1) - 0.3)

def with_python(scores, labels):
    return plain(scores, labels) * (random.random() - 0.3)

def hooked(scores, labels):
    if scores.requires_grad:
        scores.register_hook(lambda slopes: -slopes)
    return plain(scores, labels)

def ascending(scores, labels):
    return -plain(scores, labels)
"""


@pytest.fixture(autouse=True)
def own_code(users_module):
    users_module("independent", CODE)


def changed(**keys):
    return {"experiments": {"mine": keys}}


def runs(folder, function, *overrides):
    """(trial, decay) -> what the run gave."""
    trained(plan_of(EXPERIMENT % function, *overrides), "mine", folder)
    found = (run for path in folder.glob("runs/*/*.jsonl") for run in read_record(path).runs)
    return {(run.trial, run.weight_decay): (run.best_step, run.last_test_correct) for run in found}


@pytest.mark.parametrize("function", ["with_torch", "with_numpy", "with_python"])
def test_a_loss_that_draws_gives_a_run_the_same_numbers_among_any_neighbours(function, tmp_path):
    alone = runs(tmp_path / "a", function, changed(trials=1))
    among = runs(tmp_path / "b", function, changed(search={"weight_decay": [0.0001, 0.001]}))
    assert alone.items() <= among.items()
    assert alone == runs(tmp_path / "c", function, changed(trials=1), {"engine": "plain"})
    assert alone != runs(tmp_path / "d", "plain", changed(trials=1))


def test_a_branch_that_batching_would_skip_is_taken(tmp_path):
    assert runs(tmp_path / "a", "hooked") == runs(tmp_path / "b", "ascending", {"engine": "torch"})


def test_ties_between_candidates_go_to_the_smallest_value_whatever_the_number_of_trials(tmp_path):
    search = {"learning_rate": [1e-8, 2e-8, 3e-8, 4e-8]}  # none moves the model, so all tie
    for trials in (2, 3):
        plan = plan_of(EXPERIMENT % "plain", changed(methods=["pl"], trials=trials, search=search))
        result = trained(plan, "mine", tmp_path)
        assert {*result.cells[0].records} == {plan.jobs_of("mine")[0].record}


def test_a_range_over_an_option_whose_default_is_whole_gives_fractions():
    search = {"draws": 8, "beta": {"from": 0.1, "to": 0.9}}
    plan = plan_of(EXPERIMENT % "plain", {"methods": {"own": {"options": {"beta": 1}, "search": search}}})
    betas = [
        dict(job.spec.recipe.options)["beta"] for job in plan.jobs_of("mine") if 0 in job.spec.split.trials
    ]
    assert len({*betas}) == 8 and all(0.1 <= beta <= 0.9 for beta in betas)


@pytest.mark.parametrize(
    "line",
    [
        'sys.path.insert(0, "lib/mine")',
        'sys.path.append(str(Path(__file__).parent / "lib" / "mine"))',
        'folder = os.path.join(os.path.dirname(__file__), "lib", "mine")\nsys.path += [folder]',
    ],
)
def test_code_in_a_folder_that_a_file_adds_to_the_path_is_part_of_the_key(line, tmp_path):
    (tmp_path / "independent.py").write_text(f"import sys\n{line}\nfrom signs import SIGN\n{CODE}")
    (tmp_path / "lib/mine").mkdir(parents=True)
    found = []
    for sign in (1, -1):
        (tmp_path / "lib/mine/signs.py").write_text(f"SIGN = {sign}")
        found += keys(plan_of(EXPERIMENT % "plain"), "mine")
    assert len({*found}) == 2


def test_first_values_for_a_key_that_is_not_searched_are_refused():
    with pytest.raises(ComplabelError, match=r"search\.first\.learning_rate: it is not searched"):
        plan_of(EXPERIMENT % "plain", changed(search={"draws": 3, "first": {"learning_rate": 0.1}}))


@pytest.mark.parametrize("engine", ["auto", "torch", "plain"])
def test_the_memory_that_a_job_asks_for_grows_with_its_batch(engine):
    def asked(size):
        plan = plan_of(EXPERIMENT % "plain", {"engine": engine}, changed(training={"batch_size": size}))
        job = plan.jobs_of("mine")[0]
        return costs.estimate(job.spec, job.data.facts).memory_mb

    assert asked(1_000_000) - asked(100) > 2 * 4 * 1_000_000 * 64 / 2**20
