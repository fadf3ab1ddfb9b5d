"""From a table's run records to its numbers, which one JSON file then hands to the renderers."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, fields
from fractions import Fraction
from itertools import product
from math import sqrt
from pathlib import Path
from statistics import mean, stdev
from typing import Any, NamedTuple

from complabel.errors import ComplabelError, listed
from complabel.experiments.records import Cell, Header, Run, read_record
from complabel.files import read_errors, write_text
from complabel.results.compare import Score, Verdict, p_value, verdicts
from complabel.results.layout import Place, Table
from complabel.results.selection import Candidate, Choice, select

FORMAT = 1
FAR_BELOW_ZERO = -1.0  # a training risk
FEWEST_TRIALS, MOSTLY = 3, 0.8  # for a choice to count as a habit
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
    accuracies: list[float]  # by trial: per cent, or the table's other metric
    weight_decays: list[float]  # the selected one, by trial
    best_steps: list[int]
    mean: float  # rounded once from a fraction, so ties are equal floats
    std: float | None  # ddof 1; None with one trial
    p_value: float | None  # None for a best method or a ceiling, or with too few trials
    holm_p_value: float | None
    bold: bool
    diverged: int
    records: list[str] = field(default_factory=list)  # of the selected run, by trial
    validations: list[float] = field(default_factory=list)

    @property
    def score(self) -> Score:
        return Score(self.mean, self.std or 0.0, len(self.accuracies))

    @property
    def exact(self) -> list[Fraction]:
        """The accuracies as the ratios of row counts that they were rounded from."""
        return [Fraction(accuracy).limit_denominator(10**7) for accuracy in self.accuracies]


@dataclass(frozen=True)
class Summary:
    table: Table
    rows: list[RowFacts]  # one for each of table.rows
    cells: list[CellSummary]  # one for each of table.cells
    warnings: list[str] = field(default_factory=list)

    def column(self, index: int) -> list[CellSummary]:
        return self.cells[index :: len(self.table.columns)]

    @property
    def means(self) -> list[list[float]]:
        """The contenders' means by setting, with the sign that makes higher better."""
        table, sign = self.table, self.table.measure.sign
        return [
            [sign * self.cells[table.index(row, each)].mean for each in table.contenders]
            for row in table.settings
        ]

    def wins_ties_losses(self, column: int, rival: int) -> tuple[int, int, int]:
        """Count by the table's t-test. As with bold, too few trials are decided by their mean."""
        table, outcomes = self.table, []
        for own, other in zip(self.column(column), self.column(rival), strict=True):
            is_tie = table.is_tested(own.row) and p_value(own.exact, other.exact, table.test) >= table.level
            outcomes.append(0 if is_tie else (own.mean > other.mean) - (own.mean < other.mean))
        return outcomes.count(table.measure.sign), outcomes.count(0), outcomes.count(-table.measure.sign)


class _Selected(NamedTuple):
    """What selection made of one cell."""

    cell: Cell
    headers: dict[str, Header]  # by record
    choices: list[Choice]  # by trial
    runs: list[Run]
    values: list[Fraction]  # of the table's metric


def summarise(table: Table, results: Path) -> Summary:
    """Read the planned records under `results`, select a run for each trial and compare the methods."""
    places = [(cell.row, cell.column) for cell in table.cells if cell.records]
    if places != list(product(table.settings, table.methods)):
        raise ComplabelError(f"{table.name} does not list the records of each of its cells")
    selected = [_select(table, cell, results) for cell in table.cells]
    rows, cells = [], []
    for row in table.settings:
        setting = [selected[table.index(row, column)] for column in table.methods]
        rows.append(_row_facts({results / name: each for of in setting for name, each in of.headers.items()}))
        judged = _judge(table, [setting[column] for column in table.contenders], results)
        cells += [_summarise_cell(each, judged.get(each.cell.column, Verdict())) for each in setting]
    return Summary(table, rows, cells, _warnings(table, selected))


