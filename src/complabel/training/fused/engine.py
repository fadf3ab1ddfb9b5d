"""The fused engine's loop: train a chunk of steps, then search the chunk for each candidate's best step."""

from collections.abc import Mapping, Sequence

import numpy as np

from complabel.training.fused.descent import Layer, descend
from complabel.training.fused.packing import Packing
from complabel.training.fused.search import PROBE_EVERY, Best, StepSearch
from complabel.training.fused.slopes import FORM_CODES, LOSS_CODES
from complabel.training.networks import Network
from complabel.training.problem import Outcome, Problem
from complabel.training.recipe import Recipe

# A longer chunk finds a tighter limit sooner. Its length never changes a result.
LONGEST_CHUNK = 1024
CHUNK_BYTES = 2**26


def train_fused(recipe: Recipe, problem: Problem, shortcuts: bool = True) -> list[Outcome | None]:
    """Without `shortcuts`, every held-out row is scored at every step, which gives the same result."""
    trial, labels = FusedTrial(recipe, problem), problem.train.labels.astype(np.float32)
    codes = FORM_CODES[recipe.method.fused_form], LOSS_CODES[recipe.loss]
    while trial.done < recipe.steps:
        descend(*codes, labels, *trial.next_chunk())
        trial.end_chunk(shortcuts)
    return trial.outcomes()


class FusedTrial:
    """All candidates of one problem. Between `next_chunk` and `end_chunk`, a kernel fills their history."""

    def __init__(self, recipe: Recipe, problem: Problem, chunk: int | None = None) -> None:
        self.recipe, self.problem, self.packing = recipe, problem, Packing(recipe, problem)
        self.chunk, self.done = chunk or chunk_length(recipe, self.packing.bytes_a_step), 0
        self.winners = problem.networks(recipe)
        self.first, self.second = self.packing.layers(self.winners, self.chunk)
        self.search = StepSearch(self.packing, problem, self.first, self.second)
        self.bests = [Best(candidate) for candidate in range(len(recipe.weight_decays))]
        self.x, self.batch = self.packing.rows(problem.train.x), self.packing.batch(problem)
        self.drawn = problem.batches(self.chunk)
        self.rows = np.full((self.chunk, self.batch.first.shape[1]), len(self.x) - 1)

    def next_chunk(self) -> tuple:
        """The arguments that both training kernels end with."""
        self.rows = self.rows[: self.recipe.steps - self.done]
        self.rows[:, : self.batch.size] = next(self.drawn)[: len(self.rows)]
        steps = self.done + 1 + np.arange(len(self.rows))
        schedule = np.column_stack(np.broadcast_arrays(*self.recipe.adam_at(steps)))
        return self.packing.shape, self.x, self.rows, schedule, self.first, self.second, self.batch

    def end_chunk(self, shortcuts: bool = True, losses: Mapping[int, Sequence[float]] | None = None) -> None:
        """A watcher is given `losses`, each candidate's at each step of a learning curve."""
        done, length = self.done, len(self.rows)
        for candidate, best in enumerate(self.bests):
            self.search.improve(best, done, length, shortcuts)
            if best.step > done:
                self.winners[candidate] = self._network(best.step, candidate)
        if watch := self.problem.watch:
            for step in sorted(self.recipe.curve_steps().intersection(range(done + 1, done + length + 1))):
                for candidate, decay in enumerate(self.recipe.weight_decays):
                    point = {"training_loss": losses[step][candidate]} if losses else {}
                    watch(decay, step, self._network(step, candidate), point)
        for layer in (self.first, self.second):
            layer.history[0] = layer.history[length]
        self.first, self.done = self.packing.settled(self.first), done + length

    def outcomes(self) -> list[Outcome | None]:
        return [
            Outcome(best.step, self.search.tally.score(best.tally), winner, self._network(self.done, at))
            if _is_finite(self.first, self.packing.units_of(at)) and _is_finite(self.second, at)
            else None
            for at, (best, winner) in enumerate(zip(self.bests, self.winners, strict=True))
        ]

    def _network(self, step: int, candidate: int) -> Network:
        return self.packing.network(self.first, self.second, step - self.done, candidate)


def chunk_length(recipe: Recipe, weight_bytes: int, trials: int = 1) -> int:
    """Return the steps whose weights and batches fit in memory together."""
    by_weights = max(CHUNK_BYTES // (weight_bytes * trials) // PROBE_EVERY, 1) * PROBE_EVERY
    by_batches = max(CHUNK_BYTES // (32 * recipe.batch_size * trials), 1)  # a few copies of the row numbers
    return min(recipe.steps, LONGEST_CHUNK, by_weights, by_batches)


def _is_finite(layer: Layer, rows: slice | int) -> bool:
    """An overflow or a NaN never leaves Adam's state, so the last step speaks for all."""
    return bool(np.isfinite(layer.history[0, rows]).all() and np.isfinite(layer.variance[rows]).all())
