"""Reading all that a report rests on. A missing or damaged file is an error that names it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from complabel.errors import ComplabelError
from complabel.paper.theory.record import Theory, read_theory
from complabel.report.contents import PUBLISHED, READINGS, Contents
from complabel.report.gaps import ColumnName, Pair
from complabel.report.scores import Place, Scores, covers, read_published, score_of, scores_of
from complabel.results import reference
from complabel.results.layout import Table
from complabel.results.records import Header, read_record
from complabel.results.summary import CellSummary, Summary, summarise

REFERENCE = "results/reference"
Choices = dict[str, Any]


@dataclass(frozen=True)
class Result:
    summary: Summary
    headers: dict[tuple[int, int], list[Header]]  # by row and column

    @property
    def table(self) -> Table:
        return self.summary.table

    @property
    def row_names(self) -> list[str]:
        return [f"{row.title} {row.classes}" for row in self.table.rows]

    @property
    def all_headers(self) -> list[Header]:
        return [header for of_cell in self.headers.values() for header in of_cell]

    def column(self, index: int) -> list[CellSummary]:
        return [cell for cell in self.summary.cells if cell.column == index]

    def choices(self, column: int) -> Choices:
        """What a column was trained with, since its label could say anything. Rows differ only in data."""
        return flattened(self.headers[0, column][0].spec)


def flattened(spec: Mapping[str, Any]) -> Choices:
    found: Choices = {}
    for key, value in spec.items():
        found |= flattened(value) if isinstance(value, dict) else {key: value}
    return found


@dataclass(frozen=True)
class Evidence:
    published: Scores
    readings: dict[str, list[Result]]
    studies: dict[str, list[Result]]  # by role
    theory: Theory

    @cached_property
    def scores(self) -> dict[str, Scores]:
        return {name: scores_of(item.summary for item in results) for name, results in self.readings.items()}

    @cached_property
    def columns(self) -> list[ColumnName]:
        return list(dict.fromkeys((place.table, place.method) for place in self.published))

    def pairs(self, result: Result, column: int, label: str) -> dict[Place, Pair]:
        """A column's cells, each with the published cell of the method `label` in the same setting."""
        places = {(place.dataset, place.classes): place for place in self.published if place.method == label}
        pairs = {}
        for row, cell in zip(result.table.rows, result.column(column), strict=True):
            if not (place := places.get((row.dataset, row.classes))):
                raise ComplabelError(
                    f"{result.table.name}: the paper has no {label} for {row.dataset} {row.classes}"
                )
            pairs[place] = score_of(cell), self.published[place]
        return pairs

    @property
    def results(self) -> list[Result]:
        return [item for results in (*self.readings.values(), *self.studies.values()) for item in results]


def read_result(table: Table, folder: Path) -> Result:
    headers = {
        (cell.row, cell.column): [
            read_record(folder / name, key).header for name, key in cell.records.items()
        ]
        for cell in table.cells
    }
    return Result(summarise(table, folder), headers)


def read_run(contents: Contents, results: Path, theory: Path, root: Path) -> Evidence:
    parts = {
        part: [read_result(table, results) for table in tables] for part, tables in contents.parts.items()
    }
    readings = {name: parts.pop(name) for name in READINGS}
    return Evidence(read_published(root / PUBLISHED), readings, parts, read_theory(theory))


def read_reference(root: Path, studies: Mapping[str, list[str]]) -> Evidence:
    published, folder = read_published(root / PUBLISHED), root / REFERENCE

    def read(name: str) -> list[Result]:
        return [read_result(table, folder / name) for table in reference.read_tables(folder / name)]

    readings = {name: read(name) for name in READINGS}
    for name, results in readings.items():
        if not covers([item.table for item in results], published):
            raise ComplabelError(
                f"{folder / name / reference.MANIFEST} does not list the {len(published)} published cells"
            )
    found = {role: [item for name in names for item in read(name)] for role, names in studies.items()}
    return Evidence(published, readings, found, read_theory(folder / reference.THEORY / "theory.json"))
