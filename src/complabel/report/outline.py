"""The order of the report's sections, and the short ones that close it."""

from collections import Counter
from collections.abc import Sequence

from complabel.report.blocks import Block, Grid, Heading, Points
from complabel.report.evidence import Evidence, Result
from complabel.report.gaps import LEVEL, MARGIN, ROUNDING
from complabel.report.sections import (
    comparison,
    departures,
    experiment,
    findings,
    later,
    studies,
    theory,
    yardstick,
)
from complabel.results.records import Header
from complabel.util.prose import listed

PAPER_TITLE = "Does “Learning from Complementary Labels” reproduce?"
OWN_TITLE = "Experiments with complementary labels"
_SUBJECT = (
    "This compares Tables 1-3 and the theory of Ishida, Niu, Hu and Sugiyama (NeurIPS 2017) with our runs."
)


def paper_report(evidence: Evidence, every_cell: bool = True) -> list[Block]:
    return [
        Heading("Findings"),
        _SUBJECT,
        *findings.blocks(evidence),
        *departures.blocks(evidence),
        *comparison.by_method(evidence),
        *yardstick.blocks(evidence),
        *comparison.by_claim(evidence),
        *(comparison.by_cell(evidence) if every_cell else []),
        *studies.explanations(evidence),
        *studies.sensitivity(evidence),
        *studies.alpha(evidence),
        *theory.blocks(evidence.theory),
        *_rules(),
        *_provenance(evidence.results),
    ]


def own_report(results: Sequence[Result]) -> list[Block]:
    return [
        "Published numbers are shown for Tables 1-3 when run together, and where an experiment names some.",
        *(block for result in results for block in [*experiment.blocks(result), *later.blocks(result)]),
        *_provenance(results),
    ]


def _rules() -> list[Block]:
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
                "which the departures were inferred.",
                "Trials resample finite data sets, so the intervals speak for these data sets only.",
            ]
        ),
    ]


def _provenance(results: Sequence[Result]) -> list[Block]:
    """Library versions are not part of a record's key, so one table can mix them."""
    mixed = [f"{item.table.name} ({item.table.reading})" for item in results if _mixes(item.all_headers)]
    headers = {header.key: header for result in results for header in result.all_headers}
    counts = Counter(", ".join(map(" ".join, header.environment.items())) for header in headers.values())
    diverged = sum(cell.diverged for result in results for cell in result.summary.cells)
    mixing = f"Processors or library versions are mixed within {listed(mixed)}. " if mixed else ""
    return [
        Heading("Records"),
        f"{mixing}Diverged runs that selection left out: {diverged}.",
        Grid(["Records", "Environment"], [[str(count), text] for text, count in counts.items()]),
    ]


def _mixes(headers: Sequence[Header]) -> bool:
    """Each engine lists only the libraries that it uses, so only two values for one name are a conflict."""
    entries = {entry for header in headers for entry in header.environment.items()}
    return len(entries) > len(dict(entries))
