"""Reading all that a report rests on. A missing or damaged file is an error that names it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from complabel.errors import ComplabelError
from complabel.experiments.records import Header, read_record
from complabel.reproduction.contents import PUBLISHED, READINGS, Contents
from complabel.reproduction.gaps import ColumnGap, ColumnName, Pair, column_gaps, column_name
from complabel.reproduction.scores import Place, Scores, covers, read_published, scores_of
from complabel.reproduction.theory.record import Theory, read_theory
from complabel.results import reference
from complabel.results.departures import Trained
from complabel.results.intervals import Interval, score_of
from complabel.results.layout import Table
from complabel.results.summary import CellSummary, Summary, summarise

REFERENCE = "results/reference"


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

    @property
    def mixes_versions(self) -> bool:
        """Whether records differ in their processor or a library's version, which no key depends on."""
        entries = {entry for header in self.all_headers for entry in header.environment.items()}
        return len(entries) > len(dict(entries))  # an engine lists only the libraries that it uses

    @property
    def trials(self) -> list[tuple[str, list[list[float]]]]:
        """Each column's label, with the accuracies of each of its cells."""
        columns = enumerate(self.table.columns)
        return [(column.label, [cell.accuracies for cell in self.column(index)]) for index, column in columns]

    def column(self, index: int) -> list[CellSummary]:
        return [cell for cell in self.summary.cells if cell.column == index]

    def choices(self, column: int) -> Trained:
        """What a column was trained with, since its label could say anything. Rows differ only in data."""
        return flattened(self.headers[0, column][0].spec)


def flattened(spec: Mapping[str, Any]) -> Trained:
    found: Trained = {}
    for key, value in spec.items():
        found |= flattened(value) if isinstance(value, dict) else {key: value}
    return found


def environments(results: Sequence[Result]) -> Counter[str]:
    """Count the records by their processor and library versions."""
    headers = {header.key: header for result in results for header in result.all_headers}
    return Counter(", ".join(map(" ".join, header.environment.items())) for header in headers.values())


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

    @cached_property
    def gaps(self) -> dict[str, dict[ColumnName, ColumnGap]]:
        """How far each column lies from the paper, by reading."""
        return {name: column_gaps(scores, self.published) for name, scores in self.scores.items()}

    @property
    def cell_gaps(self) -> dict[str, dict[str, list[Interval]]]:
        """How far each cell lies from the paper, by reading and by its column's name."""
        return {
            reading: {column_name(*name): column.gaps for name, column in columns.items()}
            for reading, columns in self.gaps.items()
        }

    def trials(self, table: str, method: str) -> list[tuple[str, list[list[float]]]]:
        """A column's accuracies in each reading, and then its published means."""
        ours = [(f"“{name}” trials", dict(self.result(name, table).trials)[method]) for name in self.readings]
        result = self.result(READINGS[0], table)
        pairs = self.pairs(result, 0, method).values()
        return [*ours, ("Published mean", [[theirs.mean] for _, theirs in pairs])]

    def result(self, reading: str, table: str) -> Result:
        return next(result for result in self.readings[reading] if result.table.number == table)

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
    found = {
        role: [item for name in names for item in read(f"{reference.STUDIES}/{name}")]
        for role, names in studies.items()
    }
    return Evidence(published, readings, found, read_theory(folder / reference.STUDIES / "theory.json"))
