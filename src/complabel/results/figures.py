"""Figures: the style that all share, and those of a table. `write_figure` draws and saves any of them."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from complabel.files import atomic_writer
from complabel.results.compare import average, friedman, mean_ranks
from complabel.results.grid import Grid
from complabel.results.layout import METRICS, Curves, Sweep, Table
from complabel.results.summary import CellSummary, Summary

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers repeat the distinction.
BLUE, VERMILION, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#666666"
_COLOURS = (BLUE, VERMILION, GREEN, "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DISTINCT_LOOKS = len(_COLOURS)
_MARKERS = "os^DvP<X"
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_FONT = "DejaVu Sans"
_SETTINGS: dict[Any, Any] = {
    "font.family": _FONT,
    "font.size": 10,
    "text.parse_math": False,  # a user's dollar sign is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,
}
WIDTH, COLUMN_WIDTH = 7.5, 3.25  # inches
_PIXELS_ACROSS, _MOST_PIXELS = 1200, 20_000
KINDS = ("png", "pdf")
ACCURACY = METRICS["accuracy"].axis

Drawing = Callable[[], Figure]  # called by `write_figure`, once the style is set


def use_small_type() -> None:
    """Set the type for a figure that is printed at its own size. It holds until `write_figure` returns."""
    matplotlib.rcParams.update({"font.size": 8, "axes.titlesize": 8})


def look(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def line_look(index: int) -> dict[str, Any]:
    return look(index) | {"linestyle": _DASHES[index % len(_DASHES)], "linewidth": 1}


def ceiling_look(index: int) -> dict[str, Any]:
    return {"color": GREY, "marker": "", "linestyle": (0, (8, 2, *(1, 2) * index)), "linewidth": 1.2}


def label(text: str, width: int = 28, lines: int = 2) -> str:
    """Fit a user's text into a few short lines. A character that the font lacks becomes its code point."""
    shown = "".join(c if ord(c) in _glyphs() else f"[U+{ord(c):04X}]" for c in " ".join(text.split()))
    return textwrap.fill(shown, width, max_lines=lines, placeholder="…")


def name_rows(axes: Axes, names: list[str]) -> None:
    """Label the y axis with categories from the top down, on alternating bands."""
    axes.set_yticks(range(len(names)), list(map(label, names)))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", linewidth=0, zorder=0)


def offset_in_row(index: int, count: int) -> float:
    """How far from the middle of a row to draw one of the `count` series that share it."""
    return 0.8 * ((index + 0.5) / count - 0.5)


def draw_bars(axes: Axes, bars: Sequence[tuple[float, float]], offset: float, style: dict[str, Any]) -> Any:
    """Draw a value and its error bar in each row."""
    values, radii = zip(*bars, strict=True)
    style = {"markersize": 3.5, **style}
    return axes.errorbar(values, np.arange(len(bars)) + offset, xerr=radii, ls="", elinewidth=1, **style)


def legend(figure: Figure, entries: list[tuple[Any, str]], columns: int, **options: Any) -> None:
    handles, texts = zip(*entries, strict=True)
    made = figure.legend(handles, ["-"] * len(texts), loc="outside lower center", ncols=columns, **options)
    # Set afterwards, because matplotlib may drop a label that starts with an underscore.
    for item, text in zip(made.get_texts(), texts, strict=True):
        item.set_text(text)


def write_figure(
    draw: Drawing, folder: Path, name: str, kinds: Sequence[str] = KINDS, source: str = ""
) -> None:
    """Draw a figure and write a file of each kind, with no date in it. `source` is noted in the PNG."""
    notes: dict[str, dict[str, Any]] = {"png": {"Source": source}, "pdf": {"CreationDate": None}}
    with matplotlib.style.context(["default", _SETTINGS]):
        figure = draw()
        dpi = min(_PIXELS_ACROSS / figure.get_figwidth(), _MOST_PIXELS / figure.get_figheight())
        for kind in kinds:
            with atomic_writer(folder / f"{name}.{kind}") as file:
                figure.savefig(file, format=kind, dpi=dpi, metadata=notes[kind])
            figure.set_layout_engine(None)  # the layout is done, and costs as much as the drawing


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(get_font(findfont(_FONT)).get_charmap())


# A table's own figures. Those for one column of a manuscript can be read in grey.

_LOG_FROM = 20  # the ratio of the largest value to the smallest
_LOG_STEP = 2.9  # or, beside a zero, of each value to the one before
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


