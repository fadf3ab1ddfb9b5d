"""Comparing methods: t-tests and t intervals, boldface, and ranks over several settings.

SciPy is imported where it is used, so that planning, and the jobs that only print tables, never load it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf, sqrt
from statistics import fmean, mean, variance
from typing import Any, NamedTuple

LEVEL = 0.05
Trials = Sequence[Fraction]  # exact accuracies, so that a tie or a zero variance never depends on rounding


@dataclass(frozen=True)
class Score:
    """A cell as a printed table holds it."""

    mean: float
    std: float
    trials: int

    @property
    def variance_of_mean(self) -> float:
        return self.std**2 / self.trials


@dataclass(frozen=True)
class Interval:
    value: float
    error: float  # the standard error
    radius: float
    freedom: float = inf

    @property
    def low(self) -> float:
        return self.value - self.radius

    @property
    def high(self) -> float:
        return self.value + self.radius

    @property
    def z(self) -> float:
        return self.value / self.error

    @property
    def sign(self) -> int:
        """1 if the interval lies above zero, -1 if below, and 0 if it holds zero."""
        return int(self.low > 0) - int(self.high < 0)


class Verdict(NamedTuple):
    """Whether a method is bold. The p-values are None for a best method, and with too few trials."""

    bold: bool = False
    p_value: float | None = None
    holm_p_value: float | None = None


class Friedman(NamedTuple):
    statistic: float  # chi-squared, corrected for ties
    p_value: float
    critical_difference: float  # of two mean ranks, by Nemenyi's test


def _welch(means: Sequence[tuple[Any, int]]) -> tuple[Any, float]:
    """Add the variances of independent means, each of some trials, and give the sum's degrees of freedom."""
    total = sum(part for part, _ in means)
    spread = sum(part**2 / (trials - 1) for part, trials in means if part)
    return total, float(total**2 / spread) if total else inf


def weighted_sum(terms: Sequence[tuple[float, Score]], level: float = LEVEL, slack: float = 0.0) -> Interval:
    """Give the t interval of a sum of independent means, widened by `slack`."""
    from scipy.special import stdtrit

    total, freedom = _welch([(weight**2 * score.variance_of_mean, score.trials) for weight, score in terms])
    radius = float(stdtrit(freedom, 1 - level / 2)) * sqrt(total) if total else 0.0
    return Interval(sum(weight * score.mean for weight, score in terms), sqrt(total), radius + slack, freedom)


def difference(first: Score, second: Score) -> Interval:
    return weighted_sum([(1, first), (-1, second)])


def average(scores: Sequence[Score]) -> Interval:
    return weighted_sum([(1 / len(scores), score) for score in scores])


def p_value(first: Trials, second: Trials, test: str) -> float:
    """Test two methods, two-sided. The "paired" test has one sample, their differences; "welch" has both."""
    from scipy.special import stdtr

    samples = [[a - b for a, b in zip(first, second, strict=True)]] if test == "paired" else [first, second]
    total, freedom = _welch([(variance(sample) / len(sample), len(sample)) for sample in samples])
    gap = mean(first) - mean(second)
    if not total:  # t is 0/0 or infinite
        return 0.0 if gap else 1.0
    return float(2 * stdtr(freedom, -sqrt(gap**2 / total)))


def verdicts(methods: Sequence[Trials], test: str, level: float, fewest_trials: int = 2) -> list[Verdict]:
    """Test each method against the best mean. Where several share it, the largest p-value counts."""
    means = list(map(mean, methods))
    best = [index for index, value in enumerate(means) if value == max(means)]
    p_values = {
        index: max(p_value(trials, methods[other], test) for other in best)
        for index, trials in enumerate(methods)
        if index not in best and len(trials) >= fewest_trials
    }
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    bold = {*best, *(index for index, p in p_values.items() if p >= level)}
    return [Verdict(index in bold, p_values.get(index), adjusted.get(index)) for index in range(len(methods))]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    adjusted, floor = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def mean_ranks(settings: list[list[float]]) -> list[float]:
    """Each method's mean rank. A setting's best mean has rank 1, and equal means share their ranks."""
    ranks = [  # scipy.stats has this too, but takes longer to load than a table takes to write
        [sum(other > own for other in means) + (means.count(own) + 1) / 2 for own in means]
        for means in settings
    ]
    return [fmean(method) for method in zip(*ranks, strict=True)]


def friedman(settings: list[list[float]], level: float) -> Friedman:
    """Test whether three or more methods differ in rank over the settings, as Demšar (2006) recommends."""
    from scipy.stats import friedmanchisquare, studentized_range

    methods = len(settings[0])
    quantile = studentized_range.ppf(1 - level, methods, inf)
    critical = float(quantile * sqrt(methods * (methods + 1) / (12 * len(settings))))
    if all(len(set(means)) == 1 for means in settings):  # the statistic is 0/0
        return Friedman(0.0, 1.0, critical)
    result = friedmanchisquare(*zip(*settings, strict=True))
    return Friedman(float(result.statistic), float(result.pvalue), critical)
