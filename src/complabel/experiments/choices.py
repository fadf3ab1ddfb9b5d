"""What the layers of a configuration choose for one cell, and the candidates that its search gives.

A later layer wins: the top level, the reading, the experiment, the setting, the method, and last the values
of a candidate.
"""

import json
import math
import random
from dataclasses import dataclass
from itertools import product
from typing import Any

from complabel.config.schema import WHOLE_KEYS, Config, Overrides, Range, Setting
from complabel.config.specs import TRAINING_KEYS
from complabel.limits import Limits

DECAY = "weight_decay"
# The searched values of one job, whose decays are trained side by side, and the trial of a random draw.
Candidate = tuple[dict[str, Any], tuple[float, ...], int | None]


@dataclass(frozen=True)
class Choices:
    model: str | None
    training: dict[str, Any]
    search: dict[str, list[Any] | Range]
    draws: int | None
    first: dict[str, Any]
    whole: set[str]  # the searched keys whose values are whole numbers
    ever_searched: set[str]  # by any layer, even if a later one fixes them

    def candidates(self, trials: int, names: tuple[object, ...], limits: Limits) -> list[Candidate]:
        """List a grid, or seeded random draws. `names` seed the draws."""
        if self.draws:
            limits.check("candidates", self.draws, f"the search has {self.draws:,} draws")
            limits.check("jobs", self.draws * trials, f"a cell has {self.draws * trials:,} jobs")
            return [self._draw(names, trial, draw) for trial in range(trials) for draw in range(self.draws)]
        grid = {key: values for key, values in self.search.items() if isinstance(values, list)}
        size = math.prod(map(len, grid.values()))
        limits.check("candidates", size, f"the grid has {size:,} candidates")
        decays = tuple(sorted(set(grid.pop(DECAY))))
        return [(dict(zip(grid, values, strict=True)), decays, None) for values in product(*grid.values())]

    def _draw(self, names: tuple[object, ...], trial: int, draw: int) -> Candidate:
        values = {key: self._value(key, [*names, trial, draw]) for key in self.search}
        if draw == 0:
            values |= {key: value for key, value in self.first.items() if key in values}
        return values, (values.pop(DECAY),), trial

    def _value(self, key: str, names: list[object]) -> Any:
        """Each key of each draw has a stream of its own, so more draws or keys move no other value."""
        choices, share = self.search[key], random.Random(json.dumps([*names, "search", key])).random()
        if isinstance(choices, list):
            return choices[int(share * len(choices))]
        low, high = choices.low, choices.high
        value = low * (high / low) ** share if choices.log else low + (high - low) * share
        return round(value) if key in self.whole else min(max(float(f"{value:.3g}"), low), high)


def choices_of(config: Config, name: str, reading: str, row: int, method_name: str) -> Choices:
    """Merge the layers of one cell. A searched option applies only if its method or its model has it."""
    experiment, method = config.experiments[name], config.methods[method_name]
    top = Overrides(search=config.search, training=config.training)
    model, draws, ever = None, None, set[str]()
    training, values, first = (dict[str, Any]() for _ in range(3))
    for layer in (
        top,
        config.readings.get(reading, Overrides()),
        experiment,
        experiment.settings[row],
        method,
    ):
        fixed, search = layer.training.model_dump(exclude_none=True), layer.search
        searched = search.values if search else {}
        if "steps" in (*fixed, *searched):  # a later length wins, in either unit
            training.pop("epochs", None)
            values.pop("epochs", None)
        if "epochs" in (*fixed, *searched):
            values.pop("steps", None)
        model, training = layer.model or model, training | fixed
        settled = {*fixed, *(layer.options if isinstance(layer, Setting) else ())}
        values = {key: value for key, value in values.items() if key not in settled} | searched
        if search:
            first, draws = first | search.first, search.draws or draws
            ever |= searched.keys()
    options = (config.variable_options(config.models[model]) if model else {}) | method.all_options
    applying = {key: value for key, value in values.items() if key in {DECAY, *TRAINING_KEYS, *options}}
    whole = {*WHOLE_KEYS, *(key for key in options if _counts(values.get(key), options[key]))}
    return Choices(model, training, applying, draws, first, whole, ever)


def _counts(searched: object, default: object) -> bool:
    """Whether a range over an option is for whole numbers: its default and ends are, and it holds three."""
    if not isinstance(searched, Range) or type(default) is not int:
        return False
    return searched.low.is_integer() and searched.high.is_integer() and searched.high - searched.low > 1
