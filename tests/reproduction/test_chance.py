"""Agreement by chance, on simulated papers whose variances are known."""

import numpy as np
import pytest

from complabel.reproduction import chance, gaps
from complabel.results.compare import Score
from complabel.results.layout import Place

ROWS, TRIALS = 600, 10


def simulated(rng, kept_share, trials=TRIALS):
    """Cells of true mean 70 and variance 4, of which `kept_share` is drawn once for all trials."""
    once = rng.normal(70, 2 * np.sqrt(kept_share), (ROWS, 1))
    draws = once + rng.normal(0, 2 * np.sqrt(1 - kept_share), (ROWS, trials))
    return {
        Place("2", "data", str(row), chance.MEASURED): Score(x.mean(), x.std(ddof=1), trials)
        for row, x in enumerate(draws)
    }


@pytest.mark.parametrize("share", [0, 0.3, 0.7])
def test_the_share_and_the_chance_levels_are_those_of_a_simulated_paper(share):
    rng = np.random.default_rng(0)
    ours, kept, paper = simulated(rng, 0), simulated(rng, share, trials=5), simulated(rng, share)
    shares = chance.drops(kept, ours)
    assert shares["data"].low < share < shares["data"].high < shares["data"].low + 0.2
    wide = chance.widened(ours, shares)
    assert gaps.agreeing(wide, paper) / ROWS == pytest.approx(0.95, abs=0.03)
    assert chance.agreeing_by_chance(wide, wide, paper) / ROWS == pytest.approx(0.95)
    plain = gaps.agreeing(ours, paper) / ROWS
    assert chance.agreeing_by_chance(ours, wide, paper) / ROWS == pytest.approx(plain, abs=0.05)
    assert (plain < 0.9) == (share > 0)


def test_a_noisier_method_is_widened_by_no_more_than_the_measured_one():
    measured, noisy = Place("2", "data", "", chance.MEASURED), Place("2", "data", "", "ML")
    scores = {measured: Score(80, 1, 20), noisy: Score(40, 9, 20)}
    wide = chance.widened(scores, {"data": chance.Drop(0.5, 0, 1)})
    assert [wide[at].variance_of_mean - scores[at].variance_of_mean for at in scores] == pytest.approx(
        [0.5] * 2
    )
    assert chance.widened(scores, {"data": chance.Drop(-0.5, -1, 0)}) == scores


def test_each_assumption_reads_the_runs_that_were_trained_that_way(made_up):
    kept = chance.kept_runs(made_up)
    assert {name: len(scores) for name, scores in kept.items()} == {
        chance.ONE_SAMPLE: 32,
        chance.ONE_DRAW: 32,
    }
    assert {round(score.mean) for score in kept[chance.ONE_DRAW].values()} == {71}
