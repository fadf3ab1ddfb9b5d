"""Estimates of a training job's time and memory, to order jobs and to ask a scheduler for room.

They are fitted to the paper's cells on the slow processor of docs/performance.md.
"""

from complabel.cells.specs import CellSpec
from complabel.data.catalogue import Facts

_UNKNOWN_DIM, _UNKNOWN_CLASSES, _UNKNOWN_UNITS = 1000, 10, 500


def estimate(spec: CellSpec, facts: Facts | None) -> tuple[float, int]:
    """Seconds on one core, and megabytes."""
    recipe, split = spec.recipe, spec.split
    dim = facts.dim if facts else _UNKNOWN_DIM
    n_classes = len(split.classes or (facts.train_counts if facts else range(_UNKNOWN_CLASSES)))
    units = _UNKNOWN_UNITS if recipe.model.factory else recipe.model.first_units(n_classes)
    uses = recipe.alpha > 0, recipe.alpha < 1
    rows = n_classes * (uses[0] * spec.ordinary + uses[1] * (split.train - spec.ordinary))
    fused = spec.engine == "fused"
    share_scored = 1 if not fused else 0.15 if recipe.validation == "hits" else 0.4
    rows_a_step = 2 * sum(uses) * recipe.batch_size + share_scored * rows * spec.validation_fraction
    runs = len(split.trials) * len(recipe.weight_decays)
    seconds = runs * recipe.steps * rows_a_step * (dim * units + 60 * n_classes) / (10e9 if fused else 3e9)
    data_mb = 4 * n_classes * (split.train + split.test) * dim / 2**20
    if fused:
        return seconds + 2, int(350 + 6 * data_mb)
    activations_mb = 4 * runs * units * (rows * spec.validation_fraction + 2 * dim) / 2**20
    return seconds + 10 + recipe.steps * 2e-3, int(
        900 + (6 + 2 * len(split.trials)) * data_mb + 4 * activations_mb
    )
