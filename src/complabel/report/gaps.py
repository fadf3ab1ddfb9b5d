"""t intervals, and the rules that judge a cell, a column and a candidate explanation against the paper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, pi, sqrt
from statistics import fmean

from scipy.special import bdtr, stdtrit

from complabel.report.scores import Score, Scores

LEVEL = 0.05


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
    radius = float(stdtrit(freedom, 1 - level / 2)) * sqrt(variance) + slack
    return Interval(value, sqrt(variance), radius, freedom)


def difference(first: Score, second: Score) -> Interval:
    return weighted_sum([(1, first), (-1, second)])


def average(scores: Sequence[Score]) -> Interval:
    return weighted_sum([(1 / len(scores), score) for score in scores])


def most_by_chance(tries: int, probability: float = LEVEL) -> int:
    """The count of successes that independent tries exceed with a probability of at most LEVEL."""
    return next(count for count in range(tries + 1) if bdtr(count, tries, probability) >= 1 - LEVEL)


ROUNDING = 0.05  # the paper prints one decimal
MARGIN = 3.0  # points
NEAR_GUESSING = 5.0  # points above 100 / K
Pair = tuple[Score, Score]  # reproduced, published
ColumnName = tuple[str, str]  # table, method


def column_name(table: str, method: str) -> str:
    return f"Table {table}, {method}"


def gap(pairs: Sequence[Pair], level: float = LEVEL) -> Interval:
    """Reproduced minus published, averaged over independent rows."""
    weight = 1 / len(pairs)
    terms = [term for ours, theirs in pairs for term in ((weight, ours), (-weight, theirs))]
    return weighted_sum(terms, level, ROUNDING)


def cell_verdict(interval: Interval) -> str:
    return {0: "agrees", 1: "higher", -1: "lower"}[interval.sign]


def near_guessing(published: Score, n_classes: int) -> bool:
    """Almost any broken method would match such a cell."""
    return published.mean <= 100 / n_classes + NEAR_GUESSING


@dataclass(frozen=True)
class ColumnGap:
    cells: int
    agreeing: int
    within_margin: int
    signed: Interval
    absolute: float
    chance: float  # the mean absolute gap that equal true means would give

    @property
    def verdict(self) -> str:
        if self.absolute > MARGIN:
            return {0: "differs", 1: "higher", -1: "lower"}[self.signed.sign]
        return "agrees" if self.cells - self.agreeing <= most_by_chance(self.cells) else "close"

    @property
    def reproduces(self) -> bool:
        return self.verdict in ("agrees", "close")


def column_gap(pairs: Sequence[Pair]) -> ColumnGap:
    gaps = [gap([pair]) for pair in pairs]
    return ColumnGap(
        cells=len(gaps),
        agreeing=sum(not item.sign for item in gaps),
        within_margin=sum(abs(item.value) <= MARGIN for item in gaps),
        signed=gap(pairs),
        absolute=fmean(abs(item.value) for item in gaps),
        chance=sqrt(2 / pi) * fmean(item.error for item in gaps),
    )


def column_gaps(reproduced: Scores, published: Scores) -> dict[ColumnName, ColumnGap]:
    """A column's rows are independent draws, while a row's cells are not."""
    columns: dict[ColumnName, list[Pair]] = {}
    for place, score in published.items():
        columns.setdefault((place.table, place.method), []).append((reproduced[place], score))
    return {name: column_gap(pairs) for name, pairs in columns.items()}


def with_trials(published: Scores, table: str, trials: int) -> Scores:
    """One table alone, as if the paper had run another number of trials."""
    return {
        place: replace(score, trials=trials) for place, score in published.items() if place.table == table
    }


def fits(pairs: Sequence[Pair]) -> bool:
    """Neither the mean gap nor, after Bonferroni's correction, any row's gap is significant."""
    return not gap(pairs).sign and not any(gap([pair], LEVEL / len(pairs)).sign for pair in pairs)


def candidate_verdict(searched: Sequence[Pair], fresh: Sequence[Pair], unchanged: Sequence[Pair]) -> str:
    """`fresh` holds other rows under another seed, and `unchanged` the method as it stands on those."""
    if not fits(searched):
        return "ruled out"
    if not fresh:
        return "not confirmed"
    if not fits(fresh):
        return "fails confirmation"
    # Rows on which the unchanged method fits too cannot speak for a change.
    return "not confirmed" if fits(unchanged) else "explains"
