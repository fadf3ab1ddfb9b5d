"""t intervals from what a printed table holds: means, standard deviations and numbers of trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt

from complabel.results.summary import CellSummary

LEVEL = 0.05


@dataclass(frozen=True)
class Score:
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


def score_of(cell: CellSummary) -> Score:
    return Score(cell.mean, cell.std or 0.0, len(cell.accuracies))


def weighted_sum(terms: Sequence[tuple[float, Score]], level: float = LEVEL, slack: float = 0.0) -> Interval:
    """Sum independent means, with Satterthwaite's degrees of freedom. Two terms give Welch's interval."""
    from scipy.special import stdtrit  # here, because planning reads scores and loads no SciPy

    value = sum(weight * score.mean for weight, score in terms)
    parts = [(weight**2 * score.variance_of_mean, score.trials - 1) for weight, score in terms if score.std]
    if not parts:
        return Interval(value, 0.0, slack)
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / count for part, count in parts)
    radius = float(stdtrit(freedom, 1 - level / 2)) * sqrt(variance) + slack
    return Interval(value, sqrt(variance), radius, freedom)


def difference(first: Score, second: Score) -> Interval:
    return weighted_sum([(1, first), (-1, second)])


def average(scores: Sequence[Score]) -> Interval:
    return weighted_sum([(1 / len(scores), score) for score in scores])
