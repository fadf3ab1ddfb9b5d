"""How many cells would agree by chance if the paper kept its rows, or its labels too, for all trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp, log, sqrt
from statistics import fmean

from scipy.special import digamma, polygamma, stdtr

from complabel.reproduction.contents import Scores
from complabel.reproduction.evidence import Evidence
from complabel.reproduction.gaps import ROUNDING, Pair, column_gaps, gap
from complabel.results.compare import Score
from complabel.results.layout import Place

MEASURED = "PC/sigmoid"  # the method that the experiments under report.variance vary
READING = "reconstructed"
REDRAWN = "New rows and labels"
ONE_SAMPLE = "One sample of rows"
ONE_DRAW = "One sample and one draw of labels"


@dataclass(frozen=True)
class Drop:
    """The share by which a variance is smaller than another, with its 95% interval."""

    value: float
    low: float
    high: float


def variance_drop(pairs: Sequence[Pair]) -> Drop:
    """Compare the first scores' variance with the second's, in logarithms so that no noisy row dominates."""
    centre = fmean(_log_variance(kept) - _log_variance(redrawn) for kept, redrawn in pairs)
    variance = sum(polygamma(1, (score.trials - 1) / 2) for pair in pairs for score in pair)
    radius = 1.96 * sqrt(variance) / len(pairs)
    return Drop(*(1 - exp(centre + shift) for shift in (0, radius, -radius)))


def _log_variance(score: Score) -> float:
    """Estimate the logarithm of the variance, without bias for normal trials, however few."""
    half = (score.trials - 1) / 2
    return 2 * log(max(score.std, ROUNDING)) - float(digamma(half)) + log(half)


def kept_runs(evidence: Evidence) -> dict[str, Scores]:
    """The cells of MEASURED that were trained under each assumption."""
    found: dict[str, Scores] = {}
    for result in evidence.studies.get("variance", []):
        for column in result.table.methods:
            choices = result.choices(column)
            if choices["sample"] == "once":
                name = ONE_DRAW if choices["label_draw"] == "once" else ONE_SAMPLE
                pairs = evidence.pairs(result, column, MEASURED)
                found.setdefault(name, {}).update({place: ours for place, (ours, _) in pairs.items()})
    return found


def drops(kept: Scores, redrawn: Scores) -> dict[str, Drop]:
    """How far the variance falls when something is kept, by data set."""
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


def agreeing_by_chance(scores: Scores, wide: Scores, published: Scores) -> float:
    """How many intervals of `scores` would hold zero if the true means were equal and the errors `wide`'s."""
    count = 0.0
    for place, theirs in published.items():
        plain, error = gap([(scores[place], theirs)]), gap([(wide[place], theirs)]).error
        count += 2 * float(stdtr(plain.freedom, (plain.radius - ROUNDING) / error)) - 1 if error else 1
    return count


def assumptions(evidence: Evidence) -> dict[str, dict[str, Scores]]:
    """The scores to hold against the paper's, by assumption and reading."""
    found = {REDRAWN: evidence.scores}
    for name, kept in kept_runs(evidence).items():
        shares = drops(kept, evidence.scores[READING])
        found[name] = {reading: widened(scores, shares) for reading, scores in evidence.scores.items()}
    return found


def drops_by_source(evidence: Evidence) -> dict[str, dict[str, Drop]]:
    """How far the variance lies below ours under each assumption, and in the paper, by data set."""
    kept, ours = kept_runs(evidence), evidence.scores[READING]
    published = {place: evidence.published[place] for scores in kept.values() for place in scores}
    return {
        name: drops(scores, ours) | {"all": variance_drop([(scores[at], ours[at]) for at in scores])}
        for name, scores in (kept | {"Published": published}).items()
    }


def perfect_counts(evidence: Evidence) -> dict[str, int]:
    """How many cells of a perfect reproduction would agree, under each assumption about the paper."""
    return {
        name: round(agreeing_by_chance(evidence.scores[READING], wide[READING], evidence.published))
        for name, wide in assumptions(evidence).items()
    }


def table_gap(scores: Scores, published: Scores, table: str, measure: str) -> float:
    """Average a field of ColumnGap over one table's columns."""
    columns = column_gaps(scores, published).items()
    return fmean(getattr(column, measure) for (number, _), column in columns if number == table)
