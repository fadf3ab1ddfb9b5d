"""Cells as the paper prints them: a mean, a standard deviation and a number of trials."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from complabel.results.layout import Place, Table
from complabel.results.published import read_cells
from complabel.results.summary import CellSummary, Summary


@dataclass(frozen=True)
class Score:
    mean: float
    std: float
    trials: int

    @property
    def variance_of_mean(self) -> float:
        return self.std**2 / self.trials


Scores = dict[Place, Score]


def read_published(path: Path) -> Scores:
    """For the shipped files, which state every cell's spread and trials."""
    return {cell.place: Score(cell.mean, cell.std or 0.0, cell.trials or 1) for cell in read_cells(path)}


def score_of(cell: CellSummary) -> Score:
    return Score(cell.mean, cell.std or 0.0, len(cell.accuracies))


def scores_of(summaries: Iterable[Summary]) -> Scores:
    return {
        summary.table.place(cell.row, cell.column): score_of(cell)
        for summary in summaries
        for cell in summary.cells
    }


def covers(tables: list[Table], published: Scores) -> bool:
    """Whether the tables have just the published cells, and enough trials for an interval."""
    places = {table.place(cell.row, cell.column) for table in tables for cell in table.cells}
    return places == set(published) and all(table.has_spread for table in tables)
