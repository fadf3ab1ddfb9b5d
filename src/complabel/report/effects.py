"""What one changed choice does, measured on trials that share their seeds."""

from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from complabel.errors import ComplabelError
from complabel.report.evidence import Result
from complabel.report.intervals import Interval, average
from complabel.report.scores import Score


@dataclass(frozen=True)
class Effect:
    label: str
    base: str  # the label of the method that it varies
    change: str
    rows: list[Interval]
    mean: Interval  # over these very rows: they are fixed, not sampled


def variants(result: Result) -> dict[int, int]:
    """Column -> the column that it varies."""
    methods = [column.method for column in result.table.columns]
    columns = enumerate(result.table.columns)
    return {index: methods.index(column.varies) for index, column in columns if column.varies}


def effects(result: Result) -> list[Effect]:
    return [effect(result, column, base) for column, base in variants(result).items()]


def effect(result: Result, column: int, base: int) -> Effect:
    table = result.table
    if table.trial_counts[0] < 2:
        raise ComplabelError(f"the experiment {table.name} needs at least 2 trials to measure an effect")
    scores = []
    for changed, unchanged in zip(result.column(column), result.column(base), strict=True):
        steps = [a - b for a, b in zip(changed.accuracies, unchanged.accuracies, strict=True)]
        scores.append(Score(fmean(steps), stdev(steps), len(steps)))
    labels = table.columns[column].label, table.columns[base].label
    change = ", ".join(changes(result.spec(base), result.spec(column))) or "none"
    return Effect(*labels, change, [average([score]) for score in scores], average(scores))


def changes(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """Read from what was trained, since a label could say anything."""
    found = []
    for key, old in before.items():
        if isinstance(old, dict):
            found += changes(old, after[key])
        elif old != after[key]:
            found.append(f"{key} {_text(old)} → {_text(after[key])}")
    return found


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_text, value))})"
    return f"{value:g}" if isinstance(value, float) else str(value).lower() or "none"
