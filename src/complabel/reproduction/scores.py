"""Whole tables as the paper prints them: a score for each cell."""

from collections.abc import Iterable
from pathlib import Path

from complabel.results.intervals import Score, score_of
from complabel.results.layout import Place, Table
from complabel.results.published import read_cells
from complabel.results.summary import Summary

Scores = dict[Place, Score]


def read_published(path: Path) -> Scores:
    """Read one of the shipped files, which state every cell's spread and trials."""
    return {cell.place: Score(cell.mean, cell.std or 0.0, cell.trials or 1) for cell in read_cells(path)}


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
