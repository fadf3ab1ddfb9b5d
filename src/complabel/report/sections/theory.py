"""The theory against its measurements, in words and figures."""

from collections.abc import Sequence
from functools import partial
from math import sqrt

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from complabel.paper.theory.rates import DELTA, Rate, rates
from complabel.paper.theory.record import Theory
from complabel.report.blocks import Block, Detail, Grid, Heading, Picture, signed
from complabel.report.figures.style import BLUE, GREY, VERMILION, WIDTH, legend, look
from complabel.report.gaps import LEVEL, Interval, weighted_sum
from complabel.report.scores import Score
from complabel.util.prose import listed


def biases(theory: Theory) -> list[Interval]:
    """With Bonferroni's correction, so that the intervals of unbiased estimators all hold zero together."""
    scores = [Score(item.mean - item.risk, item.std, theory.design.draws) for item in theory.estimates]
    return [weighted_sum([(1, score)], LEVEL / len(scores)) for score in scores]


def conclusion(theory: Theory) -> str:
    biased, found = sum(bool(bias.sign) for bias in biases(theory)), rates(theory)
    losses = f"{biased} of" if biased else "none of"
    exceeding, total = sum(rate.violations for rate in found), sum(rate.values.size for rate in found)
    return (
        f"The risk estimate shows a bias for {losses} the {len(theory.estimates)} losses, and "
        f"{exceeding or 'none'} of {total} measurements exceed the bounds of Lemma 5 and Theorem 6."
    )


def blocks(theory: Theory) -> list[Block]:
    design, found = theory.design, rates(theory)
    points = design.n_classes * design.points_per_class
    estimates = [
        [
            f"{item.form.upper()}, {item.loss}",
            f"{item.risk:.4f}",
            f"{item.mean:.4f}",
            f"{item.std / sqrt(design.draws):.4f}",
            "biased" if bias.sign else "no bias found",
        ]
        for item, bias in zip(theory.estimates, biases(theory), strict=True)
    ]
    symmetric = "The binary losses of the paper's Figure 1. Each has ℓ(z) + ℓ(−z) = 1; for that, we take the "
    return [
        Heading("Theory"),
        Detail(
            [Picture("losses", symmetric + "zero-one loss to be ½ at zero.", partial(losses_figure, theory))]
        ),
        f"The test distribution has {points} equally likely points in {design.n_classes} overlapping "
        "classes, so every true risk is an exact sum. For one fixed linear model, the points get "
        f"{design.draws:,} draws of complementary labels. The verdicts are t-tests at 5%, with Bonferroni's "
        "correction.",
        Grid(["Loss", "True risk", "Mean of Eq. 8", "Standard error", "Verdict"], estimates),
        Detail([Picture("estimates", "Eq. 8 over the label draws.", partial(estimates_figure, theory))]),
        f"The bounds, at δ = {DELTA:g}, are for linear scores with the sigmoid loss, features of norm at "
        f"most 1 and weights of norm at most {design.weight_norm:g}. We draw {design.repeats} samples at "
        f"each of {len(design.sizes)} sizes from {design.sizes[0]:,} to {design.sizes[-1]:,}. Minima and "
        f"suprema come from projected descent with {design.starts} starts, so a deviation is a lower "
        "estimate of the supremum in Lemma 5. Slopes are fitted to the means on log axes, with 95% "
        "bootstrap intervals.",
        Picture("rates", "Measured errors against n, beside their bounds.", partial(rates_figure, found)),
        Grid(
            ["Bound", "Measured", "Slope", "Above the bound", "Least bound / measured"],
            list(map(_rate_row, found)),
        ),
        " ".join(
            [*_paces(found), "A bound only limits the error, so a steeper fall does not contradict it."]
        ),
    ]


def _rate_row(rate: Rate) -> list[str]:
    low, high = (signed(end, 2) for end in rate.slope_range)
    return [
        f"{rate.result}, {rate.form.upper()}",
        rate.quantity,
        f"{signed(rate.slope, 2)} [{low}, {high}]",
        f"{rate.violations} of {rate.values.size}",
        f"{rate.least_room:.1f}",
    ]


def _paces(found: list[Rate]) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for rate in found:
        groups.setdefault((rate.quantity.lower(), rate.pace), []).append(rate.form.upper())
    return [
        f"For {listed(forms)}, the {quantity} falls {pace} 1/√n."
        for (quantity, pace), forms in groups.items()
    ]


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
