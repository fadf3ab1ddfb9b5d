"""Cells as the paper prints them: a mean, a standard deviation and a number of trials."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from complabel.errors import ComplabelError
from complabel.results.layout import Table
from complabel.results.summary import CellSummary, Summary


class Place(NamedTuple):
    table: str
    dataset: str
    classes: str
    method: str  # its label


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
    try:
        with path.open(encoding="utf-8", newline="") as file:
            return {
                Place(*(line[name] for name in Place._fields)): Score(
                    float(line["mean"]), float(line["std"]), int(line["trials"])
                )
                for line in csv.DictReader(file)
            }
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ComplabelError(f"cannot read the published numbers in {path}: {error}") from error


def place_of(table: Table, row: int, column: int) -> Place:
    setting = table.rows[row]
    return Place(table.number, setting.dataset, setting.classes, table.columns[column].label)


def score_of(cell: CellSummary) -> Score:
    return Score(cell.mean, cell.std or 0.0, len(cell.accuracies))


def scores_of(summaries: Iterable[Summary]) -> Scores:
    return {
        place_of(summary.table, cell.row, cell.column): score_of(cell)
        for summary in summaries
        for cell in summary.cells
    }


def covers(tables: list[Table], published: Scores) -> bool:
    """Whether the tables have just the published cells, and enough trials for an interval."""
    places = {place_of(table, cell.row, cell.column) for table in tables for cell in table.cells}
    return places == set(published) and all(table.has_spread for table in tables)
