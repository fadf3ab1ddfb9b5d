"""Estimates of a training job's time and memory, to order jobs and to ask a scheduler for room.

The times are generous, because a cluster's limits come from them: a recent processor is several times faster.
"""

from math import prod
from typing import NamedTuple

from complabel.config.specs import JobSpec, SplitSpec
from complabel.data.catalogue import Facts
from complabel.training.recipe import CONVOLUTIONAL, Recipe, channels_first

_UNKNOWN_DIM, _UNKNOWN_CLASSES, _UNKNOWN_UNITS, _UNKNOWN_ROWS = 1000, 10, 500, 5000
# The rows that the batches of a long run add up to, by its model's factory.
_LONG, _LONG_FOR_LARGE_MODULES = {None: 10**6, "lenet": 10**5}, 20_000


class Cost(NamedTuple):
    seconds: float  # on one core, without the start of a process
    memory_mb: int


def is_long(spec: JobSpec, facts: Facts | None) -> bool:
    """Whether each run of the plain loop is worth a job, which takes some seconds to start."""
    recipe = _sizes(spec, facts)[0]
    return recipe.steps * recipe.batch_size >= _LONG.get(recipe.model.factory, _LONG_FOR_LARGE_MODULES)


def _sizes(spec: JobSpec, facts: Facts | None) -> tuple[Recipe, int, float]:
    """Return the recipe in steps, the number of classes, and that of the held-out rows."""
    n_classes = len(spec.split.classes or (facts.train_counts if facts else range(_UNKNOWN_CLASSES)))
    alpha, train = spec.recipe.alpha, rows_a_class(spec.split, facts)[0]
    rows = n_classes * ((alpha > 0) * spec.ordinary + (alpha < 1) * (train - spec.ordinary))
    held_out = rows * spec.validation_fraction
    return spec.recipe.in_steps(max(round(rows - held_out), 1)), n_classes, held_out


def estimate(spec: JobSpec, facts: Facts | None) -> Cost:
    split, (train, test) = spec.split, rows_a_class(spec.split, facts)
    dim = facts.dim if facts else _UNKNOWN_DIM
    recipe, n_classes, held_out = _sizes(spec, facts)
    if recipe.model.images:
        return _of_images(spec, recipe, held_out, n_classes * (train + test) * dim / 2**20)
    uses = recipe.alpha > 0, recipe.alpha < 1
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


def _of_images(spec: JobSpec, recipe: Recipe, held_out: float, data_mb: float) -> Cost:
    """A user's network counts as a ResNet-18, and strong views as two more."""
    network = CONVOLUTIONAL.get(recipe.model.factory or "", CONVOLUTIONAL["resnet18"])
    options = dict(recipe.model.options if recipe.model.factory in CONVOLUTIONAL else ())
    width = int(options.get("width", 64)) / 64
    pixels = prod(channels_first(spec.split.shape)[1:])
    images = recipe.batch_size * (3 if recipe.strong_augment else 1) * (2 if 0 < recipe.alpha < 1 else 1)
    passes = recipe.steps * (4 * images + held_out / int(recipe.validate_every))
    seconds = passes * pixels * network.products * width**2 / (20e9 if spec.device == "cpu" else 1e12)
    batch_mb = 4 * images * pixels * network.activations * width / 2**20 if spec.device == "cpu" else 2000
    runs = len(spec.split.trials) * len(recipe.weight_decays)
    return Cost(runs * (seconds + recipe.steps * 0.01) + 30, int(1500 + 5 * data_mb + batch_mb))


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
