"""Methods that vary another: the effect of the change, and whether it explains a gap to the paper."""

from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from complabel.errors import ComplabelError
from complabel.reproduction.evidence import Evidence, Result
from complabel.reproduction.gaps import Pair, candidate_verdict
from complabel.results.departures import Trained
from complabel.results.intervals import Interval, Score, average


@dataclass(frozen=True)
class Effect:
    label: str
    base: str  # the label of the method that it varies
    change: str
    rows: list[Interval]
    mean: Interval  # over these very rows: they are fixed, not sampled

    @property
    def intervals(self) -> list[Interval]:
        return [*self.rows, self.mean]


def variants(result: Result) -> dict[int, int]:
    """Map each column that varies another to that one."""
    methods, columns = _methods(result), enumerate(result.table.columns)
    return {index: methods.index(column.varies) for index, column in columns if column.varies}


def effects(result: Result) -> list[Effect]:
    return [effect(result, column, base) for column, base in variants(result).items()]


def effect(result: Result, column: int, base: int) -> Effect:
    table = result.table
    if not table.has_spread:
        raise ComplabelError(f"the experiment {table.name} needs at least 2 trials to measure an effect")
    scores = []
    for changed, unchanged in zip(result.column(column), result.column(base), strict=True):
        steps = [a - b for a, b in zip(changed.accuracies, unchanged.accuracies, strict=True)]
        scores.append(Score(fmean(steps), stdev(steps), len(steps)))
    labels = table.columns[column].label, table.columns[base].label
    change = ", ".join(changes(result.choices(base), result.choices(column))) or "none"
    return Effect(*labels, change, [average([score]) for score in scores], average(scores))


def effect_series(result: Result) -> list[tuple[str, list[Interval]]]:
    return [(item.label, item.intervals) for item in effects(result)]


def alpha_effects(result: Result) -> tuple[int, dict[float, Effect]]:
    """Find the column whose α is nearest to a half, and the effect of each other α beside it."""
    alphas = sorted((result.choices(column)["alpha"], column) for column in range(len(result.table.columns)))
    _, base = min(alphas, key=lambda pair: abs(pair[0] - 0.5))
    return base, {alpha: effect(result, column, base) for alpha, column in alphas if column != base}


def changes(before: Trained, after: Trained) -> list[str]:
    """List the choices that differ. A record leaves out the newer keys while they have their defaults."""
    values = {key: (before.get(key, "default"), after.get(key, "default")) for key in before | after}
    return [f"{key} {_text(old)} → {_text(new)}" for key, (old, new) in values.items() if old != new]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_text, value))})"
    return f"{value:g}" if isinstance(value, float) else str(value).lower() or "none"


@dataclass(frozen=True)
class Explanation:
    method: str
    label: str
    searched: list[Pair]
    fresh: list[Pair]
    verdict: str


@dataclass(frozen=True)
class GapStudy:
    """The candidates that were tried for one column's gap, with their verdicts."""

    method: str  # the label of the published column
    result: Result
    confirmation: Result | None
    unchanged: list[Pair]
    unchanged_fresh: list[Pair]
    candidates: list[Explanation]

    @property
    def subject(self) -> str:
        titles = {row.title for row in self.result.table.rows}
        return f"{self.method} on {titles.pop()}" if len(titles) == 1 else self.method

    def labels(self, verdict: str) -> list[str]:
        return [candidate.label for candidate in self.candidates if candidate.verdict == verdict]


def gap_studies(evidence: Evidence) -> list[GapStudy]:
    return [
        _study(result, base, evidence)
        for result in evidence.studies.get("search", [])
        for base in dict.fromkeys(variants(result).values())
    ]


def _study(result: Result, base: int, evidence: Evidence) -> GapStudy:
    method = result.table.columns[base]
    others = [
        item
        for item in evidence.studies.get("confirmation", [])
        if method.method in _methods(item) and item.table.reading == result.table.reading
    ]
    if len(others) > 1:
        raise ComplabelError(f"report.confirmation names more than one experiment with {method.method}")
    confirmation = others[0] if others else None
    if confirmation:
        _require_fresh(confirmation, result)

    def pairs(source: Result | None, name: str) -> list[Pair]:
        if source is None or name not in _methods(source):
            return []
        return list(evidence.pairs(source, _methods(source).index(name), method.label).values())

    unchanged_fresh, candidates = pairs(confirmation, method.method), []
    for column in result.table.columns:
        if column.varies == method.method:
            searched, fresh = pairs(result, column.method), pairs(confirmation, column.method)
            verdict = candidate_verdict(searched, fresh, unchanged_fresh)
            candidates.append(Explanation(column.method, column.label, searched, fresh, verdict))
    return GapStudy(
        method.label, result, confirmation, pairs(result, method.method), unchanged_fresh, candidates
    )


def _methods(result: Result) -> list[str]:
    return [column.method for column in result.table.columns]


def _require_fresh(confirmation: Result, search: Result) -> None:
    same_seed = confirmation.choices(0)["seed"] == search.choices(0)["seed"]
    if same_seed or set(confirmation.row_names) & set(search.row_names):
        raise ComplabelError(
            f"{confirmation.table.name} cannot confirm {search.table.name}: it needs another seed and other "
            "rows"
        )
