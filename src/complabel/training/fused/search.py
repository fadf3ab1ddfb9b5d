"""Finding the best step of a chunk without scoring every row at every step.

A step whose tally provably exceeds the best cannot win. A few probe steps are scored in full, which gives
a tight limit. The steps between them take first the rows that are likeliest to prove it, and are left
once it is proved. The result is exactly that of scoring everything.
"""

from dataclasses import dataclass, field

import numpy as np

from complabel.training.fused.brackets import LOW, MIDDLE, bracket
from complabel.training.fused.counting import GROUP, LENGTH, Holdout, Tile, count
from complabel.training.fused.descent import Layer
from complabel.training.fused.layers import TILE
from complabel.training.fused.packing import Packing, aligned_zeros, round_up
from complabel.training.fused.slopes import FORM_CODES, HITS, LABEL, SIGN
from complabel.training.problem import Problem, Tally

PROBE_EVERY = 64
BLOCK = 4 * (PROBE_EVERY - 1)  # steps between probes that share one order of the rows
REMEMBERED = 24  # probes that this order is taken from
SHORTEST_WINDOW, LONGEST_WINDOW = 7, 64  # steps that share one set of bounds
BRACKET_COST = 1.6  # of bounding a row, in units of scoring it
SAFE_SIZE = 1e12  # with smaller drifts and rows, no bound or score can overflow
NO_LIMIT = np.iinfo(np.int64).max
_LIKELY = np.array([-8, 7, 1], np.float32)  # weights of a row's lowest, middle and highest cost
_NO_COSTS, _NO_FLOORS = aligned_zeros(0, 0), aligned_zeros(0)


@dataclass
class Best:
    """One candidate's best step so far."""

    candidate: int
    tally: int = NO_LIMIT
    step: int = 0
    window: float = 16  # adapts to how fast this candidate's weights move; it never changes the result
    probes: list[tuple[int, np.ndarray]] = field(default_factory=list)  # the latest, with their rows' costs


