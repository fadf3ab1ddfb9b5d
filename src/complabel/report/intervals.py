"""t intervals for sums of independent means."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

from scipy.special import bdtr, stdtrit

from complabel.report.scores import Score

LEVEL = 0.05


@dataclass(frozen=True)
class Interval:
    value: float
    error: float  # the standard error
    radius: float

    @property
    def low(self) -> float:
        return self.value - self.radius

    @property
    def high(self) -> float:
        return self.value + self.radius

    @property
    def sign(self) -> int:
        """0 if the interval holds zero."""
        return int(self.low > 0) - int(self.high < 0)


def weighted_sum(terms: Sequence[tuple[float, Score]], level: float = LEVEL, slack: float = 0.0) -> Interval:
    """With Satterthwaite's degrees of freedom, so that two terms give Welch's interval."""
    value = sum(weight * score.mean for weight, score in terms)
    parts = [(weight**2 * score.variance_of_mean, score.trials - 1) for weight, score in terms if score.std]
    if not parts:
        return Interval(value, 0.0, slack)
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / count for part, count in parts)
    return Interval(value, sqrt(variance), float(stdtrit(freedom, 1 - level / 2)) * sqrt(variance) + slack)


def difference(first: Score, second: Score) -> Interval:
    return weighted_sum([(1, first), (-1, second)])


def average(scores: Sequence[Score]) -> Interval:
    return weighted_sum([(1 / len(scores), score) for score in scores])


def most_by_chance(tries: int, probability: float = LEVEL) -> int:
    """The count of successes that independent tries exceed with a probability of at most LEVEL."""
    return next(count for count in range(tries + 1) if bdtr(count, tries, probability) >= 1 - LEVEL)
