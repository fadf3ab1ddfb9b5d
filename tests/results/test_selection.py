import random
from dataclasses import replace
from itertools import permutations

import pytest

from complabel.errors import ComplabelError
from complabel.results.selection import Candidate, Choice, select
from complabel.results.summary import summarise
from results.builders import diverged, one_cell, record, run


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        ([(0.1, 1, 0.3), (1.0, 900, 0.2), (10.0, 5, 0.4)], Choice(1.0, 900, 0)),
        ([(0.1, 50, 0.2), (1.0, 40, 0.2), (10.0, 5, 0.4)], Choice(1.0, 40, 0)),
        ([(10.0, 40, 0.2), (1.0, 40, 0.2), (0.1, 41, 0.2)], Choice(1.0, 40, 0)),
        ([(0.1, None, None), (1.0, 7, 9.0), (10.0, None, None)], Choice(1.0, 7, 2)),
        ([(0.1, 3, 0.1), (1.0, 0, 0.0)], Choice(1.0, 0, 0)),
    ],
    ids=["lowest score", "earliest step", "smallest decay", "diverged", "zero is a score"],
)
def test_the_choice_is_the_same_in_any_order(candidates, expected):
    for order in permutations(candidates):
        assert select([Candidate(*values) for values in order], "a trial") == expected


def test_a_trial_whose_runs_all_diverged_names_its_record(tmp_path):
    runs = [run(0, 0.1, 5), run(0, 1.0, 5), diverged(1, 0.1), diverged(1, 1.0)]
    with pytest.raises(ComplabelError, match=r"OL on wave 1-5 in trial 1 \(.*job\.jsonl\) diverged"):
        summarise(one_cell(tmp_path, record("job", runs), trials=2), tmp_path)


def test_a_diverged_run_is_counted_and_not_selected_even_with_the_best_score(tmp_path):
    runs = [replace(run(0, 0.1, 999, validation=0.0), status="diverged"), run(0, 1.0, 600)]
    (cell,) = summarise(one_cell(tmp_path, record("job", runs), trials=1), tmp_path).cells
    assert (cell.accuracies, cell.weight_decays, cell.diverged) == ([60.0], [1.0], 1)


def test_scrambled_test_results_change_no_selection(tmp_path):
    rng = random.Random(0)
    runs = [
        run(trial, decay, rng.randrange(1000), validation=rng.choice([0.1, 0.2]), step=rng.choice([1, 2]))
        for trial in range(30)
        for decay in (0.01, 0.1, 1.0, 10.0)
    ]
    scrambled = [
        replace(r, test_correct=rng.randrange(1000), last_test_correct=rng.randrange(1000)) for r in runs
    ]
    before, after = (
        summarise(one_cell(tmp_path, record("job", these), trials=30), tmp_path).cells[0]
        for these in (runs, scrambled)
    )
    assert (before.weight_decays, before.best_steps) == (after.weight_decays, after.best_steps)
    assert len(set(before.weight_decays)) == 4
    assert before.accuracies != after.accuracies
