"""Figures for one column of a manuscript: curves over a sweep, and mean ranks. Both can be read in grey."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from complabel.results import overall
from complabel.results.figures.accuracy import ACCURACY, methods_figure
from complabel.results.figures.style import (
    COLUMN_WIDTH,
    DISTINCT_LOOKS,
    ceiling_look,
    label,
    legend,
    line_look,
    use_small_type,
)
from complabel.results.intervals import average, score_of
from complabel.results.layout import Sweep
from complabel.results.summary import CellSummary, Summary
from complabel.results.tables.wording import setting_texts, shows_settings

_LOG_FROM = 20  # the ratio of the largest value to the smallest
_MOST_TICKS = 8


class CurvePoint(NamedTuple):
    x: float | None  # None on a reference line
    mean: float
    radius: float  # of the 95% interval


Panels = dict[str, dict[str, list[CurvePoint]]]  # by title, and then by the curve's name
Place = tuple[str, str, float | None]  # a cell's panel, its curve and its x


def table_figure(summary: Summary) -> Figure:
    """Draw a table as curves if it is a sweep, and otherwise cell by cell."""
    sweep = summary.table.sweep
    return sweep_figure(summary, sweep) if sweep else methods_figure(summary)


def sweep_figure(summary: Summary, sweep: Sweep) -> Figure:
    """Draw accuracy against the swept number. Curves of one name look alike in every panel."""
    use_small_type()
    panels, labels = _curves(summary, sweep), summary.table.presentation.axis_labels
    drawn = {name: points for curves in panels.values() for name, points in curves.items()}
    names = sorted(drawn, key=lambda name: drawn[name][0].x is None)  # reference lines come last
    ceilings = [column.label for column in summary.table.columns if column.ceiling]
    looks = {name: line_look(index) for index, name in enumerate(n for n in names if n not in ceilings)}
    looks |= {name: ceiling_look(index) for index, name in enumerate(ceilings)}
    longest = max(len(line) for name in names for line in label(name).splitlines() or [""])
    columns = 3 if longest <= 9 else 2 if longest <= 16 else 1
    height = 0.3 + max(1.9, 1.2 * len(panels) + 0.5) + 0.17 * -(-len(names) // columns)
    figure, lines = Figure((COLUMN_WIDTH, height)), {}
    grid = figure.subplots(len(panels), squeeze=False).ravel()
    for axes, (title, curves) in zip(grid, panels.items(), strict=True):
        for name, points in curves.items():
            lines[name] = _draw_curve(axes, points, looks[name])
        _mark_values(axes, sorted({x for points in curves.values() for x, _, _ in points if x is not None}))
        bottom, top = axes.get_ylim()
        axes.set(title=label(title), ylim=(max(bottom, 0), min(top, 100.5)))
        axes.set_ylabel(label(labels.get("y", ACCURACY)))
    grid[-1].set_xlabel(label(labels.get("x", sweep.axis), 45))
    legend(figure, [(lines[name], label(name)) for name in looks if name in lines], columns, handlelength=3)
    return figure


def _draw_curve(axes: Axes, points: list[CurvePoint], style: dict[str, Any]) -> Line2D:
    band = {"color": style["color"], "alpha": 0.15, "linewidth": 0}
    if (level := points[0]).x is None:
        axes.axhspan(level.mean - level.radius, level.mean + level.radius, **band | {"alpha": 0.08})
        return axes.axhline(level.mean, **{key: style[key] for key in style.keys() - {"marker"}})
    xs, means, radii = np.array(sorted(points)).T
    axes.fill_between(xs, means - radii, means + radii, **band)
    return axes.plot(xs, means, markersize=3.5, **style)[0]


def _curves(summary: Summary, sweep: Sweep) -> Panels:
    """Sort the cells into panels and curves."""
    panels: Panels = {}
    place = _place_over_settings if sweep.over == "settings" else _place_over_methods
    settings = setting_texts(summary)
    for cell in summary.cells:
        panel, curve, x = place(summary, sweep, cell, settings[cell.row])
        point = CurvePoint(x, cell.mean, average([score_of(cell)]).radius)
        panels.setdefault(panel, {}).setdefault(curve, []).append(point)
    return panels


def _place_over_settings(summary: Summary, sweep: Sweep, cell: CellSummary, setting: str) -> Place:
    """A curve is a method. One that the number does not reach is a reference line, as is another setting."""
    table, x = summary.table, sweep.values[cell.row]
    row, column = table.rows[cell.row], table.columns[cell.column]
    line = [
        each
        for each in summary.cells
        if each.column == cell.column and table.rows[each.row].title == row.title
    ]
    if all(each.accuracies == cell.accuracies for each in line) and (
        column.ceiling or all(each.records == cell.records != [] for each in line)
    ):
        return row.title, column.label, None
    return row.title, f"{column.label}, {setting}" if x is None else column.label, x


def _place_over_methods(summary: Summary, sweep: Sweep, cell: CellSummary, setting: str) -> Place:
    """A curve is a setting. Where other methods are reference lines, each setting has its own panel."""
    table, x = summary.table, sweep.values[cell.column]
    row = table.rows[cell.row]
    name = f"{row.title} {setting}" if shows_settings(table) else row.title
    if None not in sweep.values:
        return (row.title, setting, x) if len(table.rows) > DISTINCT_LOOKS else ("", name, x)
    swept = [column for column, value in zip(table.columns, sweep.values, strict=True) if value is not None]
    headings = {column.heading for column in swept}
    family = headings.pop() if len(headings) == 1 else f"{swept[0].label} to {swept[-1].label}"
    return name, table.columns[cell.column].label if x is None else family, x


def _mark_values(axes: Axes, values: list[float]) -> None:
    """Put a tick at each value, unless they would crowd."""
    if values[0] > 0 and values[-1] >= _LOG_FROM * values[0]:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    places = axes.xaxis.get_transform().transform(values)
    if min(places[1:] - places[:-1]) * (_MOST_TICKS + 1) >= places[-1] - places[0]:
        axes.set_xticks(values, [f"{value:g}" for value in values])
    elif axes.get_xscale() == "linear":
        axes.locator_params(axis="x", integer=all(value % 1 == 0 for value in values))


def ranks_figure(summary: Summary) -> Figure:
    """Draw Demšar's diagram of mean ranks. Heights are counted in lines of text, down from the axis."""
    use_small_type()
    names = [summary.table.columns[column].label for column in summary.table.contenders]
    ranks, critical_difference = overall.mean_ranks(summary), overall.friedman(summary).critical_difference
    order = sorted(range(len(ranks)), key=ranks.__getitem__)
    bars, half = cliques(sorted(ranks), critical_difference), -(-len(ranks) // 2)
    texts = [label(f"{names[index]} ({ranks[index]:.2f})", 18, 3) for index in order]
    step = max(text.count("\n") for text in texts) + 1
    first = 1 + 0.4 * len(bars)
    depth = first + step * (half - 0.5)
    figure = Figure((COLUMN_WIDTH, 0.6 + 0.16 * depth))
    axes = figure.subplots()
    axes.set(xlim=(1, len(ranks)), ylim=(depth, 0), yticks=[])
    axes.set_xticks(range(1, len(ranks) + 1, -(-len(ranks) // 5)))
    axes.set_title(f"Mean rank (critical difference {critical_difference:.2f})")
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    for place, (index, text) in enumerate(zip(order, texts, strict=True)):
        left = place < half
        edge, height = 1 if left else len(ranks), first + step * (place if left else len(ranks) - 1 - place)
        axes.plot([ranks[index]] * 2 + [edge], [0, height, height], "k", linewidth=0.6, clip_on=False)
        side = {"xytext": (-3 if left else 3, 0), "ha": "right" if left else "left"}
        axes.annotate(text, (edge, height), textcoords="offset points", va="center", **side)  # type: ignore[arg-type]
    for place, span in enumerate(bars):
        axes.plot(span, [0.5 + 0.4 * place] * 2, "k", linewidth=2.5, solid_capstyle="round", clip_on=False)
    return figure


def cliques(ranks: Sequence[float], critical_difference: float) -> list[tuple[float, float]]:
    """The widest spans of two or more of the sorted ranks that the test does not separate."""
    spans, reached = [], 0
    for start, rank in enumerate(ranks):
        end = max(index for index, other in enumerate(ranks) if other - rank < critical_difference)
        if end > max(start, reached):
            spans.append((rank, ranks[end]))
            reached = end
    return spans
