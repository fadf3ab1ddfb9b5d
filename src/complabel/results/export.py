"""An experiment's `keep`: what its selected runs did, as plain files to read or to give to other code."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from complabel.arrays import read_arrays, under, write_arrays
from complabel.config.specs import JobSpec
from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError
from complabel.experiments.details import curve_in, run_name
from complabel.experiments.labelling import rows_and_labels
from complabel.experiments.live import curve_lines, write_events
from complabel.experiments.records import Cell, details_path, spec_in
from complabel.experiments.runs import trial_problem
from complabel.experiments.splits import sample_rows
from complabel.files import csv_text, write_text
from complabel.results.layout import Curves, Place, Table, needs_data
from complabel.results.summary import choose, read_cell

INDEX = "index.json"
_KIND_OF = {"network": "weights"}  # the arrays that come with another kind


def export(
    table_json: dict[str, Any],
    results: Path,
    keep: list[str],
    datasets: Mapping[str, Callable[[], Dataset]],
    folder: Path,
) -> Curves:
    """Write the files that docs/developing.md describes, their index last, and return the curves to draw."""
    table = Table.from_json(table_json)
    index = []
    curves: Curves = {}
    for row in table.settings:
        dataset = datasets[table.rows[row].dataset]() if needs_data(keep) else None
        for cell in (cell for cell in table.cells if cell.row == row):
            for trial, (record, stored) in enumerate(_selected(table, cell, results, keep)):
                name = f"{_folder_of(table, row)}/{table.columns[cell.column].method}-{trial}"
                if "curves" in stored and "curves" in keep:
                    curves.setdefault((row, cell.column), []).append(curve_in(stored))
                if "curves" in stored and "tensorboard" in keep:
                    write_events(folder / "tensorboard" / name, curve_in(stored))
                if dataset:
                    arrays = _split(_spec_of(record), trial, dataset, is_whole="splits" in keep)
                    arrays |= {key: array for key, array in stored.items() if _is_kept(key, keep)}
                    write_arrays(folder / f"{name}.npz", arrays)
                    place = table.place(row, cell.column)._asdict()
                    index.append({**place, "trial": trial, "file": f"{name}.npz"})
    if curves:
        _write_curves(table, curves, folder)
    write_text(folder / INDEX, json.dumps(index, indent=1, ensure_ascii=False) + "\n")
    return curves


def _selected(
    table: Table, cell: Cell, results: Path, keep: list[str]
) -> Iterator[tuple[Path, dict[str, Any]]]:
    """For each trial, the record and the arrays of its selected run or, if all diverged, of the first."""
    for trial, runs in enumerate(read_cell(table, cell, results)[1]):
        record, decay = next(iter(runs))
        if any(run.status == "ok" for run in runs.values()):
            choice = choose(runs, table.name)
            record, decay = choice.record, choice.weight_decay
        run = run_name(trial, decay)
        stored = read_arrays(results / details_path(record), f"{run}/") if {*keep} - {"splits"} else {}
        yield results / record, under(run, stored)


def _is_kept(name: str, keep: list[str]) -> bool:
    kind = name.partition("/")[0]
    return kind != "curves" and _KIND_OF.get(kind, kind) in keep


def _spec_of(record: Path) -> JobSpec:
    """A spec can name code to run, so it is used only if it gives the key that was planned."""
    if (spec := spec_in(record)) is None:
        raise ComplabelError(f"the record {record} holds another job's spec. Delete it to train it again.")
    return spec


def _split(spec: JobSpec, trial: int, dataset: Dataset, is_whole: bool) -> dict[str, Any]:
    """The classes of a trial or, if `is_whole`, all that its training saw, drawn again from its seeds."""
    spec = replace(spec, split=replace(spec.split, trials=(trial,)))
    (rows,), (test_rows,), class_of = sample_rows(spec.split, dataset)
    arrays = {
        "classes": np.array(spec.split.classes or dataset.class_names),
        "test_classes": class_of[test_rows],
    }
    if not is_whole:
        return arrays
    split, labels = rows_and_labels(spec, dataset)
    problem = trial_problem(spec, split, labels, 0)
    shape = (-1, *(spec.split.shape or split.pool.shape[1:]))
    arrays |= {
        "centre": split.centre[0],
        "scale": split.scale[0],
        "transition": labels.transitions[0],
        "test_rows": test_rows,
        "test_x": split.for_training(spec.split, 0, split.test_rows).reshape(shape),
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
    places, points = [[*Place._fields, "trial"]], []
    for cell, trials in curves.items():
        for trial, curve in enumerate(trials):
            places += [[*table.place(*cell), str(trial)]] * len(curve)
            points += curve
    write_text(folder / "curves.csv", csv_text(map(list.__add__, places, curve_lines(points))))
