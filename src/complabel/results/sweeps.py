"""Finding the one number in which a table's settings, or its methods, differ."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import NamedTuple

from complabel.config.specs import JobSpec, SplitSpec
from complabel.labels.model import LabelModel
from complabel.methods.registry import spec_of
from complabel.results.layout import Sweep, Trained
from complabel.training.recipe import Recipe

_AXES = {
    "train": "Training rows a class",
    "ordinary": "Ordinary labels a class",
    "alpha": "α, the weight of the ordinary labels",
    "noise": "Share of noisy labels",
    "per_row": "Complementary labels a row",
    "hidden": "Hidden units",
    "weight_decays": "Weight decay",
}
_KEYS = {field.name for part in (JobSpec, SplitSpec, Recipe, LabelModel) for field in fields(part)}
# These follow from the other fields, or leave the training as it is.
_IGNORED = {"trials", "test", "code", "engine", "model_code"}
# Beside baselines, two variants of one method are a comparison rather than a curve.
_FEWEST_POINTS, _MOST_BASELINES = 3, 5

Line = Mapping[int, Trained]  # the cells of one setting by column, or those of one method by row


class _Curve(NamedTuple):
    name: str
    values: dict[int, float]  # by the line's indices, of which the others are baselines


def find_sweep(grid: Sequence[Sequence[Trained]]) -> Sweep | None:
    """Find the swept number in cells given by row and column. Settings are compared within a data set."""
    width = len(grid[0])
    # A ceiling is a reference line, whatever it is trained with.
    contenders = [each for each in range(width) if not spec_of(grid[0][each]["risk"]).is_supervised]
    columns = contenders or range(width)
    datasets: dict[str, list[int]] = {}
    for row, cells in enumerate(grid):
        datasets.setdefault(cells[0]["dataset"], []).append(row)
    by_settings = [[{row: grid[row][each] for row in rows} for each in columns] for rows in datasets.values()]
    by_methods = [[{column: cells[column] for column in columns}] for cells in grid]
    # A sweep without baselines comes before one with them.
    for most_baselines in (0, _MOST_BASELINES):
        if curve := _common_curve(by_settings, most_baselines):
            return Sweep(_axis(curve.name), "settings", list(map(curve.values.get, range(len(grid)))))
        if curve := _common_curve(by_methods, most_baselines):
            return Sweep(_axis(curve.name), "methods", list(map(curve.values.get, range(width))))
    return None


def _common_curve(panels: Sequence[Sequence[Line]], most_baselines: int) -> _Curve | None:
    """Find the number that every panel sweeps. A line that it leaves unchanged is level, and may be there."""
    curves = []
    for lines in panels:
        for line in [line for line in lines if _differing(line)] or lines:
            if not (curve := _curve(line, most_baselines)):
                return None
            curves.append(curve)
    if len({curve.name for curve in curves}) > 1:
        return None
    first_values = {index: value for curve in reversed(curves) for index, value in curve.values.items()}
    return _Curve(curves[0].name, first_values)


def _curve(line: Line, most_baselines: int) -> _Curve | None:
    """Find the one family of cells that differ in a number and in nothing else."""
    differing, curves = _differing(line), []
    fewest = max(len(line) - most_baselines, min(len(line), _FEWEST_POINTS))
    for name in differing:
        families: dict[str, dict[int, float]] = {}
        for index, cell in line.items():
            if (value := _number(cell, name)) is not None:
                rest = repr([cell.get(other) for other in differing if other != name])
                families.setdefault(rest, {})[index] = value
        varied = [values for values in families.values() if len({*values.values()}) > 1]
        if len(varied) == 1 and len({*varied[0].values()}) == len(varied[0]) >= fewest:
            curves.append(_Curve(name, varied[0]))
    return curves[0] if len(curves) == 1 else None


def _differing(line: Line) -> list[str]:
    first, *others = line.values()
    names = {name for cell in line.values() for name in cell} - _IGNORED
    return [name for name in names if any(cell.get(name) != first.get(name) for cell in others)]


def _number(cell: Trained, name: str) -> float | None:
    value = cell.get(name)
    if name == "classes" and value:
        value = len(value)
    elif name == "weight_decays" and value and len(value) == 1:
        value = value[0]
    elif name == "hidden":
        value = value or None  # a linear model is not a narrow network
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None


def _axis(name: str) -> str:
    """Put one of our keys into words. A method's option keeps its name."""
    return _AXES.get(name) or (name.replace("_", " ").capitalize() if name in _KEYS else name)
