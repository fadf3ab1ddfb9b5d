"""How many cells would agree by chance if the paper kept its rows, or its labels too, for all trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp, log, sqrt
from statistics import fmean

from scipy.special import digamma, polygamma, stdtr

from complabel.report.blocks import Block, Grid, Heading, quoted
from complabel.report.evidence import Evidence
from complabel.report.gaps import ROUNDING, Pair, column_gaps, gap
from complabel.report.scores import Place, Score, Scores
from complabel.util.prose import listed

MEASURED = "PC/sigmoid"  # the method that the experiments under report.variance vary
READING = "reconstructed"
REDRAWN, ONE_SAMPLE, ONE_DRAW = (
    "New rows and labels",
    "One sample of rows",
    "One sample and one draw of labels",
)


@dataclass(frozen=True)
class Drop:
    """The share by which a variance is smaller than another, with its 95% interval."""

    value: float
    low: float
    high: float


def variance_drop(pairs: Sequence[Pair]) -> Drop:
    """Of the first scores against the second. Pooled as logarithms, so that no noisy row dominates."""
    centre = fmean(_log_variance(kept) - _log_variance(redrawn) for kept, redrawn in pairs)
    variance = sum(polygamma(1, (score.trials - 1) / 2) for pair in pairs for score in pair)
    radius = 1.96 * sqrt(variance) / len(pairs)
    return Drop(*(1 - exp(centre + shift) for shift in (0, radius, -radius)))


def _log_variance(score: Score) -> float:
    """Unbiased for normal trials, however few."""
    half = (score.trials - 1) / 2
    return 2 * log(max(score.std, ROUNDING)) - float(digamma(half)) + log(half)


def kept_runs(evidence: Evidence) -> dict[str, Scores]:
    """By assumption, the cells of MEASURED when trained that way."""
    found: dict[str, Scores] = {}
    for result in evidence.studies.get("variance", []):
        for column in range(len(result.table.columns)):
            choices = result.choices(column)
            if choices.get("sample") == "once":
                name = ONE_DRAW if choices.get("label_draw") == "once" else ONE_SAMPLE
                pairs = evidence.pairs(result, column, MEASURED)
                found.setdefault(name, {}).update({place: ours for place, (ours, _) in pairs.items()})
    return found


def drops(kept: Scores, redrawn: Scores) -> dict[str, Drop]:
    """By data set."""
    pairs: dict[str, list[Pair]] = {}
    for place, score in kept.items():
        pairs.setdefault(place.dataset, []).append((score, redrawn[place]))
    return {dataset: variance_drop(of_dataset) for dataset, of_dataset in pairs.items()}


def widened(scores: Scores, shares: dict[str, Drop]) -> Scores:
    """Scores whose means also carry the error of what the paper kept, which no number of trials reduces."""
    measured = {(at.dataset, at.classes): score.std for at, score in scores.items() if at.method == MEASURED}

    def widen(place: Place, score: Score) -> Score:
        share = max(0, shares[place.dataset].value) if place.dataset in shares else 0
        # What a method scatters beyond MEASURED is mostly its own: poor local minima, say.
        hidden = share * min(score.std, measured[place.dataset, place.classes]) ** 2
        return replace(score, std=sqrt(score.std**2 + score.trials * hidden))

    return {place: widen(place, score) for place, score in scores.items()}


def agreeing(scores: Scores, published: Scores) -> int:
    return sum(not gap([(scores[place], theirs)]).sign for place, theirs in published.items())


def agreeing_by_chance(scores: Scores, wide: Scores, published: Scores) -> float:
    """How many intervals of `scores` would hold zero if the true means were equal and the errors `wide`'s."""
    count = 0.0
    for place, theirs in published.items():
        plain, error = gap([(scores[place], theirs)]), gap([(wide[place], theirs)]).error
        count += 2 * float(stdtr(plain.freedom, (plain.radius - ROUNDING) / error)) - 1 if error else 1
    return count


def assumptions(evidence: Evidence) -> dict[str, dict[str, Scores]]:
    """By assumption and reading, the scores to hold against the paper's."""
    found = {REDRAWN: evidence.scores}
    for name, kept in kept_runs(evidence).items():
        shares = drops(kept, evidence.scores[READING])
        found[name] = {reading: widened(scores, shares) for reading, scores in evidence.scores.items()}
    return found


def blocks(evidence: Evidence) -> list[Block]:
    kept, ours, published = kept_runs(evidence), evidence.scores[READING], evidence.published
    if not kept:
        return []
    sources = kept | {"Published": {place: published[place] for of in kept.values() for place in of}}
    shares = [
        drops(of, ours) | {"all": variance_drop([(score, ours[place]) for place, score in of.items()])}
        for of in sources.values()
    ]
    counts = [
        [
            name,
            *(str(agreeing(scores, published)) for scores in wide.values()),
            f"{agreeing_by_chance(wide[READING], wide[READING], published):.0f}",
            f"{agreeing_by_chance(ours, wide[READING], published):.0f}",
            f"{_table1(wide[READING], published, 'chance'):.1f}",
        ]
        for name, wide in assumptions(evidence).items()
    ]
    runs = [f"{item.table.trials} in {quoted(item.table.name)}" for item in evidence.studies["variance"]]
    return [
        Heading("What chance alone would give"),
        "We draw new rows and labels for every trial. If the paper kept one sample of rows for all its "
        "trials, then its means carry that sample's luck, which its standard deviations do not show, and "
        "even a perfect reproduction would miss more cells. Its standard deviations on WAVEFORM1 point that "
        "way: several are below the sampling error of a test set of that size, which is about one point.",
        f"To measure this, we ran {MEASURED} under {quoted(READING)} on every row of Tables 1 and 2 with the "
        f"sample kept, and then with the labels kept too. The trials number {listed(runs)}. An entry says by "
        "how much the variance between trials falls, in per cent, with a 95% interval that assumes normal "
        "trials. So the first column is the sample's share of the variance, and the step to the second is "
        "the labels' share. The last says by how much the published variance is below ours.",
        Grid(
            ["Data set", *sources],
            [[name.upper(), *(_drop_text(of.get(name)) for of in shares)] for name in shares[-1]],
        ),
        "Each assumption below widens a cell's interval by its data set's share of the cell's variance, or "
        f"of {MEASURED}'s variance in that row if that is smaller. A negative share counts as zero, so "
        "with shares as noisy as these, the counts lean towards agreement. The first line is the plain "
        "count, which the rest of this report uses. The last three columns say what a perfect reproduction "
        "would get if the assumption were true.",
        Grid(
            [
                "The paper's trials had",
                *(f"Cells that agree, {quoted(reading)}" for reading in evidence.scores),
                "Perfect: cells that agree",
                "Perfect: plain count",
                "Perfect: absolute gap in Table 1",
            ],
            counts,
        ),
        f"In Table 1, {quoted(READING)} has an absolute gap of {_table1(ours, published, 'absolute'):.1f}.",
    ]


def _table1(scores: Scores, published: Scores, measure: str) -> float:
    columns = column_gaps(scores, published).items()
    return fmean(getattr(column, measure) for (table, _), column in columns if table == "1")


def _drop_text(drop: Drop | None) -> str:
    text = f"{round(100 * drop.value)} [{round(100 * drop.low)}, {round(100 * drop.high)}]" if drop else ""
    return text.replace("-", "−")
