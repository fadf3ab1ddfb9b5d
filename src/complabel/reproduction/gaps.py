"""The rules that judge a cell, a column and a candidate explanation against the paper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import pi, sqrt
from statistics import fmean

from scipy.stats import binom

from complabel.reproduction.contents import Scores
from complabel.results.compare import LEVEL, Interval, Score, weighted_sum

ROUNDING = 0.05  # the paper prints one decimal
MARGIN = 3.0  # points
Pair = tuple[Score, Score]  # reproduced, published
ColumnName = tuple[str, str]  # table, method


def most_by_chance(tries: int, probability: float = LEVEL) -> int:
    """The count of successes that independent tries exceed with a probability of at most LEVEL."""
    return int(binom.ppf(1 - LEVEL, tries, probability))


def column_name(table: str, method: str) -> str:
    return f"Table {table}, {method}"


def gap(pairs: Sequence[Pair], level: float = LEVEL) -> Interval:
    """Reproduced minus published, averaged over independent rows."""
    weight = 1 / len(pairs)
    terms = [term for ours, theirs in pairs for term in ((weight, ours), (-weight, theirs))]
    return weighted_sum(terms, level, ROUNDING)


def cell_verdict(interval: Interval) -> str:
    return {0: "agrees", 1: "higher", -1: "lower"}[interval.sign]


@dataclass(frozen=True)
class ColumnGap:
    gaps: list[Interval]  # of its cells
    agreeing: int
    within_margin: int
    signed: Interval
    absolute: float
    chance: float  # the mean absolute gap that equal true means would give

    @property
    def cells(self) -> int:
        return len(self.gaps)

    @property
    def verdict(self) -> str:
        if self.absolute > MARGIN:
            return {0: "differs", 1: "higher", -1: "lower"}[self.signed.sign]
        return "agrees" if self.cells - self.agreeing <= most_by_chance(self.cells) else "close"


def column_gap(pairs: Sequence[Pair]) -> ColumnGap:
    gaps = [gap([pair]) for pair in pairs]
    return ColumnGap(
        gaps=gaps,
        agreeing=sum(not item.sign for item in gaps),
        within_margin=sum(abs(item.value) <= MARGIN for item in gaps),
        signed=gap(pairs),
        absolute=fmean(abs(item.value) for item in gaps),
        chance=sqrt(2 / pi) * fmean(item.error for item in gaps),
    )


def column_gaps(reproduced: Scores, published: Scores) -> dict[ColumnName, ColumnGap]:
    """Judge each column. A column's rows are independent draws, while a row's cells are not."""
    columns: dict[ColumnName, list[Pair]] = {}
    for place, score in published.items():
        columns.setdefault((place.table, place.method), []).append((reproduced[place], score))
    return {name: column_gap(pairs) for name, pairs in columns.items()}


def furthest(columns: dict[ColumnName, ColumnGap]) -> ColumnName:
    return max(columns, key=lambda name: abs(columns[name].signed.value))


def agreeing(reproduced: Scores, published: Scores) -> int:
    return sum(column.agreeing for column in column_gaps(reproduced, published).values())


def with_trials(published: Scores, table: str, trials: int) -> Scores:
    """One table alone, as if the paper had run another number of trials."""
    return {
        place: replace(score, trials=trials) for place, score in published.items() if place.table == table
    }


def fits(pairs: Sequence[Pair]) -> bool:
    """Whether neither the mean gap nor, after Bonferroni's correction, any row's gap is significant."""
    return not gap(pairs).sign and not any(gap([pair], LEVEL / len(pairs)).sign for pair in pairs)


def candidate_verdict(searched: Sequence[Pair], fresh: Sequence[Pair], unchanged: Sequence[Pair]) -> str:
    """Judge a candidate. `fresh` has other rows under another seed, and `unchanged` the method on those."""
    if not fits(searched):
        return "ruled out"
    if not fresh:
        return "not confirmed"
    if not fits(fresh):
        return "fails confirmation"
    # Rows on which the unchanged method fits too cannot speak for a change.
    return "not confirmed" if fits(unchanged) else "explains"
