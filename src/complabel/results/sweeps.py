"""Finding the one number in which a table's settings, or its methods, differ."""

from collections.abc import Sequence
from typing import Any

from complabel.results.departures import Trained
from complabel.results.layout import Sweep

_AXES = {
    "train": "Training rows a class",
    "ordinary": "Ordinary labels a class",
    "alpha": "α, the weight of the ordinary labels",
    "noise": "Share of noisy labels",
    "per_row": "Complementary labels a row",
    "hidden": "Hidden units",
    "weight_decays": "Weight decay",
}
# These follow from the other fields, or leave the training as it is.
_IGNORED = {"trials", "test", "code", "engine", "model_code"}


def find_sweep(grid: Sequence[Sequence[Trained]]) -> Sweep | None:
    """Find the swept number in cells given by row and column. Settings are compared within a data set."""
    datasets = dict.fromkeys(row[0]["dataset"] for row in grid)
    columns = zip(*grid, strict=True)
    by_settings = [
        [cell for cell in cells if cell["dataset"] == name] for cells in columns for name in datasets
    ]
    candidates = ("settings", by_settings, [row[0] for row in grid]), ("methods", grid, grid[0])
    for over, curves, cells in candidates:
        names = set(map(_swept, curves))
        if len(names) == 1 and (name := names.pop()):
            axis = _AXES.get(name, name.replace("_", " ").capitalize())
            return Sweep(axis, over, [float(_number(cell, name)) for cell in cells])
    return None


def _swept(curve: Sequence[Trained]) -> str | None:
    """The one field that differs, if it is another number at every point."""
    names = {name for cell in curve for name in cell} - _IGNORED
    differing = [name for name in names if any(cell.get(name) != curve[0].get(name) for cell in curve)]
    if len(differing) != 1:
        return None
    values = [_number(cell, differing[0]) for cell in curve]
    is_number = all(type(value) in (int, float) for value in values)
    return differing[0] if is_number and len(set(values)) == len(values) else None


def _number(cell: Trained, name: str) -> Any:
    value = cell.get(name)
    if name == "classes" and value:
        return len(value)
    if name == "hidden":
        return value or None  # a linear model is not a narrow network
    return value[0] if name == "weight_decays" and value and len(value) == 1 else value
