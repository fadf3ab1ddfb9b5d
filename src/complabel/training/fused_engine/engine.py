"""The fused engine's loop: train a chunk of steps, then search the chunk for each candidate's best step."""

from dataclasses import dataclass

import numpy as np

from complabel.training.fused_engine.descent import Layer, descend
from complabel.training.fused_engine.packing import Packing
from complabel.training.fused_engine.search import PROBE_EVERY, Best, StepSearch
from complabel.training.fused_engine.slopes import FORM_CODES, LOSS_CODES
from complabel.training.problem import Outcome, Problem
from complabel.training.recipe import Recipe

# A longer chunk finds a tighter limit sooner. Its length never changes a result.
LONGEST_CHUNK = 1024
CHUNK_BYTES = 2**26


@dataclass
class Work:
    """What was really computed, for benchmarks."""

    flops: int = 0  # in the first layer's products, without padding
    rows_scored: int = 0
    rows_in_full: int = 0  # what scoring everything would have scored


def train_fused(
    recipe: Recipe, problem: Problem, shortcuts: bool = True, work: Work | None = None
) -> list[Outcome | None]:
    packing = Packing(recipe, problem)
    chunk = min(
        recipe.steps, LONGEST_CHUNK, max(CHUNK_BYTES // packing.bytes_a_step // PROBE_EVERY, 1) * PROBE_EVERY
    )
    winners = problem.networks(recipe)
    first, second = packing.layers(winners, chunk)
    search, batch = StepSearch(packing, problem, first, second), packing.batch(problem)
    x, labels = packing.rows(problem.train.x), np.append(problem.train.labels, 0).astype(np.float32)
    codes = FORM_CODES[recipe.method.fused_form], LOSS_CODES[recipe.loss]
    rows = np.full((chunk, batch.targets.shape[1]), len(x) - 1)
    bests = [Best(candidate) for candidate in range(len(recipe.weight_decays))]

    for done, drawn in zip(range(0, recipe.steps, chunk), problem.batches(chunk), strict=False):
        length = min(chunk, recipe.steps - done)
        rows[:, : drawn.shape[1]] = drawn
        schedule = _adam_schedule(recipe, done, length)
        descend(packing.shape, *codes, x, labels, rows[:length], schedule, first, second, batch)
        for candidate, best in enumerate(bests):
            search.improve(best, done, length, shortcuts)
            if best.step > done:
                winners[candidate] = packing.network(first, second, best.step - done, candidate)
        if problem.watch:
            for step in sorted(recipe.curve_steps().intersection(range(done + 1, done + length + 1))):
                for candidate, decay in enumerate(recipe.weight_decays):
                    problem.watch(decay, step, packing.network(first, second, step - done, candidate), None)
        first.history[0], second.history[0] = first.history[length], second.history[length]

    if work is not None:
        steps = recipe.steps * len(bests)
        rows_multiplied = 2 * steps * len(batch.x) + search.rows_scored
        work.flops += 2 * packing.shape.depth * packing.shape.units * rows_multiplied
        work.rows_scored += search.rows_scored
        work.rows_in_full += steps * len(search.all_rows)
    return [
        Outcome(
            best.step, search.tally.score(best.tally), winner, packing.network(first, second, 0, candidate)
        )
        if _is_finite(first, packing.units_of(candidate)) and _is_finite(second, candidate)
        else None
        for candidate, (best, winner) in enumerate(zip(bests, winners, strict=True))
    ]


def _adam_schedule(recipe: Recipe, done: int, length: int) -> np.ndarray:
    """Rate, betas and epsilon for each step, with both bias corrections folded into the first and last."""
    t, (beta1, beta2) = np.arange(done + 1, done + length + 1), recipe.betas
    root = np.sqrt(1 - beta2**t)
    columns = recipe.learning_rate * root / (1 - beta1**t), beta1, beta2, recipe.epsilon * root
    return np.column_stack(np.broadcast_arrays(*columns))


def _is_finite(layer: Layer, rows: slice | int) -> bool:
    """An overflow or a NaN never leaves Adam's state, so the last step speaks for all."""
    return bool(np.isfinite(layer.history[0, rows]).all() and np.isfinite(layer.variance[rows]).all())
