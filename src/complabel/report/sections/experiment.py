"""An experiment by itself, with no published numbers to compare."""

from functools import partial

from complabel.report.blocks import Block, Grid, Heading, Picture, Strong
from complabel.report.evidence import Result
from complabel.report.figures.accuracy import methods_figure, trials_figure
from complabel.report.figures.style import DISTINCT_LOOKS
from complabel.report.sections.studies import effect_blocks
from complabel.results.summary import CellSummary, Summary
from complabel.results.tables import wording


def blocks(result: Result) -> list[Block]:
    table = result.table
    series = [
        (column.label, [cell.accuracies for cell in result.column(index)])
        for index, column in enumerate(table.columns)
    ]
    trials = Picture(f"{table.name}-trials", "Every trial.", partial(trials_figure, result.row_names, series))
    many = len(series) > DISTINCT_LOOKS
    return [
        Heading(table.name),
        " ".join(wording.caption(result.summary)),
        by_method(result) if many else _by_setting(result),
        *(f"{name}: {row.note}" for name, row in zip(result.row_names, table.rows, strict=True) if row.note),
        methods_picture(result.summary) if many else trials,
        *(effect_blocks(result) if table.has_spread else []),
    ]


def by_method(result: Result) -> Grid:
    columns = enumerate(result.table.columns)
    rows = [[column.label, *map(_entry, result.column(index))] for index, column in columns]
    return Grid(["Method", *result.row_names], rows)


def methods_picture(summary: Summary) -> Picture:
    table = summary.table
    panels: dict[str, dict[str, list[CellSummary]]] = {}
    for cell in summary.cells:
        row = table.rows[cell.row]
        panels.setdefault(row.title, {}).setdefault(wording.classes_text(row), []).append(cell)
    caption = "Mean test accuracy by method and setting. A bar spans one standard deviation to each side."
    return Picture(
        table.name, caption, partial(methods_figure, [each.label for each in table.columns], panels)
    )


def _by_setting(result: Result) -> Grid:
    rows = [wording.fact_texts(result.summary, row, True) for row in range(len(result.table.rows))]
    for cell in result.summary.cells:
        rows[cell.row].append(_entry(cell))
    return Grid([*wording.FACT_HEADINGS, *(column.label for column in result.table.columns)], rows)


def _entry(cell: CellSummary) -> str:
    text = " ".join(wording.number_texts(cell)).strip()
    return Strong(text) if cell.bold else text
