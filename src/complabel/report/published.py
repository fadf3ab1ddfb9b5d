"""Cells beside their published numbers: the paper's, or those that an experiment's key `published` names."""

from dataclasses import dataclass

from complabel.report.evidence import Evidence, Result
from complabel.report.gaps import MARGIN, gap, near_guessing
from complabel.results.intervals import Interval, Score, score_of
from complabel.results.layout import Column

FAR = 2  # standard errors of the difference


@dataclass(frozen=True)
class Compared:
    setting: str
    method: Column
    n_classes: int
    ours: Score
    theirs: Score

    @property
    def gap(self) -> Interval:
        return gap([(self.ours, self.theirs)])

    @property
    def within_margin(self) -> bool:
        return abs(self.gap.value) <= MARGIN

    @property
    def within_errors(self) -> bool:
        return abs(self.gap.value) <= FAR * self.gap.error

    @property
    def near_guessing(self) -> bool:
        return near_guessing(self.theirs, self.n_classes)


def beside_paper(result: Result, evidence: Evidence) -> list[Compared]:
    places = {
        (cell.row, cell.column): result.table.place(cell.row, cell.column) for cell in result.table.cells
    }
    return _compared(result, {cell: evidence.published[place] for cell, place in places.items()})


def beside_named(result: Result) -> list[Compared]:
    """Compare with the file that `published` names, if both sides have the spread that an interval needs."""
    table, published = result.table, result.table.presentation.published
    has_spread = table.has_spread and all(cell["std"] and (cell["trials"] or 0) > 1 for cell in published)
    if not published or not has_spread:
        return []
    cells = zip(table.cells, published, strict=True)
    return _compared(result, {(cell.row, cell.column): Score(**numbers) for cell, numbers in cells})


def _compared(result: Result, published: dict[tuple[int, int], Score]) -> list[Compared]:
    return [
        Compared(
            result.row_names[cell.row].removesuffix(" all"),
            result.table.columns[cell.column],
            result.summary.rows[cell.row].n_classes,
            score_of(cell),
            published[cell.row, cell.column],
        )
        for cell in result.summary.cells
    ]