def methods_figure(summary: Summary) -> Figure:
    """Draw each cell's mean and deviation, in a panel for its data set. Settings of one name look alike."""
    table, texts, labels = summary.table, Grid(summary).labels, summary.table.presentation.axis_labels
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
            entries[name] = draw_bars(
                axes, bars, offset_in_row(place, len(panel)), look(settings.index(name))
            )
        axes.set(title=label(title), xlabel=label(labels.get("x", table.measure.axis), 45))
        axes.set_ylabel(label(labels.get("y", "")))
        axes.tick_params(labelbottom=True)
        axes.grid(axis="x", color="#dddddd", linewidth=0.6)
    for axes in grid[len(panels) :]:
        axes.remove()
    legend(figure, [(drawn, label(name)) for name, drawn in entries.items()], 4)
    return figure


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
        axes.set(
            title=label(title),
            ylim=(max(bottom, 0), top if summary.table.metric == "seconds" else min(top, 100.5)),
        )
        axes.set_ylabel(label(labels.get("y", summary.table.measure.axis)))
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
    grid = Grid(summary)
    for cell in summary.cells:
        panel, curve, x = place(grid, sweep, cell)
        point = CurvePoint(x, cell.mean, average([cell.score]).radius)
        panels.setdefault(panel, {}).setdefault(curve, []).append(point)
    return panels


def _place_over_settings(grid: Grid, sweep: Sweep, cell: CellSummary) -> Place:
    """A curve is a method. One that the number does not reach is a reference line, as is another setting."""
    table, x, setting = grid.table, sweep.values[cell.row], grid.labels[cell.row]
    row, column = table.rows[cell.row], table.columns[cell.column]
    line = [each for each in grid.summary.column(cell.column) if table.rows[each.row].title == row.title]
    if all(each.accuracies == cell.accuracies for each in line) and (
        column.ceiling or all(each.records == cell.records != [] for each in line)
    ):
        return row.title, column.label, None
    return row.title, f"{column.label}, {setting}" if x is None else column.label, x


def _place_over_methods(grid: Grid, sweep: Sweep, cell: CellSummary) -> Place:
    """A curve is a setting. Where other methods are reference lines, each setting has its own panel."""
    table, x, setting = grid.table, sweep.values[cell.column], grid.labels[cell.row]
    row = table.rows[cell.row]
    name = f"{row.title} {setting}" if grid.shows_settings else row.title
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
    elif values[0] == 0 and len(values) > 2 and all(b >= _LOG_STEP * a for a, b in pairwise(values)):
        axes.set_xscale("symlog", linthresh=values[1])  # zero stands about one step before the smallest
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
    ranks = mean_ranks(summary.means)
    critical_difference = friedman(summary.means, summary.table.level).critical_difference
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


_QUANTITIES = {
    "training_loss": "Training loss",
    "validation": "Validation score (lower is better)",
    "test_accuracy": ACCURACY,
}


def learning_figure(table: Table, curves: Curves) -> Figure:
    """Draw three panels a setting, and below them one for each value that a method logged."""
    settings: dict[str, dict[str, list[list[Mapping[str, float]]]]] = {}
    for (row, column), trials in curves.items():
        setting = f"{table.rows[row].title} {table.rows[row].classes}"
        settings.setdefault(setting, {})[table.columns[column].label] = trials
    points = (point for trials in curves.values() for curve in trials for point in curve)
    names = list(dict.fromkeys(name for point in points for name in point if name != "step"))
    lines = len(settings) * -(-len(names) // 3)
    figure, entries = Figure((1.3 * WIDTH, 0.6 + 2.6 * lines)), {}
    grid = figure.subplots(lines, 3, squeeze=False).reshape(len(settings), -1)
    for panels, (setting, methods) in zip(grid, settings.items(), strict=True):
        for axes, name in zip(panels, names, strict=False):
            for index, (method, trials) in enumerate(methods.items()):
                style = line_look(index) | {"marker": "", "alpha": 0.8}
                for curve in trials:
                    drawn = np.reshape(
                        [(each["step"], each[name]) for each in curve if name in each], (-1, 2)
                    )
                    (entries[method],) = axes.plot(*drawn.T, **style)
            axes.set(xlabel="Step", ylabel=_QUANTITIES.get(name) or label(name))
        panels[1].set_title(label(setting))
        for axes in panels[len(names) :]:
            axes.remove()
    legend(figure, [(line, label(method)) for method, line in entries.items()], 4)
    return figure
