"""The verdict rules: the published tables pass them, and tables made to break them do not."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from complabel.reproduction import claims, gaps
from complabel.reproduction.contents import read_published
from complabel.reproduction.gaps import most_by_chance
from complabel.results.compare import Score, difference
from running import ROOT

PUBLISHED = read_published(ROOT / "config/published/ishida2017.csv")
CLAIMS = [claims.accuracy_falls, claims.losses_alike, claims.pc_keeps_up, claims.combination_wins]


def shifted(shift):
    return {place: replace(score, mean=score.mean + shift(place)) for place, score in PUBLISHED.items()}


def test_the_published_tables_pass_every_rule():
    assert len(PUBLISHED) == 176
    assert [claim(PUBLISHED)["holds"] for claim in CLAIMS] == [True] * 4
    assert [column.verdict for column in gaps.column_gaps(PUBLISHED, PUBLISHED).values()] == ["agrees"] * 10


@pytest.mark.parametrize(
    ("broken", "shift"),
    [
        (0, lambda place: 35 * (place.table == "1" and place.classes == "10")),
        (1, lambda place: -5 * (place.method == "OVA/ramp")),
        (2, lambda place: 15 * (place.method == "PL")),
        (2, lambda place: 60 * (place.method == "ML")),
        (3, lambda place: 4 * (place.method == "OL")),
        (3, lambda place: 12 * (place.method == "CL")),
    ],
)
def test_each_claim_can_fail_alone(broken, shift):
    assert [index for index, claim in enumerate(CLAIMS) if not claim(shifted(shift))["holds"]] == [broken]


@pytest.mark.filterwarnings("ignore:An input array is constant")
def test_a_level_curve_does_not_fall():
    level = {
        place: replace(score, mean=50) for place, score in PUBLISHED.items() if place.method == "PC/ramp"
    }
    assert claims.accuracy_falls(PUBLISHED | level) == {"holds": False, "weakest": 0}


def test_the_interval_is_welchs():
    rng = np.random.default_rng(0)
    samples = rng.normal(80, 1, 5), rng.normal(78, 4, 20)
    ours, theirs = (Score(x.mean(), x.std(ddof=1), len(x)) for x in samples)
    low, high = stats.ttest_ind(*samples, equal_var=False).confidence_interval()
    assert (difference(ours, theirs).low, difference(ours, theirs).high) == pytest.approx((low, high))
    assert gaps.gap([(ours, theirs)]).high == pytest.approx(high + 0.05)


@pytest.mark.parametrize(("mean", "verdict"), [(80.04, "agrees"), (80.06, "higher"), (79.94, "lower")])
def test_without_variance_only_rounding_is_forgiven(mean, verdict):
    assert gaps.cell_verdict(gaps.gap([(Score(mean, 0, 5), Score(80, 0, 5))])) == verdict


def test_a_perfect_reproduction_has_the_gap_and_the_misses_of_chance():
    rng = np.random.default_rng(1)
    draws = rng.normal(70, 4, (2000, 2, 10))
    column = gaps.column_gap([tuple(Score(x.mean(), x.std(ddof=1), 10) for x in pair) for pair in draws])
    assert column.absolute == pytest.approx(column.chance, rel=0.06)
    assert column.agreeing / column.cells == pytest.approx(0.955, abs=0.015)


@pytest.mark.parametrize(
    ("shift", "verdict"),
    [
        (lambda place: 0.3, "agrees"),
        (lambda place: 2, "close"),
        (lambda place: 4, "higher"),
        (lambda place: -4, "lower"),
        (lambda place: 4 if place.dataset in ("letter", "usps", "satimage") else -4, "differs"),
    ],
)
def test_column_verdicts(shift, verdict):
    assert gaps.column_gaps(shifted(shift), PUBLISHED)["3", "OL&CL"].verdict == verdict


def test_counts_that_chance_allows():
    # Of 8 tries at 5%, two or more succeed with a chance of 5.7%, and three or more with 0.6%.
    assert [most_by_chance(8), most_by_chance(24, 0.5)] == [2, 16]


def rows(*shifts):
    return [(Score(50 + shift, 2, 10), Score(50, 2, 10)) for shift in shifts]


@pytest.mark.parametrize(
    ("searched", "fresh", "unchanged", "verdict"),
    [
        (rows(0, 1, -1), rows(1, -1), rows(5, 5), "explains"),
        (rows(6, -6, 0), rows(0, 0), rows(5, 5), "ruled out"),  # right only on average
        (rows(2, 2, 2), rows(0, 0), rows(5, 5), "ruled out"),  # a little off in every row
        (rows(0, 0, 0), rows(0, 6), rows(5, 5), "fails confirmation"),
        (rows(0, 0, 0), [], [], "not confirmed"),
        (rows(0, 0, 0), rows(0, 0), rows(0, 0), "not confirmed"),
    ],
)
def test_what_explains_a_gap(searched, fresh, unchanged, verdict):
    assert gaps.candidate_verdict(searched, fresh, unchanged) == verdict
