"""Figures of the theory: the binary losses, the risk estimates, and errors beside their bounds."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from complabel.errors import signed
from complabel.reproduction.theory.rates import Rate
from complabel.reproduction.theory.record import Theory
from complabel.results.figures.style import BLUE, GREY, VERMILION, WIDTH, legend, look

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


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
