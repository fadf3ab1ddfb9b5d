"""The `search` key: the candidates that each trial chooses among, as a grid or as seeded random draws."""

import json
import math
import random
from dataclasses import dataclass
from itertools import product
from typing import Any

from complabel.config.schema import Range
from complabel.util.limits import Limits

DECAY = "weight_decay"


@dataclass(frozen=True)
class Candidates:
    """Those of one job: they differ only in the weight decay, so an engine can train them side by side."""

    values: dict[str, Any]
    weight_decays: tuple[float, ...]
    trial: int | None = None  # a random draw belongs to one trial, and a grid to all


@dataclass(frozen=True)
class Search:
    """A method's search, once all layers of the configuration are merged."""

    values: dict[str, list[Any] | Range]  # it always has the weight decay
    draws: int | None = None
    first: dict[str, Any] | None = None
    whole: frozenset[str] = frozenset()  # the keys whose values are whole numbers

    def candidates(self, trials: int, names: tuple[object, ...], limits: Limits) -> list[Candidates]:
        """`names` seed the draws."""
        if self.draws:
            limits.check("candidates", self.draws, f"the search has {self.draws:,} draws")
            limits.check("jobs", self.draws * trials, f"a cell has {self.draws * trials:,} jobs")
            return [self._draw(names, trial, draw) for trial in range(trials) for draw in range(self.draws)]
        grid = {key: values for key, values in self.values.items() if isinstance(values, list)}
        size = math.prod(map(len, grid.values()))
        limits.check("candidates", size, f"the grid has {size:,} candidates")
        decays = tuple(sorted(set(grid.pop(DECAY))))
        return [
            Candidates(dict(zip(grid, values, strict=True)), decays) for values in product(*grid.values())
        ]

    def _draw(self, names: tuple[object, ...], trial: int, draw: int) -> Candidates:
        values = {key: self._value(key, [*names, trial, draw]) for key in self.values}
        if draw == 0 and self.first:
            values |= {key: value for key, value in self.first.items() if key in values}
        decay = values.pop(DECAY)
        return Candidates(values, (decay,), trial)

    def _value(self, key: str, names: list[object]) -> Any:
        """Each key of each draw has a stream of its own, so more draws or keys move no other value."""
        choices, share = self.values[key], random.Random(json.dumps([*names, "search", key])).random()
        if isinstance(choices, list):
            return choices[int(share * len(choices))]
        low, high = choices.low, choices.high
        value = low * (high / low) ** share if choices.log else low + (high - low) * share
        return round(value) if key in self.whole else min(max(float(f"{value:.3g}"), low), high)