class StepSearch:
    def __init__(self, packing: Packing, problem: Problem, first: Layer, second: Layer) -> None:
        rows, shape = problem.validation, packing.shape
        self.shape, form = shape, FORM_CODES[packing.recipe.validation_form]
        self.counts_hits, self.latest_wins = form == HITS, packing.recipe.ties == "latest"
        self.interval, self.last_step = int(packing.recipe.validate_every), packing.recipe.steps
        self.history = shape, form, first.history.reshape(-1, first.history.shape[2]), second.history
        self.tally = Tally.of(packing.recipe, rows, problem.n_classes)
        self.n_rows, self.n_ordinary = len(rows.x), rows.n_ordinary
        self.rows_scored = self.done = 0
        x, targets = packing.rows(rows.x), aligned_zeros(self.n_rows + 1, 4)
        targets[:-1, LABEL] = rows.labels
        targets[:-1, SIGN] = np.where(np.arange(self.n_rows) < rows.n_ordinary, -1, 1)
        targets[:, LENGTH] = np.linalg.norm(x, axis=1)
        weights = self.tally.ordinary_weight, self.tally.complementary_weight
        self.holdout = Holdout(x, targets, *weights)
        self.all_rows = np.minimum(np.arange(round_up(self.n_rows, TILE)), self.n_rows)
        self.row_weights = np.where(targets[:-1, SIGN] < 0, *weights).astype(np.float32)
        self.tile = Tile(
            packing.transposed(),
            aligned_zeros(4, TILE),
            np.zeros(GROUP * shape.units, np.intp),
            aligned_zeros(GROUP * shape.units, TILE),
            aligned_zeros(shape.n_classes, TILE),
            np.zeros(len(second.history), np.intp),
        )

    def improve(self, best: Best, done: int, length: int, shortcuts: bool) -> None:
        """Update `best` with the chunk of `length` steps that follows the first `done`."""
        self.done, steps = done, np.arange(1, length + 1)
        if self.interval > 1:
            due = steps[((done + steps) % self.interval == 0) | (done + steps == self.last_step)]
            if len(due):
                self._score(best, due, self.all_rows, limited=False)
        elif not shortcuts:
            self._score(best, steps, self.all_rows, limited=False)
        elif self.counts_hits or best.window < SHORTEST_WINDOW:
            self._by_recent_costs(best, steps)
            best.window = min(1.1 * best.window, LONGEST_WINDOW)  # bounds get another try in a while
        else:
            self._by_bounds(best, steps)

    def _by_recent_costs(self, best: Best, steps: np.ndarray) -> None:
        """The costly rows are mostly those of the probes nearby. Hits are rare, so few rows are needed."""
        is_probe = (steps % PROBE_EVERY == 1) | (steps == len(steps))
        probes, others = steps[is_probe], steps[~is_probe]
        costs = aligned_zeros(len(probes), len(self.all_rows))
        self._score(best, probes, self.all_rows, limited=False, costs=costs)
        best.probes = [*best.probes, *zip((self.done + probes).tolist(), costs, strict=True)][-REMEMBERED:]
        probed, costs = map(np.array, zip(*best.probes, strict=True))
        for start in range(0, len(others), BLOCK):
            block = others[start : start + BLOCK]
            nearness = 1 / (PROBE_EVERY + np.abs(probed - self.done - block[len(block) // 2]))
            self._score(best, block, self._highest_first(nearness.astype(np.float32) @ costs))

    def _by_bounds(self, best: Best, steps: np.ndarray) -> None:
        """With the zero-one loss most rows have a cost, but most of it cannot change within a window."""
        starts = steps[:: int(best.window)]
        stops = np.append(starts[1:], len(steps) + 1)
        windows = np.column_stack([starts, (starts + stops) // 2, stops])
        costs = self.bracket(best.candidate, windows)
        self._offer(best, windows[:, 1], self._tallies(costs[:, MIDDLE]))
        floors, scored_before = self._tallies(costs[:, LOW]).tolist(), self.rows_scored
        for (start, middle, stop), cost, floor in zip(windows.tolist(), costs, floors, strict=True):
            if floor <= best.tally and stop - start > 1:
                # What the middle step costs above the floor is likely; anything higher is only possible.
                order = self._highest_first(_LIKELY @ cost)
                others = np.concatenate([steps[start - 1 : middle - 1], steps[middle : stop - 1]])
                self._score(best, others, order, floor=floor, floors=cost[LOW])
        # The share of rows left to score grows with the window, and the bounds' own cost falls with it.
        share = (self.rows_scored - scored_before + 1) / (len(steps) * len(self.all_rows))
        best.window = min((BRACKET_COST * best.window / share) ** 0.5, LONGEST_WINDOW)

    def bracket(self, candidate: int, windows: np.ndarray) -> np.ndarray:
        shape, costs = self.shape, aligned_zeros(len(windows), 3, len(self.all_rows))
        drifts = aligned_zeros(len(windows), shape.units + self.history[3].shape[2])
        reach = aligned_zeros(2 * shape.n_classes + shape.units, TILE)
        bracket(
            *self.history, candidate, windows, self.all_rows, self.holdout, self.tile, drifts, reach, costs
        )
        self.rows_scored += len(windows) * len(self.all_rows)
        sizes = drifts.max(axis=1) * np.float64(self.holdout.targets[:, LENGTH].max())
        costs[~(sizes < SAFE_SIZE), LOW] = 0
        return costs

    def _tallies(self, costs: np.ndarray) -> np.ndarray:
        kinds = costs[:, : self.n_ordinary], costs[:, self.n_ordinary :]
        ordinary, complementary = (kind.sum(axis=-1, dtype=np.float64).astype(np.int64) for kind in kinds)
        return self.tally.ordinary_weight * ordinary + self.tally.complementary_weight * complementary

    def _highest_first(self, expected: np.ndarray) -> np.ndarray:
        expected = expected[: self.n_rows] * self.row_weights
        # Bytes sort in linear time.
        ranks = (255 - expected * (255 / (expected.max() or 1))).astype(np.uint8)
        return np.concatenate([ranks.argsort(kind="stable"), self.all_rows[self.n_rows :]])

    def _score(
        self,
        best: Best,
        steps: np.ndarray,
        order: np.ndarray,
        limited: bool = True,
        floor: int = 0,
        floors: np.ndarray = _NO_FLOORS,
        costs: np.ndarray = _NO_COSTS,
    ) -> None:
        loses_ties = (self.done + steps > best.step) != self.latest_wins
        limits = (best.tally if limited else NO_LIMIT) - loses_ties
        tallies = np.full(len(steps), floor)
        work = self.holdout, self.tile, tallies, floors, costs
        self.rows_scored += count(*self.history, best.candidate, steps, limits, order, *work)
        self._offer(best, steps, tallies)  # a step that was left early is above its limit, and cannot win

    def _offer(self, best: Best, steps: np.ndarray, tallies: np.ndarray) -> None:
        sign = -1 if self.latest_wins else 1
        at = len(steps) - 1 - tallies[::-1].argmin() if self.latest_wins else tallies.argmin()
        tally, step = int(tallies[at]), self.done + int(steps[at])
        if (tally, sign * step) < (best.tally, sign * best.step):
            best.tally, best.step = tally, step
