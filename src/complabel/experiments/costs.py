"""Estimates of a training job's time and memory, to order jobs and to ask a scheduler for room.

The times are generous, because a cluster's limits come from them: a recent processor is several times faster.
"""

from typing import NamedTuple

from complabel.data.catalogue import Facts
from complabel.experiments.specs import JobSpec, SplitSpec

_UNKNOWN_DIM, _UNKNOWN_CLASSES, _UNKNOWN_UNITS, _UNKNOWN_ROWS = 1000, 10, 500, 5000


class Cost(NamedTuple):
    seconds: float  # on one core, without the start of a process
    memory_mb: int


def estimate(spec: JobSpec, facts: Facts | None) -> Cost:
    split, (train, test) = spec.split, rows_a_class(spec.split, facts)
    dim = facts.dim if facts else _UNKNOWN_DIM
    n_classes = len(split.classes or (facts.train_counts if facts else range(_UNKNOWN_CLASSES)))
    uses = spec.recipe.alpha > 0, spec.recipe.alpha < 1
    rows = n_classes * (uses[0] * spec.ordinary + uses[1] * (train - spec.ordinary))
    held_out = rows * spec.validation_fraction
    recipe = spec.recipe.in_steps(max(round(rows - held_out), 1))
    units = _UNKNOWN_UNITS if recipe.model.factory else recipe.model.first_units(n_classes)
    fused, interval = spec.engine in ("fused", "hybrid"), int(recipe.validate_every)
    share_scored = 1 / interval if not fused or interval > 1 else 0.15 if recipe.validation == "hits" else 0.4
    rows_a_step = 2 * sum(uses) * recipe.batch_size + share_scored * held_out
    runs = len(split.trials) * len(recipe.weight_decays)
    speed = 10e9 if fused or units >= 100 else 3e9
    seconds = runs * recipe.steps * rows_a_step * (dim * units + 60 * n_classes) / speed
    data_mb = 4 * n_classes * (train + test) * dim / 2**20
    # A batch's rows, and each decay's activations with their slopes.
    batch_mb = 4 * sum(uses) * recipe.batch_size * (3 * dim + 8 * len(recipe.weight_decays) * units) / 2**20
    if spec.engine == "fused":
        return Cost(seconds + 0.05, int(350 + 6 * data_mb + batch_mb))
    activations_mb = 4 * runs * units * (held_out + 2 * dim) / 2**20
    calls = runs if not fused and (recipe.user_code or recipe.method.is_objective) else 1
    calls = runs if spec.engine == "plain" else calls
    memory_mb = 900 + 6 * data_mb + len(split.trials) * (2 * data_mb + batch_mb) + 4 * activations_mb
    return Cost(seconds + 0.5 + calls * recipe.steps * 2e-3, int(memory_mb))


def rows_a_class(split: SplitSpec, facts: Facts | None) -> tuple[int, int]:
    """Return the training and test rows a class or, where those differ, their mean over the classes."""
    train = sum(split.train) // len(split.train) if isinstance(split.train, tuple) else split.train
    if facts is None:
        return train or _UNKNOWN_ROWS, split.test or _UNKNOWN_ROWS

    def mean(counts: dict[str, int]) -> int:
        classes = split.classes or facts.train_counts
        return sum(counts.get(name, 0) for name in classes) // len(classes)

    if split.test_share:
        rows = mean(facts.train_counts) + mean(facts.test_counts or {})
        return round(rows * (1 - split.test_share)), round(rows * split.test_share)
    if facts.test_counts is not None:
        unknown = facts.unknown // len(facts.train_counts)
        return train or mean(facts.train_counts) + unknown, split.test or mean(facts.test_counts)
    rest = mean(facts.train_counts) - (train or split.test or 0)
    return train or rest, split.test or rest
