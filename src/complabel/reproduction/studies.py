"""What the studies show: the steps from the paper's text to its numbers, and the effects of variants."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Any

from complabel.errors import ComplabelError
from complabel.reproduction.evidence import Evidence, Result
from complabel.reproduction.gaps import ColumnName, Pair, candidate_verdict, gap
from complabel.results.caption import INFERRED, Departure, clauses_of
from complabel.results.compare import Interval, Score, average
from complabel.results.layout import Trained

NOTABLE = 2.0  # points


@dataclass(frozen=True)
class Move:
    """The columns that a departure moves notably in one direction, and the range of their moves."""

    sign: int
    columns: list[str]
    least: float
    most: float


@dataclass(frozen=True)
class Steps:
    evidence: Evidence

    @cached_property
    def gaps(self) -> dict[ColumnName, dict[int, Interval]]:
        """Each column's mean gap after 0, 1, 2, ... departures, where a run stands for that step.

        What a run was trained with decides which steps it stands for, so a column that a departure cannot
        touch needs no run of its own.
        """
        found: dict[ColumnName, dict[int, Interval]] = {name: {} for name in self.evidence.columns}
        readings = [result for results in self.evidence.readings.values() for result in results]
        for result in [*self.evidence.studies.get("steps", []), *readings]:
            for index, column in enumerate(result.table.columns):
                choices, pairs = result.choices(index), self.evidence.pairs(result, index, column.label)
                made = {n: item.is_made(choices) for n, item in enumerate(INFERRED) if item.touches(choices)}
                for count in range(len(INFERRED) + 1):
                    if all(is_made == (n < count) for n, is_made in made.items()):
                        found[next(iter(pairs)).table, column.label][count] = gap(list(pairs.values()))
        return {name: dict(sorted(steps.items())) for name, steps in found.items()}

    @cached_property
    def moves(self) -> dict[Departure, list[Move]]:
        """What each departure moves, for those that were measured on every column."""
        found = {}
        for n, departure in enumerate(INFERRED):
            if all({n, n + 1} <= steps.keys() for steps in self.gaps.values()):
                shifts = {name: steps[n + 1].value - steps[n].value for name, steps in self.gaps.items()}
                found[departure] = [
                    Move(sign, self._named(moved), min(moved.values()), max(moved.values()))
                    for sign in (1, -1)
                    if (moved := {name: sign * by for name, by in shifts.items() if sign * by >= NOTABLE})
                ]
        return found

    @property
    def largest(self) -> tuple[Departure, Move] | None:
        """The largest move of all, if every departure was measured."""
        found = [(departure, move) for departure, moves in self.moves.items() for move in moves]
        is_known = found and len(self.moves) == len(INFERRED)
        return max(found, key=lambda pair: pair[1].most) if is_known else None

    @property
    def names(self) -> list[str]:
        """A name for each step, with the reading that it amounts to, if any."""
        names = ["As printed", *(f"+ {departure.name}" for departure in INFERRED)]
        for reading in self.evidence.readings:
            if (made := self.made_by(reading)) and made == INFERRED[: len(made)]:
                names[len(made)] += f"\n= “{reading}”"
        return names

    def made_by(self, reading: str) -> list[Departure]:
        """The inferred departures that a reading's runs were trained with."""
        columns = self._choices(reading)
        return [item for item in INFERRED if any(item.touches(of) and item.is_made(of) for of in columns)]

    def numbers_of(self, reading: str) -> list[int]:
        return [INFERRED.index(departure) + 1 for departure in self.made_by(reading)]

    def other_changes(self, reading: str) -> list[str]:
        """How else a reading's runs depart from the text, as they may in a user's configuration."""
        clauses = {clause for of in self._choices(reading) for clause in clauses_of(of).values() if clause}
        return sorted(clauses - {departure.clause for departure in INFERRED})

    def _choices(self, reading: str) -> list[Trained]:
        results = self.evidence.readings[reading]
        return [result.choices(index) for result in results for index in result.table.methods]

    def _named(self, moved: dict[ColumnName, float]) -> list[str]:
        """Name columns, and a table as a whole if all of its columns are among them."""
        partly = {table for table, method in self.gaps if (table, method) not in moved}
        names = (f"{method} in Table {n}" if n in partly else f"all of Table {n}" for n, method in moved)
        return list(dict.fromkeys(names))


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
    for changed, unchanged in zip(result.summary.column(column), result.summary.column(base), strict=True):
        steps = [a - b for a, b in zip(changed.accuracies, unchanged.accuracies, strict=True)]
        scores.append(Score(fmean(steps), stdev(steps), len(steps)))
    labels = table.columns[column].label, table.columns[base].label
    change = ", ".join(changes(result.choices(base), result.choices(column))) or "none"
    return Effect(*labels, change, [average([score]) for score in scores], average(scores))


def effect_series(result: Result) -> list[tuple[str, list[Interval]]]:
    return [(item.label, item.intervals) for item in effects(result)]


def alpha_effects(result: Result) -> tuple[int, dict[float, Effect]]:
    """Find the column whose α is nearest to a half, and the effect of each other α beside it."""
    alphas = sorted((result.choices(column)["alpha"], column) for column in result.table.methods)
    _, base = min(alphas, key=lambda pair: abs(pair[0] - 0.5))
    return base, {alpha: effect(result, column, base) for alpha, column in alphas if column != base}


def changes(before: Trained, after: Trained) -> list[str]:
    """List the choices that differ. An option that is not stated has its default."""
    values = {key: (before.get(key, "default"), after.get(key, "default")) for key in before | after}
    return [f"{key} {_text(old)} → {_text(new)}" for key, (old, new) in values.items() if old != new]


def _text(value: Any) -> str:
    if isinstance(value, tuple):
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