def choices(summary: Summary) -> tuple[list[str], list[list[str]]]:
    """The columns and lines of a file with each trial's selected values. A key not searched is left empty."""
    table, lines = summary.table, []
    keys = list(dict.fromkeys(key for cell in table.cells for each in cell.searched.values() for key in each))
    for planned, cell in zip(table.cells, summary.cells, strict=True):
        for trial, record in enumerate(cell.records):
            values = [planned.searched.get(record, {}).get(key, "") for key in keys]
            chosen = trial, cell.weight_decays[trial], *values, cell.best_steps[trial]
            scores = f"{cell.validations[trial]:.6g}", f"{cell.accuracies[trial]:.6f}"
            lines.append([*table.place(cell.row, cell.column), *map(str, chosen), *scores])
    return [*Place._fields, "trial", "weight_decay", *keys, "step", "validation", table.metric], lines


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


def read_cell(table: Table, cell: Cell, results: Path) -> tuple[dict[str, Header], list[Runs]]:
    """Read a cell's headers and each trial's runs. Its records hold blocks of trials, or other candidates."""
    headers, count = {}, table.trials_of(cell.row)
    runs: dict[int, Runs] = defaultdict(dict)
    # In the order of their searched values, which so settle ties. A record's name depends on much else.
    for name in sorted(cell.records, key=lambda name: order_of(cell.searched.get(name, {}))):
        record = read_record(results / name, cell.records[name])
        headers[name] = record.header
        for run in record.runs:
            runs[run.trial][name, run.weight_decay] = run
    for trial in range(count):
        holders = {name for name, _ in runs[trial]}
        if not holders or (len(holders) > 1 and not cell.searched):
            problem = "appears more than once in" if holders else "is missing from"
            raise ComplabelError(
                f"trial {trial} {problem} {_files(headers, results)}. Delete and train again."
            )
    return headers, [runs[trial] for trial in range(count)]


def choose(runs: Runs, source: str) -> Choice:
    """Select among a trial's runs. Test results stay behind."""
    candidates = (
        Candidate(decay, run.best_step, run.validation if run.status == "ok" else None, name)
        for (name, decay), run in runs.items()
    )
    return select(
        candidates, source, min((run.diverged_at for run in runs.values() if run.diverged_at), default=None)
    )


def order_of(values: dict[str, Any]) -> list[tuple[bool, Any]]:
    """Rank searched values key by key, in the alphabet's order. Numbers come before text."""
    return [(isinstance(value, str), value) for _, value in sorted(values.items())]


def _files(records: Iterable[str], results: Path) -> str:
    return ", ".join(str(results / name) for name in sorted(records))


def _select(table: Table, cell: Cell, results: Path) -> _Selected:
    headers, trials = read_cell(table, cell, results)
    selected, place = _Selected(cell, headers, [], [], []), table.place(cell.row, cell.column)
    for trial, runs in enumerate(trials):
        files = _files({name for name, _ in runs}, results)
        choice = choose(runs, f"{place.method} on {place.dataset} {place.classes} in trial {trial} ({files})")
        selected.choices.append(choice)
        selected.runs.append(run := runs[choice.record, choice.weight_decay])
        selected.values.append(_value(table.metric, run, results / choice.record))
    return selected


def _value(metric: str, run: Run, record: Path) -> Fraction:
    if metric == "accuracy":
        return Fraction(100 * (run.test_correct or 0), run.test_count)
    if (value := getattr(run, metric.replace("-", "_"))) is None:
        raise ComplabelError(
            f"the record {record} is from before {metric} was noted. Add --forcerun train once."
        )
    return Fraction(str(value))


def _row_facts(headers: dict[Path, Header]) -> RowFacts:
    (first_path, first), *others = headers.items()
    sizes = {field.name: getattr(first, field.name) for field in fields(RowFacts)}
    for (path, header), (name, size) in product(others, sizes.items()):
        if getattr(header, name) != size:
            raise ComplabelError(
                f"the records {first_path} and {path} belong to one setting, but their {name} is "
                f"{size} and {getattr(header, name)}. Delete both to train them again."
            )
    return RowFacts(**sizes)


