"""Warnings about a table's selected runs: signs that its numbers understate a method."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import sqrt
from statistics import mean
from typing import Any

from complabel.errors import listed
from complabel.experiments.records import Cell, Record, Run
from complabel.results.layout import Table

FAR_BELOW_ZERO = -1.0
FEWEST_TRIALS, MOSTLY = 3, 0.8  # for a choice to count as a habit
_MOST_NAMED = 4
Selected = tuple[Cell, dict[str, Record], list[tuple[str, Run]]]  # a cell, its records, each trial's run


def warnings_of(table: Table, cells: list[Selected]) -> list[str]:
    """Give a warning for each method and sign, with the settings that show it."""
    found: dict[tuple[int, str], list[str]] = defaultdict(list)
    by_data_set: dict[tuple[int, str], list[Selected]] = defaultdict(list)
    for cell, records, chosen in cells:
        row = table.rows[cell.row]
        by_data_set[cell.column, row.dataset].append((cell, records, chosen))
        signs = list(_signs_in_runs(records, chosen))
        if table.protocol and _is_at_chance(records, chosen):  # in the paper's tables, that is a finding
            signs.append("its accuracy is no better than chance")
        for sign in signs:
            found[cell.column, sign].append(f"{row.dataset} {row.classes}")
    for (column, dataset), of_data_set in by_data_set.items():
        for sign in _edges(of_data_set):
            found[column, sign].append(dataset)
    return [
        f"{table.name}, {table.columns[column].label} on {listed(rows, _MOST_NAMED)}: {sign}"
        for (column, sign), rows in found.items()
    ]


def _signs_in_runs(records: dict[str, Record], chosen: list[tuple[str, Run]]) -> Iterator[str]:
    if any(run.predicted_classes == 1 for _, run in chosen):
        yield "a selected model predicts one class for every test row"
    for name, run in chosen:
        if (
            run.final_loss
            and run.final_loss < FAR_BELOW_ZERO * records[name].header.spec["recipe"]["loss_scale"]
        ):
            yield "the training risk ends far below zero, where no true risk can be, so the model overfits"
            break


def _is_at_chance(records: dict[str, Record], chosen: list[tuple[str, Run]]) -> bool:
    """Whether the mean accuracy is at most two standard errors above that of guessing."""
    header, runs = next(iter(records.values())).header, [run for _, run in chosen]
    chance, rows = 1 / header.n_classes, header.test_rows or header.test_per_class * header.n_classes
    accuracy = mean((run.test_correct or 0) / run.test_count for run in runs)
    return accuracy <= chance + 2 * sqrt(chance * (1 - chance) / rows)


def _edges(cells: list[Selected]) -> Iterator[str]:
    """Name each end of a grid that most trials chose. Random draws differ by trial, so they never count."""
    grid: dict[str, set[Any]] = defaultdict(set)
    picks = []
    for cell, records, chosen in cells:
        picks += [cell.searched.get(name, {}) | {"weight_decay": run.weight_decay} for name, run in chosen]
        for name, record in records.items():
            grid["weight_decay"].update(record.header.weight_decays)
            for key, value in cell.searched.get(name, {}).items():
                if type(value) in (int, float):
                    grid[key].add(value)
    for key, values in grid.items():
        counts = Counter(pick.get(key) for pick in picks)
        for side, edge in (("smallest", min(values)), ("largest", max(values))):
            if edge and len(values) > 1 and counts[edge] >= max(FEWEST_TRIALS, MOSTLY * len(picks)):
                yield f"most trials chose the {side} {key} of the search, {edge:g}; a wider one may do better"
