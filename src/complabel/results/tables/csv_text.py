"""Summaries as CSV, with one line a cell or one line a trial."""

import csv
import io
from collections.abc import Iterable

from complabel.results.summary import CellSummary, Summary

_NAME_COLUMNS = ["table", "dataset", "classes", "method"]
CELL_COLUMNS = [*_NAME_COLUMNS, "mean", "std", "trials", "bold"]
TABLE_COLUMNS = [*CELL_COLUMNS, "p_value", "holm_p_value", "diverged"]
MODEL_COLUMNS = ["model", "method", "mean", "std", "trials"]
TRIAL_COLUMNS = [*_NAME_COLUMNS, "trial", "accuracy"]


def render(summary: Summary) -> str:
    lines = (
        [
            *_cell(summary, cell),
            _number(cell.p_value, ".6g"),
            _number(cell.holm_p_value, ".6g"),
            str(cell.diverged),
        ]
        for cell in summary.cells
    )
    return _csv(TABLE_COLUMNS, lines)


def render_cells(summaries: Iterable[Summary]) -> str:
    return _csv(CELL_COLUMNS, (_cell(summary, cell) for summary in summaries for cell in summary.cells))


def render_by_model(summary: Summary) -> str:
    """For a table whose settings differ only in their model, which their labels name."""
    rows, columns = summary.table.rows, summary.table.columns
    lines = (
        [
            *map(escape, (rows[cell.row].classes, columns[cell.column].heading)),
            *(_number(cell.mean), _number(cell.std), str(len(cell.accuracies))),
        ]
        for cell in summary.cells
    )
    return _csv(MODEL_COLUMNS, lines)


def render_trials(summaries: Iterable[Summary]) -> str:
    lines = (
        [*_names(summary, cell), str(trial), _number(accuracy)]
        for summary in summaries
        for cell in summary.cells
        for trial, accuracy in enumerate(cell.accuracies)
    )
    return _csv(TRIAL_COLUMNS, lines)


def escape(text: str) -> str:
    """One line, with an apostrophe before anything that a spreadsheet would run as a formula."""
    line = " ".join(text.splitlines())
    return "'" + line if line.lstrip().startswith(("=", "+", "-", "@")) else line


def _names(summary: Summary, cell: CellSummary) -> list[str]:
    table = summary.table
    row = table.rows[cell.row]
    return [
        escape(text) for text in (table.number, row.dataset, row.classes, table.columns[cell.column].label)
    ]


def _cell(summary: Summary, cell: CellSummary) -> list[str]:
    bold = "true" if cell.bold else "false"
    return [*_names(summary, cell), _number(cell.mean), _number(cell.std), str(len(cell.accuracies)), bold]


def _number(value: float | None, style: str = ".6f") -> str:
    return "" if value is None else format(value, style)


def _csv(columns: list[str], lines: Iterable[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *lines])
    return text.getvalue()
