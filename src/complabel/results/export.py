"""An experiment's `keep`: what its selected runs did, as plain files to read or to give to other code."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from complabel.arrays import read_arrays, write_arrays
from complabel.config.specs import JobSpec
from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError
from complabel.experiments.details import CURVE_COLUMNS, run_name
from complabel.experiments.labelling import rows_and_labels
from complabel.experiments.records import Cell, details_path, spec_in
from complabel.experiments.runs import trial_problem
from complabel.experiments.splits import sample_rows
from complabel.files import csv_text, write_text
from complabel.results.layout import Place, Table
from complabel.results.summary import choose, read_cell

INDEX = "index.json"
Curves = dict[tuple[int, int], list[np.ndarray]]  # by row and column, each trial's points


def export(
    table_json: dict[str, Any],
    results: Path,
    keep: list[str],
    datasets: Mapping[str, Callable[[], Dataset]],
    folder: Path,
) -> Curves:
    """Write the files that docs/experiments.md describes, their index last, and return the curves to draw."""
    table = Table.from_json(table_json)
    index = []
    curves: Curves = {}
    for row in table.settings:
        dataset = datasets[table.rows[row].dataset]() if "splits" in keep else None
        for cell in (cell for cell in table.cells if cell.row == row):
            for trial, arrays in enumerate(_selected(table, cell, results, keep, dataset)):
                if "curves" in arrays:
                    curves.setdefault((row, cell.column), []).append(arrays.pop("curves"))
                if arrays:
                    name = f"{_folder_of(table, row)}/{table.columns[cell.column].method}-{trial}.npz"
                    write_arrays(folder / name, arrays)
                    index.append({**table.place(row, cell.column)._asdict(), "trial": trial, "file": name})
    if curves:
        _write_curves(table, curves, folder)
    write_text(folder / INDEX, json.dumps(index, indent=1, ensure_ascii=False) + "\n")
    return curves


def _selected(
    table: Table, cell: Cell, results: Path, keep: list[str], dataset: Dataset | None
) -> Iterator[dict[str, Any]]:
    """For each trial, the arrays of its selected run or, if all diverged, the first one's curves."""
    for trial, runs in enumerate(read_cell(table, cell, results)[1]):
        (record, decay), arrays = next(iter(runs)), {}
        if any(run.status == "ok" for run in runs.values()):
            choice = choose(runs, table.name)
            record, decay = choice.record, choice.weight_decay
        if {*keep} - {"splits"}:
            prefix = run_name(trial, decay) + "/"
            stored = read_arrays(results / details_path(record), prefix)
            of_run = {name.removeprefix(prefix): array for name, array in stored.items()}
            arrays = {name: array for name, array in of_run.items() if name.partition("/")[0] in keep}
        if dataset:
            arrays |= _split(_spec_of(results / record), trial, dataset)
        yield arrays


def _spec_of(record: Path) -> JobSpec:
    """A spec can name code to run, so it is used only if it gives the key that was planned."""
    if (spec := spec_in(record)) is None:
        raise ComplabelError(f"the record {record} holds another job's spec. Delete it to train it again.")
    return spec


def _split(spec: JobSpec, trial: int, dataset: Dataset) -> dict[str, Any]:
    """The rows and labels that a trial's training saw, drawn again from its seeds."""
    spec = replace(spec, split=replace(spec.split, trials=(trial,)))
    (rows,), (test_rows,), _ = sample_rows(spec.split, dataset)
    split, labels = rows_and_labels(spec, dataset)
    problem = trial_problem(spec, split, labels, 0)
    shape = (-1, *(spec.split.shape or split.pool.shape[1:]))
    arrays = {
        "classes": np.array(spec.split.classes or dataset.class_names),
        "centre": split.centre[0],
        "scale": split.scale[0],
        "transition": labels.transitions[0],
        "test_rows": test_rows,
        "test_x": split.for_training(spec.split, 0, split.test_rows).reshape(shape),
        "test_classes": split.test_classes[0],
    }
    for name, part in (("train", problem.train), ("validation", problem.validation)):
        is_true = np.arange(len(part.labels)) < part.n_ordinary
        x = part.x.reshape(shape)
        of_part = {"rows": rows[part.positions], "x": x, "labels": part.labels, "is_true": is_true}
        arrays |= {f"{name}_{kind}": array for kind, array in of_part.items()}
    return arrays


def _folder_of(table: Table, row: int) -> str:
    """Name a setting's folder. It is numbered, because two labels may leave the same letters."""
    words = re.findall(r"[A-Za-z0-9]+", f"{table.rows[row].dataset} {table.rows[row].classes}")
    return "-".join([str(row + 1), *words])[:80]


def _write_curves(table: Table, curves: Curves, folder: Path) -> None:
    lines = (
        [*table.place(*cell), str(trial), f"{step:.0f}", *(f"{value:.6g}" for value in values)]
        for cell, trials in curves.items()
        for trial, points in enumerate(trials)
        for step, *values in points
    )
    write_text(folder / "curves.csv", csv_text([[*Place._fields, "trial", *CURVE_COLUMNS], *lines]))
