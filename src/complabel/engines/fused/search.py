"""Finding the best step of a chunk without scoring every row at every step.

Costs are never negative, so a step whose tally already exceeds the best cannot win. A few probe steps
are scored in full. They give a tight limit, and show which rows are costly at that stage of training;
the steps between them take those rows first. The result is exactly that of scoring everything.
"""

from dataclasses import dataclass

import numpy as np

from complabel.engines.fused.counting import GROUP, Holdout, Tile, count
from complabel.engines.fused.descent import Layer
from complabel.engines.fused.layers import TILE
from complabel.engines.fused.packing import Packing, aligned_zeros, round_up
from complabel.engines.fused.slopes import FORM_CODES, LABEL, SIGN
from complabel.engines.interface import Problem, Tally

PROBE_EVERY = 64
PROBES_A_BLOCK = 2  # the steps of a block share one order of the rows
NO_LIMIT = np.iinfo(np.int64).max
_NO_COSTS = aligned_zeros(0, 0)


@dataclass
class Best:
    tally: int = NO_LIMIT
    step: int = 0


class StepSearch:
    def __init__(self, packing: Packing, problem: Problem, first: Layer, second: Layer) -> None:
        rows, shape = problem.validation, packing.shape
        self.shape, self.form = shape, FORM_CODES[packing.recipe.validation_form]
        self.latest_wins = packing.recipe.ties == "latest"
        self.first, self.second = first.history.reshape(-1, first.history.shape[2]), second.history
        self.tally = Tally.of(packing.recipe, rows, problem.n_classes)
        self.n_rows, self.rows_scored = len(rows.x), 0
        targets = aligned_zeros(self.n_rows + 1, 4)
        targets[:-1, LABEL] = rows.labels
        targets[:-1, SIGN] = np.where(np.arange(self.n_rows) < rows.n_ordinary, -1, 1)
        weights = self.tally.ordinary_weight, self.tally.complementary_weight
        self.holdout = Holdout(packing.rows(rows.x), targets, *weights)
        self.row_weights = np.where(targets[:-1, SIGN] < 0, *weights).astype(np.float32)
        self.all_rows = np.minimum(np.arange(round_up(self.n_rows, TILE)), self.n_rows)
        self.tile = Tile(
            aligned_zeros(round_up(shape.depth), TILE),
            aligned_zeros(4, TILE),
            np.zeros(GROUP * shape.units, np.intp),
            aligned_zeros(GROUP * shape.units, TILE),
            aligned_zeros(shape.n_classes, TILE),
            np.zeros(len(second.history), np.intp),
        )

    def improve(self, best: Best, candidate: int, done: int, length: int, shortcuts: bool) -> None:
        """Update `best` with the chunk of `length` steps that follows the first `done`."""
        steps = np.arange(1, length + 1)
        is_probe = (steps % PROBE_EVERY == 1) | (steps == length) | (not shortcuts)
        probes, others = steps[is_probe], steps[~is_probe]
        costs = aligned_zeros(len(probes), len(self.all_rows)) if len(others) else _NO_COSTS
        self._score(best, candidate, done, probes, np.full(len(probes), NO_LIMIT), self.all_rows, costs)
        block_size = PROBES_A_BLOCK * (PROBE_EVERY - 1)
        for block, start in enumerate(range(0, len(others), block_size)):
            members = others[start : start + block_size]
            order = self._costliest_first(costs[block * PROBES_A_BLOCK : (block + 1) * PROBES_A_BLOCK + 1])
            loses_ties = (done + members > best.step) != self.latest_wins
            self._score(best, candidate, done, members, best.tally - loses_ties, order, _NO_COSTS)

    def _costliest_first(self, costs: np.ndarray) -> np.ndarray:
        expected = costs.sum(axis=0)[: self.n_rows] * self.row_weights
        ranks = (255 - expected * (255 / max(expected.max(), 1))).astype(
            np.uint8
        )  # bytes sort in linear time
        return np.concatenate([np.argsort(ranks, kind="stable"), self.all_rows[self.n_rows :]])

    def _score(
        self,
        best: Best,
        candidate: int,
        done: int,
        steps: np.ndarray,
        limits: np.ndarray,
        order: np.ndarray,
        costs: np.ndarray,
    ) -> None:
        tallies = np.zeros(len(steps), np.int64)
        history = self.first, self.second, candidate
        self.rows_scored += count(
            self.shape, self.form, *history, steps, limits, order, self.holdout, self.tile, tallies, costs
        )
        # A step that was left early is above its limit, so it cannot pass this comparison.
        sign = -1 if self.latest_wins else 1
        at = len(steps) - 1 - tallies[::-1].argmin() if self.latest_wins else tallies.argmin()
        tally, step = int(tallies[at]), done + int(steps[at])
        if (tally, sign * step) < (best.tally, sign * best.step):
            best.tally, best.step = tally, step
