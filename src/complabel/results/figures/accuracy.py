"""Figures of test accuracy: gaps to the paper, single trials, and the effects of changes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from complabel.results.figures.style import BLUE, GREY, VERMILION, WIDTH, label, legend, look, name_rows
from complabel.results.intervals import Interval
from complabel.results.summary import CellSummary, Summary
from complabel.results.tables.wording import setting_texts

ACCURACY = "Test accuracy (%)"
GAP = "Gap (points)"


def gaps_figure(readings: Mapping[str, Mapping[str, Sequence[Interval]]], margin: float) -> Figure:
    """Draw every cell's gap, given by reading and column, with a band of `margin` points around zero."""
    figure = Figure((WIDTH, 5.4))
    panels = figure.subplots(1, len(readings), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (reading, columns) in zip(panels, readings.items(), strict=True):
        name_rows(axes, list(columns))
        band = axes.axvspan(-margin, margin, color="#d9d9d9", linewidth=0, zorder=0.5)
        axes.axvline(0, color=GREY, linewidth=0.8)
        for row, gaps in enumerate(columns.values()):
            values = np.array([gap.value for gap in gaps])
            differs = np.array([bool(gap.sign) for gap in gaps])
            heights = row + np.linspace(-0.33, 0.33, len(gaps))
            agrees = axes.plot(values[~differs], heights[~differs], "o", color=BLUE, fillstyle="none", ms=4)
            misses = axes.plot(values[differs], heights[differs], "D", color=VERMILION, ms=3)
            mean = axes.plot(values.mean(), row, "|", color="black", ms=17, markeredgewidth=2)
        cells = [gap for gaps in columns.values() for gap in gaps]
        axes.set_title(f"“{reading}”\n{sum(not gap.sign for gap in cells)} of {len(cells)} cells agree")
        axes.set_xlabel(GAP)
    names = ["Cell agrees", "Cell differs", "Mean", f"±{margin:g} points"]
    legend(figure, list(zip([*agrees, *misses, *mean, band], names, strict=True)), 4)
    return figure


def steps_figure(names: list[str], columns: Mapping[tuple[str, str], Mapping[int, Interval]]) -> Figure:
    """Draw each method's gap from step to step, in a panel for its table."""
    tables = list(dict.fromkeys(table for table, _ in columns))
    figure = Figure((WIDTH, 4.8))
    for axes, table in zip(figure.subplots(1, len(tables), sharey=True), tables, strict=True):
        name_rows(axes, names)
        axes.set_yticklabels(names)  # with their own line breaks
        axes.axvline(0, color=GREY, linewidth=0.8)
        own = [name for name in columns if name[0] == table]
        for index, name in enumerate(own):
            axes.errorbar(
                [gap.value for gap in columns[name].values()],
                np.array(list(columns[name])) + 0.12 * (index - (len(own) - 1) / 2),
                xerr=[gap.radius for gap in columns[name].values()],
                label=name[1],
                linewidth=1.2,
                elinewidth=0.7,
                markersize=4,
                **look(index),
            )
        axes.set(title=f"Table {table}", xlabel=GAP)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16))
    return figure


def trials_figure(rows: list[str], series: Sequence[tuple[str, Sequence[Sequence[float]]]]) -> Figure:
    """Draw a mark for every trial. Each series has a name and, for each row, its trials."""
    figure = Figure((WIDTH, 1 + 0.4 * -(-len(series) // 3) + len(rows) * max(0.36, 0.11 * len(series))))
    axes, entries = figure.subplots(), []
    name_rows(axes, rows)
    for index, (name, trials) in enumerate(series):
        offset = _offset(index, len(series))
        points = np.array([(value, row + offset) for row, values in enumerate(trials) for value in values])
        entries.append(
            (axes.plot(*points.T, linestyle="", markersize=4, alpha=0.65, **look(index))[0], label(name))
        )
    axes.set_xlabel(ACCURACY)
    legend(figure, entries, 3)
    return figure


def methods_figure(summary: Summary) -> Figure:
    """Draw each cell's mean and deviation, in a panel for its data set. Settings of one name look alike."""
    table, texts, labels = summary.table, setting_texts(summary), summary.table.presentation.axis_labels
    panels: dict[str, dict[str, list[CellSummary]]] = {}
    for cell in summary.cells:
        panels.setdefault(table.rows[cell.row].title, {}).setdefault(texts[cell.row], []).append(cell)
    methods = [column.label for column in table.columns]
    settings = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    lines, most = -(-len(panels) // 2), max(map(len, panels.values()))
    height = lines * (0.8 + len(methods) * max(0.25, 0.085 * most)) + 0.3 * -(-len(settings) // 4)
    figure, entries = Figure((WIDTH, height)), {}
    grid = figure.subplots(lines, min(len(panels), 2), sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (title, panel) in zip(grid, panels.items(), strict=False):
        name_rows(axes, methods)
        for place, (name, cells) in enumerate(panel.items()):
            bars = [(cell.mean, cell.std or 0) for cell in cells]
            entries[name] = _bars(axes, bars, _offset(place, len(panel)), look(settings.index(name)))
        axes.set(title=label(title), xlabel=label(labels.get("x", ACCURACY), 45))
        axes.set_ylabel(label(labels.get("y", "")))
        axes.tick_params(labelbottom=True)
        axes.grid(axis="x", color="#dddddd", linewidth=0.6)
    for axes in grid[len(panels) :]:
        axes.remove()
    legend(figure, [(drawn, label(name)) for name, drawn in entries.items()], 4)
    return figure


def effects_figure(rows: list[str], effects: Sequence[tuple[str, Sequence[Interval]]]) -> Figure:
    """Draw the effects of changes. Each has a name, an interval for each row, and last one for their mean."""
    figure = Figure((WIDTH, 1.2 + 0.2 * len(rows) + max(0.42, 0.1 * len(rows)) * len(effects)))
    axes, entries = figure.subplots(), []
    name_rows(axes, [name for name, _ in effects])
    axes.axvline(0, color=GREY, linewidth=0.8)
    series = [(name, look(row)) for row, name in enumerate(rows)]
    series.append(("Mean of the rows", {"color": "black", "marker": "*", "markersize": 7}))
    for index, (name, style) in enumerate(series):
        bars = [(of_rows[index].value, of_rows[index].radius) for _, of_rows in effects]
        entries.append((_bars(axes, bars, _offset(index, len(series)), style), label(name)))
    axes.set_xlabel("Change in test accuracy (points)")
    legend(figure, entries, 2)
    return figure


def _offset(index: int, count: int) -> float:
    """How far from the middle of a row to draw one of the `count` series that share it."""
    return 0.8 * ((index + 0.5) / count - 0.5)


def _bars(axes: Axes, bars: Sequence[tuple[float, float]], offset: float, style: dict[str, Any]) -> Any:
    """Draw a value and its error bar in each row."""
    values, radii = zip(*bars, strict=True)
    style = {"markersize": 3.5, **style}
    return axes.errorbar(values, np.arange(len(bars)) + offset, xerr=radii, ls="", elinewidth=1, **style)
