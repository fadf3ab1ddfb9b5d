"""From a table's run records to its numbers, which one JSON file then hands to the renderers."""

import json
from dataclasses import asdict, dataclass, fields
from fractions import Fraction
from pathlib import Path
from statistics import mean, stdev

from complabel.errors import ComplabelError
from complabel.results.layout import Cell, Table
from complabel.results.records import Header, Record, Run, read_record
from complabel.results.selection import Candidate, Choice, select
from complabel.results.significance import MethodTrials, compare
from complabel.util.files import read_errors, write_text

FORMAT = 1


@dataclass(frozen=True)
class RowFacts:
    """A setting's sizes, as its records state them."""

    dim: int
    n_classes: int
    train_per_class: int
    ordinary_per_class: int
    test_per_class: int


@dataclass(frozen=True)
class CellSummary:
    row: int
    column: int
    accuracies: list[float]  # per cent, by trial
    weight_decays: list[float]  # the selected one, by trial
    best_steps: list[int]
    mean: float
    std: float | None  # ddof 1; None with one trial
    p_value: float | None  # None for a best method, or with one trial
    holm_p_value: float | None
    bold: bool
    diverged: int


@dataclass(frozen=True)
class Summary:
    table: Table
    rows: list[RowFacts]  # one for each of table.rows
    cells: list[CellSummary]  # by row, then by column


@dataclass(frozen=True)
class _Trial:
    choice: Choice
    accuracy: Fraction
    digest: str


def summarise(table: Table, results: Path) -> Summary:
    """Read the planned records under `results`, select a run for each trial and compare the methods."""
    rows, summaries = [], []
    for index, row in enumerate(table.rows):
        cells = sorted((cell for cell in table.cells if cell.row == index), key=lambda cell: cell.column)
        if not cells or not all(cell.records for cell in cells):
            raise ComplabelError(f"{table.name} has no records planned for {row.dataset} {row.classes}")
        records = [
            {results / name: read_record(results / name, key) for name, key in cell.records.items()}
            for cell in cells
        ]
        rows.append(_row_facts({path: record.header for of in records for path, record in of.items()}))
        summaries += _summarise_row(table, cells, records)
    return Summary(table, rows, summaries)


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


def _summarise_row(table: Table, cells: list[Cell], records: list[dict[Path, Record]]) -> list[CellSummary]:
    selected = [_selected_trials(of_cell, table.trials_of(cells[0].row)) for of_cell in records]
    samples = [
        MethodTrials(
            _names(of_cell), [trial.accuracy for trial in trials], [trial.digest for trial in trials]
        )
        for of_cell, trials in zip(records, selected, strict=True)
    ]
    verdicts = compare(samples, table.test, table.level)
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
        )
        for cell, trials, sample, verdict in zip(cells, selected, samples, verdicts, strict=True)
    ]


def _selected_trials(records: dict[Path, Record], count: int) -> list[_Trial]:
    """Trials 0 to count - 1 of one cell, whose records each hold a block of them."""
    selected = []
    for trial in range(count):
        holders = [path for path, record in records.items() if trial in record.header.trials]
        if len(holders) != 1:
            problem = "appears more than once in" if holders else "is missing from"
            raise ComplabelError(f"trial {trial} {problem} {_names(records)}. Delete and train again.")
        runs = [run for run in records[holders[0]].runs if run.trial == trial]
        selected.append(_select_run(runs, f"trial {trial} in {holders[0]}"))
    return selected


def _select_run(runs: list[Run], source: str) -> _Trial:
    choice = select(
        (
            Candidate(run.weight_decay, run.best_step, run.validation if run.status == "ok" else None)
            for run in runs
        ),
        source,
    )
    run = next(run for run in runs if run.weight_decay == choice.weight_decay)
    assert run.test_correct is not None  # read_record has checked every run that did not diverge
    return _Trial(choice, Fraction(100 * run.test_correct, run.test_count), run.digest)


def _names(records: dict[Path, Record]) -> str:
    return ", ".join(map(str, records))