def _judge(table: Table, contenders: list[_Selected], results: Path) -> dict[int, Verdict]:
    """Compare the methods of one setting, and give their verdicts by column."""
    if len(contenders) < table.fewest_methods:
        return {}
    first, *others = contenders
    for other in others if table.test == "paired" else []:
        for trial, (a, b) in enumerate(zip(first.runs, other.runs, strict=True)):
            if a.digest != b.digest:
                raise ComplabelError(
                    f"a paired t-test needs the same rows and labels, but trial {trial} differs between "
                    f"{_files(first.headers, results)} and {_files(other.headers, results)}. Delete both to "
                    "train them again, or set statistics.test to welch."
                )
    merits = [[table.measure.sign * value for value in each.values] for each in contenders]
    found = verdicts(merits, table.test, table.level, table.fewest_trials)
    return dict(zip(table.contenders, found, strict=True))


def _summarise_cell(selected: _Selected, verdict: Verdict) -> CellSummary:
    accuracies, chosen = selected.values, selected.choices
    return CellSummary(
        row=selected.cell.row,
        column=selected.cell.column,
        accuracies=list(map(float, accuracies)),
        weight_decays=[choice.weight_decay for choice in chosen],
        best_steps=[choice.best_step for choice in chosen],
        mean=float(mean(accuracies)),
        std=float(stdev(accuracies)) if len(accuracies) > 1 else None,
        diverged=sum(choice.diverged for choice in chosen),
        records=[choice.record for choice in chosen],
        validations=[run.validation or 0.0 for run in selected.runs],
        **verdict._asdict(),
    )


def _warnings(table: Table, selected: list[_Selected]) -> list[str]:
    """Name the signs that the numbers understate a method, each with the settings that show it."""
    found: dict[tuple[int, str], list[str]] = defaultdict(list)
    by_data_set: dict[tuple[int, str], list[_Selected]] = defaultdict(list)
    for each in selected:
        row, column = table.rows[each.cell.row], each.cell.column
        by_data_set[column, row.dataset].append(each)
        for sign in _signs(table, each):
            found[column, sign].append(f"{row.dataset} {row.classes}")
    for (column, dataset), of_data_set in by_data_set.items():
        for sign in _edges(of_data_set):
            found[column, sign].append(dataset)
    return [
        f"{table.name}, {table.columns[column].label} on {listed(rows, most=4)}: {sign}"
        for (column, sign), rows in found.items()
    ]


def _signs(table: Table, selected: _Selected) -> Iterator[str]:
    headers = [selected.headers[choice.record] for choice in selected.choices]
    if any(run.predicted_classes == 1 for run in selected.runs):
        yield "a selected model predicts one class for every test row"
    if any(
        run.final_loss and run.final_loss < FAR_BELOW_ZERO * header.spec["recipe"]["loss_scale"]
        for run, header in zip(selected.runs, headers, strict=True)
    ):
        yield "the training risk ends far below zero, where no true risk can be, so the model overfits"
    first = headers[0]
    chance, rows = 1 / first.n_classes, first.test_rows or first.test_per_class * first.n_classes
    # In the paper's tables, which state no protocol, an accuracy at chance is a finding.
    accuracy = mean((run.test_correct or 0) / run.test_count for run in selected.runs)
    if table.protocol and accuracy <= chance + 2 * sqrt(chance * (1 - chance) / rows):
        yield "its accuracy is no better than chance"


def _edges(selected: list[_Selected]) -> Iterator[str]:
    """Name each end of a grid that most trials chose. Random draws differ by trial, so they never count."""
    grid: dict[str, set[Any]] = defaultdict(set)
    picks = []
    for cell, headers, chosen, *_ in selected:
        picks += [cell.searched.get(each.record, {}) | {"weight_decay": each.weight_decay} for each in chosen]
        for name, header in headers.items():
            grid["weight_decay"].update(header.weight_decays)
            for key, value in cell.searched.get(name, {}).items():
                if type(value) in (int, float):
                    grid[key].add(value)
    for key, values in grid.items():
        counts = Counter(pick.get(key) for pick in picks)
        for side, edge in (("smallest", min(values)), ("largest", max(values))):
            if edge and len(values) > 1 and counts[edge] >= max(FEWEST_TRIALS, MOSTLY * len(picks)):
                yield f"most trials chose the {side} {key} of the search, {edge:g}; a wider one may do better"
