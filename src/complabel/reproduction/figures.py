"""The report's figures: gaps to the paper, single trials, the effects of changes, and the theory."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from complabel.errors import signed
from complabel.reproduction.gaps import MARGIN, ColumnGap, ColumnName, column_name
from complabel.reproduction.theory import Rate, Theory
from complabel.results.compare import Interval
from complabel.results.figures import (
    ACCURACY,
    BLUE,
    GREY,
    VERMILION,
    WIDTH,
    draw_bars,
    label,
    legend,
    look,
    name_rows,
    offset_in_row,
)

GAP = "Gap (points)"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def gaps_figure(readings: Mapping[str, Mapping[ColumnName, ColumnGap]]) -> Figure:
    """Draw every cell's gap, by reading and column, on the band within which a column counts as close."""
    figure = Figure((WIDTH, 5.4))
    panels = figure.subplots(1, len(readings), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (reading, columns) in zip(panels, readings.items(), strict=True):
        name_rows(axes, [column_name(*name) for name in columns])
        band = axes.axvspan(-MARGIN, MARGIN, color="#d9d9d9", linewidth=0, zorder=0.5)
        axes.axvline(0, color=GREY, linewidth=0.8)
        for row, gaps in enumerate(column.gaps for column in columns.values()):
            values = np.array([gap.value for gap in gaps])
            differs = np.array([bool(gap.sign) for gap in gaps])
            heights = row + np.linspace(-0.33, 0.33, len(gaps))
            agrees = axes.plot(values[~differs], heights[~differs], "o", color=BLUE, fillstyle="none", ms=4)
            misses = axes.plot(values[differs], heights[differs], "D", color=VERMILION, ms=3)
            mean = axes.plot(values.mean(), row, "|", color="black", ms=17, markeredgewidth=2)
        cells = [gap for column in columns.values() for gap in column.gaps]
        axes.set_title(f"“{reading}”\n{sum(not gap.sign for gap in cells)} of {len(cells)} cells agree")
        axes.set_xlabel(GAP)
    names = ["Cell agrees", "Cell differs", "Mean", f"±{MARGIN:g} points"]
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


def trials_figure(
    rows: list[str], series: Sequence[tuple[str, Sequence[Sequence[float]]]], axis: str = ACCURACY
) -> Figure:
    """Draw a mark for every trial. Each series has a name and, for each row, its trials."""
    figure = Figure((WIDTH, 1 + 0.4 * -(-len(series) // 3) + len(rows) * max(0.36, 0.11 * len(series))))
    axes, entries = figure.subplots(), []
    name_rows(axes, rows)
    for index, (name, trials) in enumerate(series):
        offset = offset_in_row(index, len(series))
        points = np.array([(value, row + offset) for row, values in enumerate(trials) for value in values])
        entries.append(
            (axes.plot(*points.T, linestyle="", markersize=4, alpha=0.65, **look(index))[0], label(name))
        )
    axes.set_xlabel(axis)
    legend(figure, entries, 3)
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
        entries.append((draw_bars(axes, bars, offset_in_row(index, len(series)), style), label(name)))
    axes.set_xlabel("Change from the method that it varies")
    legend(figure, entries, 2)
    return figure


def losses_figure(theory: Theory) -> Figure:
    figure = Figure((WIDTH, 3.2))
    axes, entries, margins = figure.subplots(), [], np.array(theory.margins)
    step = margins[1] - margins[0]
    for index, (name, values) in enumerate(theory.losses.items()):
        # The zero-one loss jumps at zero, so its level parts are drawn right up to it.
        z = np.where(np.abs(margins) < 1.5 * step, 0, margins) if name == "zero-one" else margins
        line = axes.plot(z, values, (":", "-", "--")[index % 3], linewidth=2, color=look(index)["color"])
        entries.append((line[0], name.capitalize()))
    axes.set(xlabel="Margin z", ylabel="Loss ℓ(z)")
    legend(figure, entries, 3)
    return figure


def estimates_figure(theory: Theory) -> Figure:
    figure = Figure((WIDTH, 4.8))
    for axes, item in zip(figure.subplots(2, 2, sharey=True).flat, theory.estimates, strict=True):
        bars = axes.stairs(item.counts, item.edges, fill=True, color="#a9d3ee")
        risk = axes.axvline(item.risk, color="black", linewidth=2)
        mean = axes.axvline(item.mean, color=VERMILION, linewidth=2, linestyle="--")
        axes.set(
            title=f"{item.form.upper()}, {item.loss}", xlabel="Estimated risk (Eq. 8)", ylabel="Label draws"
        )
    legend(figure, [(bars, "Estimates"), (mean, "Their mean"), (risk, "True risk")], 3)
    return figure


def rates_figure(rates: Sequence[Rate]) -> Figure:
    figure = Figure((WIDTH, 6))
    for axes, rate in zip(figure.subplots(2, 2, sharex=True, sharey="row").T.flat, rates, strict=True):
        bound = axes.loglog(rate.sizes, rate.bounds, "--", color=VERMILION)
        samples = axes.plot(rate.sizes, rate.values, ".", color=GREY, markersize=3, alpha=0.4)
        means = axes.plot(rate.sizes, rate.values.mean(axis=1), "o", color=BLUE)
        fit = axes.plot(rate.sizes, np.exp(rate.intercept) * rate.sizes**rate.slope, color=BLUE)
        axes.set(
            title=f"{rate.result}, {rate.form.upper()}: slope {signed(rate.slope, 2)}", ylabel=rate.quantity
        )
        if axes.get_subplotspec().is_last_row():
            axes.set_xlabel("Complementary labels n")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(_power))  # the default needs maths text, which is off
            axis.set_minor_locator(NullLocator())
    legend(figure, [(bound[0], "Bound"), (samples[0], "One sample"), (means[0], "Mean"), (fit[0], "Fit")], 4)
    return figure


def _power(value: float, _: int) -> str:
    return "10" + str(round(np.log10(value))).translate(_RAISED)
