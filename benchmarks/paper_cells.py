"""The paper's cells, planned from the shipped configuration and loaded without Snakemake."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.shipped import shipped_config
from complabel.config.specs import JobSpec
from complabel.data import store
from complabel.data.dataset import Dataset
from complabel.experiments.labelling import TrialLabels, rows_and_labels
from complabel.experiments.plan import Plan
from complabel.experiments.records import Cell
from complabel.experiments.splits import Split
from complabel.results.describe import table_of
from complabel.results.layout import Table

ROOT = Path(__file__).parents[1]


class Name(NamedTuple):
    table: str
    dataset: str
    classes: str
    method: str

    @classmethod
    def of(cls, table: Table, cell: Cell) -> "Name":
        row = table.rows[cell.row]
        return cls(table.name, row.dataset, row.classes, table.columns[cell.column].method)

    def __str__(self) -> str:
        return " ".join(self)


@cache
def paper_plan(reading: str) -> Plan:
    return Plan(shipped_config({"reading": reading}))


def paper_specs(reading: str, *experiments: str) -> dict[Name, JobSpec]:
    """Each cell's first job, in the paper's tables or in `experiments`."""
    plan = paper_plan(reading)
    return {
        Name.of(table, cell): plan.jobs[next(iter(cell.records.values()))].spec
        for table in (table_of(plan, name) for name in experiments or plan.config.run)
        for cell in table.cells
    }


def with_trials(spec: JobSpec, trials: int) -> JobSpec:
    return replace(spec, split=replace(spec.split, trials=tuple(range(trials))))


def load_dataset(name: str, mirror: str | None) -> Dataset:
    """From where the workflow keeps it, under the working folder."""
    data = paper_plan("matched").data(name)
    path = Path("results", data.file)
    if not path.exists():
        store.fetch(data.source, path, mirror)
    return store.read(path)


def load_rows(spec: JobSpec, mirror: str | None) -> tuple[Split, TrialLabels]:
    return rows_and_labels(spec, load_dataset(spec.split.dataset, mirror))
