"""An experiment by itself, with no published numbers to compare."""

from functools import partial

from complabel.report.blocks import Block, Grid, Heading, Picture, Strong
from complabel.report.evidence import Result
from complabel.report.figures.accuracy import methods_figure, trials_figure
from complabel.report.figures.manuscript import CurvePoint, ranks_figure, sweep_figure
from complabel.report.figures.style import DISTINCT_LOOKS, in_small_type
from complabel.report.gaps import average
from complabel.report.scores import score_of
from complabel.report.sections.studies import effect_blocks
from complabel.results import overall
from complabel.results.layout import Sweep
from complabel.results.summary import CellSummary, Summary
from complabel.results.tables import wording
from complabel.results.tables.table_files import RANKS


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
        main_picture(result.summary) if many else trials,
        *([sweep_picture(result.summary, table.sweep)] if table.sweep and not many else []),
        *(effect_blocks(result) if table.has_spread else []),
    ]


def by_method(result: Result) -> Grid:
    columns = enumerate(result.table.columns)
    rows = [[column.label, *map(_entry, result.column(index))] for index, column in columns]
    return Grid(["Method", *result.row_names], rows)


def main_picture(summary: Summary) -> Picture:
    sweep = summary.table.sweep
    return sweep_picture(summary, sweep) if sweep else methods_picture(summary)


def sweep_picture(summary: Summary, sweep: Sweep) -> Picture:
    """Over settings, each method is a curve and each data set a panel. Over methods, each setting is one."""
    table, settings = summary.table, wording.setting_texts(summary)
    panels: dict[str, dict[str, list[CurvePoint]]] = {}
    for cell in summary.cells:
        row = table.rows[cell.row]
        if sweep.over == "settings":
            panel, curve, x = row.title, table.columns[cell.column].label, sweep.values[cell.row]
        elif len(table.rows) > DISTINCT_LOOKS:
            panel, curve, x = row.title, settings[cell.row], sweep.values[cell.column]
        else:
            panel, curve, x = "", f"{row.title} {settings[cell.row]}", sweep.values[cell.column]
        point = CurvePoint(x, cell.mean, average([score_of(cell)]).radius)
        panels.setdefault(panel, {}).setdefault(curve, []).append(point)
    caption = (
        "Mean test accuracy. A band spans the 95% t interval of the mean, where there are several trials."
    )
    return Picture(table.name, caption, partial(in_small_type, sweep_figure, sweep.axis, panels))


def ranks_picture(summary: Summary) -> Picture:
    names = [column.label for column in summary.table.columns]
    ranks, critical = overall.mean_ranks(summary), overall.friedman(summary).critical_difference
    caption = "Mean ranks. A bar joins methods that Nemenyi's test does not separate."
    draw = partial(in_small_type, ranks_figure, names, ranks, critical)
    return Picture(summary.table.name + RANKS, caption, draw)


def methods_picture(summary: Summary) -> Picture:
    table, settings = summary.table, wording.setting_texts(summary)
    panels: dict[str, dict[str, list[CellSummary]]] = {}
    for cell in summary.cells:
        panels.setdefault(table.rows[cell.row].title, {}).setdefault(settings[cell.row], []).append(cell)
    caption = "Mean test accuracy by method and setting. A bar spans one standard deviation to each side."
    return Picture(
        table.name, caption, partial(methods_figure, [each.label for each in table.columns], panels)
    )


def _by_setting(result: Result) -> Grid:
    rows = [wording.fact_texts(result.summary, row, True) for row in range(len(result.table.rows))]
    for cell in result.summary.cells:
        rows[cell.row].append(_entry(cell))
    return Grid(
        [*wording.fact_headings(result.summary), *(column.label for column in result.table.columns)], rows
    )


def _entry(cell: CellSummary) -> str:
    text = " ".join(wording.number_texts(cell)).strip()
    return Strong(text) if cell.bold else text
