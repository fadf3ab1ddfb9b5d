"""What a reader needs to weigh the verdicts: the readings, the rules, and where the records were made."""

from collections import Counter
from collections.abc import Sequence

from complabel.report.blocks import Block, Grid, Heading, Points
from complabel.report.evidence import Result
from complabel.report.gaps import MARGIN, ROUNDING
from complabel.report.intervals import LEVEL
from complabel.report.phrases import listed, quoted


def readings() -> list[Block]:
    rows = [
        [
            "Network in Tables 2 and 3",
            "One network with 3 hidden units for each class",
            "3 hidden units shared by all classes",
        ],
        [
            "Validation score",
            "The risk estimate with the zero-one loss",
            "The share of predictions that contradict their label",
        ],
        ["Factor K−1 in training", "Kept", "Dropped"],
    ]
    return [Heading("The two readings"), Grid(["Choice", quoted("printed"), quoted("matched")], rows)]


def rules() -> list[Block]:
    return [
        Heading("Rules"),
        Points(
            [
                f"A cell agrees if the {1 - LEVEL:.0%} Welch interval of its gap, widened by {ROUNDING:g} "
                "for the paper's rounding, holds zero. Higher than the paper is as much a mismatch as "
                "lower. We take the paper's standard deviations to divide by n − 1.",
                f"A column is close if its mean absolute gap is at most {MARGIN:g} points, and agrees if, "
                "besides, no more of its cells differ than chance allows. Any other column is higher or "
                "lower by the interval of its mean gap, or just differs.",
                f"Chance allows a count up to the {1 - LEVEL:.0%} quantile of its binomial distribution. "
                "The gap by chance alone is the mean absolute gap that equal true means would give.",
                "The rules were fixed before the full runs were compared, but after the pilot runs from "
                "which the “matched” reading was inferred.",
                "Trials resample finite data sets, so the intervals speak for these data sets only.",
            ]
        ),
    ]


def provenance(results: Sequence[Result]) -> list[Block]:
    """Library versions are not part of a record's key, so one table can mix them."""
    counts: Counter[str] = Counter()
    seen: set[str] = set()
    mixed = []
    for result in results:
        headers = [header for of_cell in result.headers.values() for header in of_cell]
        made = {header.key: ", ".join(map(" ".join, header.environment.items())) for header in headers}
        counts.update(text for key, text in made.items() if key not in seen)
        seen.update(made)
        if len(set(made.values())) > 1:
            mixed.append(f"{result.table.name} ({result.table.reading})")
    diverged = sum(cell.diverged for result in results for cell in result.summary.cells)
    mixing = (
        f"Processors or library versions are mixed within {listed(mixed)}."
        if mixed
        else "No table mixes environments."
    )
    return [
        Heading("Records"),
        f"{mixing} Diverged runs that selection left out: {diverged}.",
        Grid(["Records", "Environment"], [[str(count), text] for text, count in counts.items()]),
    ]
