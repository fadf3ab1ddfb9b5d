"""From a table's run records to its numbers, which one JSON file then hands to the renderers."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from fractions import Fraction
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from complabel.errors import ComplabelError
from complabel.experiments.records import Cell, Header, Record, Run, read_record
from complabel.files import read_errors, write_text
from complabel.results.diagnostics import warnings_of
from complabel.results.layout import Place, Table
from complabel.results.selection import Candidate, Choice, select
from complabel.results.significance import MethodTrials, Verdict, compare

FORMAT = 1
Runs = dict[tuple[str, float], Run]  # a trial's, by record and weight decay


@dataclass(frozen=True)
class RowFacts:
    """A setting's sizes, as its records state them."""

    dim: int
    n_classes: int
    train_per_class: int
    ordinary_per_class: int
    test_per_class: int
    train_rows: int = 0  # in all, where the split ignores the classes
    test_rows: int = 0


@dataclass(frozen=True)
class CellSummary:
    row: int
    column: int
    accuracies: list[float]  # per cent, by trial
    weight_decays: list[float]  # the selected one, by trial
    best_steps: list[int]
    mean: float
    std: float | None  # ddof 1; None with one trial
    p_value: float | None  # None for a best method or a ceiling, or with too few trials
    holm_p_value: float | None
    bold: bool
    diverged: int
    records: list[str] = field(default_factory=list)  # of the selected run, by trial
    validations: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Summary:
    table: Table
    rows: list[RowFacts]  # one for each of table.rows
    cells: list[CellSummary]  # by row, then by column
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Trial:
    choice: Choice
    run: Run

    @property
    def accuracy(self) -> Fraction:
        assert self.run.test_correct is not None  # read_record has checked every run that did not diverge
        return Fraction(100 * self.run.test_correct, self.run.test_count)


def summarise(table: Table, results: Path) -> Summary:
    """Read the planned records under `results`, select a run for each trial and compare the methods."""
    rows, summaries, selected_runs = [], [], []
    for index, row in enumerate(table.rows):
        cells = sorted((cell for cell in table.cells if cell.row == index), key=lambda cell: cell.column)
        if not cells or not all(cell.records for cell in cells):
            raise ComplabelError(f"{table.name} has no records planned for {row.dataset} {row.classes}")
        records = [
            {name: read_record(results / name, key) for name, key in cell.records.items()} for cell in cells
        ]
        rows.append(_row_facts({results / name: each.header for of in records for name, each in of.items()}))
        selected = [_selected_trials(table, *pair, results) for pair in zip(cells, records, strict=True)]
        summaries += _summarise_row(table, cells, selected, results)
        for cell, of_cell, trials in zip(cells, records, selected, strict=True):
            selected_runs.append((cell, of_cell, [(trial.choice.record, trial.run) for trial in trials]))
    return Summary(table, rows, summaries, warnings_of(table, selected_runs))


def choices(summary: Summary) -> tuple[list[str], list[list[str]]]:
    """The columns and lines of a file with each trial's selected values. A key not searched is left empty."""
    table = summary.table
    searched = {(cell.row, cell.column): cell.searched for cell in table.cells}
    keys = list(dict.fromkeys(key for of in searched.values() for values in of.values() for key in values))
    lines = []
    for cell in summary.cells:
        for trial, record in enumerate(cell.records):
            values = searched[cell.row, cell.column].get(record, {})
            chosen = [
                cell.weight_decays[trial],
                *(values.get(key, "") for key in keys),
                cell.best_steps[trial],
            ]
            scores = f"{cell.validations[trial]:.6g}", f"{cell.accuracies[trial]:.6f}"
            lines.append([*table.place(cell.row, cell.column), str(trial), *map(str, chosen), *scores])
    return [*Place._fields, "trial", "weight_decay", *keys, "step", "validation", "accuracy"], lines


def write_summary(path: Path, summary: Summary) -> None:
    write_text(path, json.dumps({"format": FORMAT, **asdict(summary)}, indent=1, allow_nan=False) + "\n")


def read_summary(path: Path) -> Summary:
    with read_errors(f"the summary {path}", "unusable", "Delete it to build it again from the records."):
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] != FORMAT:
            raise ValueError(f"its format is {stored['format']}, not {FORMAT}")
        return Summary(
            Table.from_json(stored["table"]),
            [RowFacts(**row) for row in stored["rows"]],
            [CellSummary(**cell) for cell in stored["cells"]],
            stored.get("warnings", []),
        )


