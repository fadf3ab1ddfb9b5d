"""How the methods fare over all the settings of a table. SciPy loads only for a table that asks."""

from dataclasses import dataclass
from fractions import Fraction
from math import inf, sqrt
from statistics import fmean

from complabel.results.significance import TESTS
from complabel.results.summary import CellSummary, Summary


@dataclass(frozen=True)
class Friedman:
    statistic: float  # chi-squared, corrected for ties
    p_value: float
    critical_difference: float  # of two mean ranks, by Nemenyi's test at the table's level


def mean_accuracies(summary: Summary) -> list[float]:
    """Each method's mean over the settings, which count equally whatever their number of trials."""
    return [fmean(cell.mean for cell in cells) for cells in zip(*_settings(summary), strict=True)]


def mean_ranks(summary: Summary) -> list[float]:
    """Each contender's mean rank. A setting's best has rank 1, and equal means share their average rank."""
    ranks = [
        [sum(other > mean for other in means) + (means.count(mean) + 1) / 2 for mean in means]
        for means in _means(summary)
    ]
    return [fmean(column) for column in zip(*ranks, strict=True)]


def wins_ties_losses(summary: Summary, column: int, rival: int) -> tuple[int, int, int]:
    outcomes = [_outcome(summary, cells[column], cells[rival]) for cells in _settings(summary)]
    return outcomes.count(1), outcomes.count(0), outcomes.count(-1)


def friedman(summary: Summary) -> Friedman:
    """Test whether three or more methods differ in rank over the settings, as Demšar (2006) recommends."""
    from scipy.stats import friedmanchisquare, studentized_range

    means, methods = _means(summary), len(summary.table.contenders)
    quantile = studentized_range.ppf(1 - summary.table.level, methods, inf)
    critical = float(quantile * sqrt(methods * (methods + 1) / (12 * len(means))))
    if all(len(set(setting)) == 1 for setting in means):  # the statistic is 0/0
        return Friedman(0.0, 1.0, critical)
    result = friedmanchisquare(*zip(*means, strict=True))
    return Friedman(float(result.statistic), float(result.pvalue), critical)


def _settings(summary: Summary) -> list[list[CellSummary]]:
    return [[cell for cell in summary.cells if cell.row == row] for row in range(len(summary.rows))]


def _means(summary: Summary) -> list[list[float]]:
    """The contenders' means by setting. Each was rounded once from a fraction, so ties are equal floats."""
    return [[cells[column].mean for column in summary.table.contenders] for cells in _settings(summary)]


def _outcome(summary: Summary, cell: CellSummary, rival: CellSummary) -> int:
    """1 for a win, 0 for a tie and -1 for a loss. As with bold, too few trials are decided by their mean."""
    table = summary.table
    if table.is_tested(cell.row) and TESTS[table.test](_exact(cell), _exact(rival)) >= table.level:
        return 0
    return (cell.mean > rival.mean) - (cell.mean < rival.mean)


def _exact(cell: CellSummary) -> list[Fraction]:
    """The accuracies as the ratios of row counts that they were rounded from."""
    return [Fraction(accuracy).limit_denominator(10**7) for accuracy in cell.accuracies]
