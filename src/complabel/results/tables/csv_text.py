"""Summaries as CSV, with one line a cell or one line a trial."""

from collections.abc import Iterable, Iterator, Sequence

from complabel.files import csv_text
from complabel.results.summary import CellSummary, Summary, choices

_NAME_COLUMNS = ["table", "dataset", "classes", "method"]
_SCORE_COLUMNS = ["mean", "std", "trials"]
CELL_COLUMNS = [*_NAME_COLUMNS, *_SCORE_COLUMNS, "bold"]
TABLE_COLUMNS = [*CELL_COLUMNS, "p_value", "holm_p_value", "diverged"]
TRIAL_COLUMNS = [*_NAME_COLUMNS, "trial", "accuracy"]

Fields = dict[str, str]


def render(summary: Summary) -> str:
    return _csv(TABLE_COLUMNS, (_fields(summary, cell) for cell in summary.cells))


def render_cells(summaries: Sequence[Summary]) -> str:
    lines = (_fields(summary, cell) for summary in summaries for cell in summary.cells)
    return _csv(CELL_COLUMNS + _reading_column(summaries), lines)


def render_trials(summaries: Sequence[Summary]) -> str:
    return _csv(TRIAL_COLUMNS + _reading_column(summaries), _trials(summaries))


def render_choices(summary: Summary) -> str:
    columns, lines = choices(summary)
    return _csv(columns, (dict(zip(columns, line, strict=True)) for line in lines))


def render_by(summary: Summary, column: str) -> str:
    """The short form, for a table whose settings are told apart by their `model` or `dataset` alone."""
    table, lines = summary.table, []
    for cell in summary.cells:
        line, heading = _fields(summary, cell), table.columns[cell.column].heading
        lines.append({**line, "model": line["classes"], "method": heading} if column == "model" else line)
    return _csv([column, "method", *_SCORE_COLUMNS], lines)


def _reading_column(summaries: Sequence[Summary]) -> list[str]:
    return ["reading"] if len({summary.table.reading for summary in summaries}) > 1 else []


def _trials(summaries: Sequence[Summary]) -> Iterator[Fields]:
    for summary in summaries:
        for cell in summary.cells:
            fields = _fields(summary, cell)
            for trial, accuracy in enumerate(cell.accuracies):
                yield {**fields, "trial": str(trial), "accuracy": _number(accuracy)}


def _fields(summary: Summary, cell: CellSummary) -> Fields:
    table = summary.table
    return {
        **table.place(cell.row, cell.column)._asdict(),
        "reading": table.reading,
        "mean": _number(cell.mean),
        "std": _number(cell.std),
        "trials": str(len(cell.accuracies)),
        "bold": "true" if cell.bold else "false",
        "p_value": _number(cell.p_value, ".6g"),
        "holm_p_value": _number(cell.holm_p_value, ".6g"),
        "diverged": str(cell.diverged),
    }


def _number(value: float | None, style: str = ".6f") -> str:
    return "" if value is None else format(value, style)


def _csv(columns: list[str], lines: Iterable[Fields]) -> str:
    return csv_text([columns, *([" ".join(line[name].splitlines()) for name in columns] for line in lines)])
