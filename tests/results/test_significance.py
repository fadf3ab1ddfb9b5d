from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from scipy import stats

from complabel.errors import ComplabelError
from complabel.experiments.records import write_record
from complabel.results import compare
from complabel.results.compare import Verdict, holm
from complabel.results.summary import summarise
from results.builders import planned, record, run

SCIPY = {"paired": stats.ttest_rel, "welch": partial(stats.ttest_ind, equal_var=False)}
both_tests = pytest.mark.parametrize("test", SCIPY)


def verdicts(counts, test, level=0.05):
    return compare.verdicts([[Fraction(int(c), 7) for c in row] for row in counts], test, level)


@both_tests
@pytest.mark.parametrize("level", [0.05, 0.2])
def test_bold_cells_agree_with_scipy(test, level):
    rng = np.random.default_rng(1)
    seen = set()
    for trials in (2, 3, 5, 10, 20) * 4:
        counts = rng.normal(rng.normal(5000, 100, (4, 1)), rng.uniform(30, 200, (4, 1)), (4, trials)).round()
        best = counts.mean(axis=1).argmax()
        for index, verdict in enumerate(verdicts(counts, test, level)):
            if index == best:
                assert verdict == Verdict(True, None, None)
            else:
                expected = SCIPY[test](counts[index], counts[best]).pvalue
                assert verdict.p_value == pytest.approx(expected, rel=1e-9)
                assert verdict.bold == (expected >= level)
                seen.add(verdict.bold)
    assert seen == {True, False}


@both_tests
def test_without_variance_equal_is_equivalent_and_lower_is_different(test):
    assert verdicts([[5, 5, 5], [5, 5, 5], [4, 4, 4]], test) == [
        Verdict(True, None, None),
        Verdict(True, None, None),
        Verdict(False, 0.0, 0.0),
    ]


@both_tests
def test_one_constant_sample_is_tested_as_usual(test):
    expected = stats.ttest_1samp([5, 8, 6], 9).pvalue
    assert verdicts([[9, 9, 9], [5, 8, 6]], test)[1].p_value == pytest.approx(expected)


def test_a_constant_gap_counts_only_when_paired():
    counts = [[11, 51, 91], [10, 50, 90]]
    assert verdicts(counts, "paired")[1] == Verdict(False, 0.0, 0.0)
    assert verdicts(counts, "welch")[1].bold


@both_tests
def test_matching_any_one_of_the_tied_best_is_enough(test):
    steady, noisy, lower = [100, 101, 99, 100], [130, 70, 120, 80], [90, 92, 89, 90]
    assert not verdicts([steady, lower], test)[1].bold
    for counts in ([steady, noisy, lower], [noisy, steady, lower]):
        result = verdicts(counts, test)
        assert [verdict.bold for verdict in result] == [True, True, True]
        assert result[2].p_value == pytest.approx(SCIPY[test](lower, noisy).pvalue)


@both_tests
def test_one_trial_has_no_test(test):
    assert verdicts([[3], [9], [9]], test) == [Verdict(bold, None, None) for bold in (False, True, True)]


def test_holm_scales_by_rank_never_decreases_and_stops_at_one():
    assert holm([0.04, 0.01, 0.035, 0.7, 0.6]) == pytest.approx([0.14, 0.05, 0.14, 1.0, 1.0])


def test_holm_covers_a_settings_comparisons_and_leaves_bold_alone():
    _, close, far = verdicts([[10, 20, 30], [7, 15, 24], [1, 25, 20]], "paired")
    assert close.holm_p_value == pytest.approx(2 * close.p_value)
    assert close.p_value < 0.05 < close.holm_p_value
    assert not close.bold
    assert far.holm_p_value == far.p_value


def test_only_the_paired_test_needs_equal_digests(tmp_path):
    table = planned(tmp_path, [[[1, 2], [1, 2]]])
    write_record(
        tmp_path / "r0c1.jsonl", record("r0c1", [run(0, 0.1, 1), replace(run(1, 0.1, 2), digest="z")])
    )
    with pytest.raises(ComplabelError, match=r"trial 1 differs between .*r0c0\.jsonl and .*r0c1\.jsonl"):
        summarise(table, tmp_path)
    assert [cell.bold for cell in summarise(replace(table, test="welch"), tmp_path).cells] == [True, True]
