"""The theory against its measurements."""

from functools import partial
from math import sqrt

from complabel.paper.theory.rates import DELTA, Rate, rates
from complabel.paper.theory.record import Theory
from complabel.report.blocks import Block, Detail, Grid, Heading, Picture
from complabel.report.figures.theory import estimates_figure, losses_figure, rates_figure
from complabel.report.intervals import LEVEL, Interval, weighted_sum
from complabel.report.phrases import listed, signed
from complabel.report.scores import Score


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
