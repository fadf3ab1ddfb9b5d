"""Published against reproduced: by method, by claim and by cell."""

from functools import partial

from complabel.report import gaps
from complabel.report.blocks import (
    Block,
    Detail,
    Grid,
    Heading,
    Picture,
    Points,
    Strong,
    interval_text,
    quoted,
    score_text,
    signed,
)
from complabel.report.claims import CLAIMS
from complabel.report.evidence import Evidence, Result
from complabel.report.figures.accuracy import gaps_figure, trials_figure
from complabel.report.gaps import LEVEL, Interval, column_name
from complabel.report.scores import score_of
from complabel.util.prose import listed

_TRIALS_IN_TEXT = 10  # for Table 2, whose caption gives another number


def _overview(evidence: Evidence) -> Picture:
    readings: dict[str, dict[str, list[Interval]]] = {}
    for reading, scores in evidence.scores.items():
        for place, published in evidence.published.items():
            column = readings.setdefault(reading, {}).setdefault(column_name(place.table, place.method), [])
            column.append(gaps.gap([(scores[place], published)]))
    caption = (
        "The gap between reproduced and published accuracy, one mark a cell. "
        f"A cell agrees if the {1 - LEVEL:.0%} interval of its gap holds zero."
    )
    return Picture("gaps", caption, partial(gaps_figure, readings))


def by_method(evidence: Evidence) -> list[Block]:
    headings = ["Column", "Verdict", "Mean gap", "Mean absolute gap", "By chance alone", "Cells that agree"]
    blocks: list[Block] = [
        Heading("Agreement by column"),
        _overview(evidence),
    ]
    for reading, scores in evidence.scores.items():
        rows = [
            [
                column_name(*name),
                column.verdict,
                interval_text(column.signed),
                f"{column.absolute:.1f}",
                f"{column.chance:.1f}",
                f"{column.agreeing} of {column.cells}",
                str(column.within_margin),
            ]
            for name, column in gaps.column_gaps(scores, evidence.published).items()
        ]
        fewer = gaps.column_gaps(scores, gaps.with_trials(evidence.published, "2", _TRIALS_IN_TEXT))
        other = listed(
            f"{item.agreeing} for {method} ({item.verdict})" for (_, method), item in fewer.items()
        )
        blocks += [
            f"The {quoted(reading)} reading:",
            Grid([*headings, f"Within {gaps.MARGIN:g} points"], rows),
            f"Table 2 is compared at the trial count in its caption. At the {_TRIALS_IN_TEXT} trials that "
            f"the paper's text gives, the agreeing cells number {other}.",
        ]
    return blocks


def by_claim(evidence: Evidence) -> list[Block]:
    sources = {"Published tables": evidence.published} | {
        quoted(name): of for name, of in evidence.scores.items()
    }
    rows = []
    for claim in CLAIMS:
        outcomes = map(claim.judge, sources.values())
        texts = [f"Holds: {of.evidence}" if of.holds else Strong(f"Fails: {of.evidence}") for of in outcomes]
        rows.append([claim.text, *texts])
    return [
        Heading("Claims"),
        "The same rules judge the published tables and ours, from means and standard deviations alone.",
        Grid(["Claim", *sources], rows),
        Points([f"{claim.text}. {claim.rule}" for claim in CLAIMS]),
    ]


def by_cell(evidence: Evidence) -> list[Block]:
    blocks: list[Block] = [
        "Accuracy in per cent, as mean (standard deviation). z is the gap over its standard error. † marks "
        f"a published mean within {gaps.NEAR_GUESSING:g} points of guessing, which even a broken method can "
        "match."
    ]
    for reading, results in evidence.readings.items():
        blocks += [
            Detail(_cells(result, evidence), f"Table {result.table.number}, {quoted(reading)} reading")
            for result in results
        ]
    return [Heading("Every cell"), *blocks, _baseline_trials(evidence)]


def _cells(result: Result, evidence: Evidence) -> list[Block]:
    rows = []
    for cell in result.summary.cells:
        place = result.table.place(cell.row, cell.column)
        ours, theirs = score_of(cell), evidence.published[place]
        gap = gaps.gap([(ours, theirs)])
        mark = " †" * gaps.near_guessing(theirs, result.summary.rows[cell.row].n_classes)
        z = signed(gap.value / gap.error) if gap.error else "–"
        numbers = [score_text(theirs) + mark, score_text(ours), interval_text(gap), z]
        rows.append([result.row_names[cell.row], place.method, *numbers, gaps.cell_verdict(gap)])
    notes = [
        f"{name}: {row.note}"
        for name, row in zip(result.row_names, result.table.rows, strict=True)
        if row.note
    ]
    return [Grid(["Row", "Method", "Published", "Reproduced", "Gap", "z", "Verdict"], rows), *notes]


def _baseline_trials(evidence: Evidence) -> Picture:
    series = []
    for reading, results in evidence.readings.items():
        result = next(item for item in results if item.table.number == "2")
        column = [item.label for item in result.table.columns].index("ML")
        series.append((f"{quoted(reading)} trials", [cell.accuracies for cell in result.column(column)]))
    places = (result.table.place(row, column) for row in range(len(result.table.rows)))
    series.append(("Published mean", [[evidence.published[place].mean] for place in places]))
    caption = "Every trial of the ML baseline in Table 2, since a mean can hide clusters of trials."
    return Picture("ml-trials", caption, partial(trials_figure, result.row_names, series))