def _row_facts(headers: dict[Path, Header]) -> RowFacts:
    (first_path, first), *others = headers.items()
    sizes = {field.name: getattr(first, field.name) for field in fields(RowFacts)}
    for path, header in others:
        for name, size in sizes.items():
            if getattr(header, name) != size:
                raise ComplabelError(
                    f"the records {first_path} and {path} belong to one setting, but their {name} is "
                    f"{size} and {getattr(header, name)}. Delete both to train them again."
                )
    return RowFacts(**sizes)


def _summarise_row(
    table: Table, cells: list[Cell], selected: list[list[_Trial]], results: Path
) -> list[CellSummary]:
    samples = [
        MethodTrials(
            _names(cell.records, results), [t.accuracy for t in trials], [t.run.digest for t in trials]
        )
        for cell, trials in zip(cells, selected, strict=True)
    ]
    compared = [index for index, cell in enumerate(cells) if cell.column in table.contenders]
    by_index = {}
    if len(compared) >= table.fewest_methods:
        found = compare([samples[index] for index in compared], table.test, table.level, table.fewest_trials)
        by_index = dict(zip(compared, found, strict=True))
    verdicts = [by_index.get(index, Verdict(False, None, None)) for index in range(len(cells))]
    return [
        CellSummary(
            row=cell.row,
            column=cell.column,
            accuracies=[float(accuracy) for accuracy in sample.accuracies],
            weight_decays=[trial.choice.weight_decay for trial in trials],
            best_steps=[trial.choice.best_step for trial in trials],
            mean=float(mean(sample.accuracies)),
            std=float(stdev(sample.accuracies)) if len(trials) > 1 else None,
            p_value=verdict.p_value,
            holm_p_value=verdict.holm_p_value,
            bold=verdict.bold,
            diverged=sum(trial.choice.diverged for trial in trials),
            records=[trial.choice.record for trial in trials],
            validations=[trial.run.validation or 0.0 for trial in trials],
        )
        for cell, trials, sample, verdict in zip(cells, selected, samples, verdicts, strict=True)
    ]


def runs_by_trial(cell: Cell, records: dict[str, Record], count: int, results: Path) -> list[Runs]:
    """Trials 0 to count - 1 of one cell, whose records hold blocks of trials, or different candidates."""
    runs: dict[int, Runs] = defaultdict(dict)
    # In the order of their searched values, which so settle ties. A record's name depends on much else.
    for name in sorted(records, key=lambda name: _order_of(cell.searched.get(name, {}))):
        for run in records[name].runs:
            runs[run.trial][name, run.weight_decay] = run
    for trial in range(count):
        holders = {name for name, _ in runs[trial]}
        if not holders or (len(holders) > 1 and not cell.searched):
            problem = "appears more than once in" if holders else "is missing from"
            raise ComplabelError(
                f"trial {trial} {problem} {_names(records, results)}. Delete and train again."
            )
    return [runs[trial] for trial in range(count)]


def choose(runs: Runs, source: str, diverged_at: int | None = None) -> Choice:
    """Select among a trial's runs. Test results stay behind."""
    candidates = (
        Candidate(decay, run.best_step, run.validation if run.status == "ok" else None, name)
        for (name, decay), run in runs.items()
    )
    return select(candidates, source, diverged_at)


def _selected_trials(table: Table, cell: Cell, records: dict[str, Record], results: Path) -> list[_Trial]:
    selected, place = [], table.place(cell.row, cell.column)
    for trial, runs in enumerate(runs_by_trial(cell, records, table.trials_of(cell.row), results)):
        steps = [run.diverged_at for run in runs.values() if run.diverged_at]
        files = _names({name for name, _ in runs}, results)
        source = f"{place.method} on {place.dataset} {place.classes} in trial {trial} ({files})"
        choice = choose(runs, source, min(steps, default=None))
        selected.append(_Trial(choice, runs[choice.record, choice.weight_decay]))
    return selected


def _order_of(values: dict[str, Any]) -> list[tuple[bool, Any]]:
    """Rank searched values key by key, in the alphabet's order. Numbers come before text."""
    return [(isinstance(value, str), value) for _, value in sorted(values.items())]


def _names(records: Iterable[str], results: Path) -> str:
    return ", ".join(str(results / name) for name in sorted(records))
