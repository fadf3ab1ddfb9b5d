"""Summary rows and the Friedman test, against SciPy and Demšar (2006)."""

import numpy as np
import pytest
from scipy import stats

from complabel.results import compare
from complabel.results.figures import cliques
from complabel.results.latex import grid_of
from complabel.results.layout import Column, Row
from results.builders import styled, summary

# Correct answers by setting, method and trial. Some means tie although their trials differ.
CORRECT = [
    [[801, 803, 805], [805, 801, 803], [700, 702, 701], [900, 903, 905]],
    [[600, 610, 620], [500, 509, 523], [500, 509, 523], [523, 500, 509]],
    [[333, 333, 334], [333, 334, 333], [100, 400, 700], [901, 902, 903]],
    [[700, 710, 720], [701, 711, 721], [650, 655, 668], [640, 650, 661]],
]


def made(folder, correct=CORRECT, **changes):
    rows = [Row("pen", "PEN", f"r{index}") for index in range(len(correct))]
    return summary(folder, correct, rows, columns=[Column(n, n, n) for n in "ABCD"], **changes)


def test_ranks_and_friedman_agree_with_scipy_where_means_tie(tmp_path):
    result, totals = made(tmp_path), np.sum(CORRECT, axis=2)
    ranks = stats.rankdata(-totals, axis=1)
    assert ranks[0].tolist() == [2.5, 2.5, 4, 1]
    assert compare.mean_ranks(result.means) == ranks.mean(axis=0).tolist()
    assert list(
        map(float, grid_of(styled(result, summary=["mean"], decimals=6)).totals["mean"])
    ) == pytest.approx(totals.mean(axis=0) / 30)
    test, expected = compare.friedman(result.means, 0.05), stats.friedmanchisquare(*totals.T)
    assert (test.statistic, test.p_value) == pytest.approx((expected.statistic, expected.pvalue))
    # By hand: the rank sums are 9, 9, 12 and 10, and the ties make up 36 of 240.
    assert test.statistic == pytest.approx((12 / 80 * 406 - 60) / (1 - 36 / 240))
    assert test.critical_difference == pytest.approx(2.569 * (20 / 24) ** 0.5, abs=1e-3)  # q for 4 methods


def test_friedman_finds_nothing_where_everything_ties(tmp_path):
    test = compare.friedman(made(tmp_path, [[[5, 5]] * 4] * 2).means, 0.05)
    assert (test.statistic, test.p_value) == (0, 1)


@pytest.mark.parametrize(("name", "test"), [("paired", stats.ttest_rel), ("welch", stats.ttest_ind)])
@pytest.mark.filterwarnings("ignore:Precision loss")
def test_wins_ties_and_losses_use_the_tables_own_test(tmp_path, name, test):
    result, options = made(tmp_path, test=name), {"equal_var": False} if name == "welch" else {}
    for column in (1, 2, 3):
        tests = [test(row[column], row[0], **options) for row in CORRECT]
        signs = [np.sign(each.statistic) if each.pvalue < 0.05 else 0 for each in tests]
        assert result.wins_ties_losses(column, 0) == tuple(map(signs.count, (1, 0, -1)))
    assert result.wins_ties_losses(1, 0) == {"paired": (1, 2, 1), "welch": (0, 3, 1)}[name]


def test_one_trial_is_decided_by_its_accuracy(tmp_path):
    result = made(tmp_path, [[[5], [6], [5], [4]], [[5], [5], [5], [4]]])
    assert [result.wins_ties_losses(column, 0) for column in (1, 3)] == [(1, 1, 0), (0, 0, 2)]


def test_a_bar_joins_each_widest_run_of_close_ranks():
    assert cliques([1, 1.5, 1.9, 2.6, 4], 1) == [(1, 1.9), (1.9, 2.6)]
    assert cliques([1, 2, 3], 1) == []
