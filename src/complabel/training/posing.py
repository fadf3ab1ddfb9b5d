"""From labelled rows to an engine's problem: the holdout, the initial weights and the batches."""

from collections.abc import Callable
from functools import partial

import numpy as np

from complabel.errors import ComplabelError
from complabel.training.batches import shuffled_batches
from complabel.training.networks import Initialiser, Network, initial_network
from complabel.training.problem import Problem, Rows
from complabel.training.recipe import Recipe

Streams = Callable[[str], np.random.Generator]  # a purpose -> its generator, started afresh


def pose(
    recipe: Recipe,
    x: np.ndarray,
    labels: np.ndarray,
    is_ordinary: np.ndarray,
    n_classes: int,
    streams: Streams,
    validation_fraction: float = 0.25,
    initialiser: Initialiser = "normal",
    held_out_range: tuple[int, int | None] = (1, None),
) -> Problem:
    """Hold out a share of each kind of label. A kind to which alpha gives no weight is left out.

    Fewer held-out rows of a kind than `held_out_range` allows are an error, and more go to training.
    """
    fewest, most = held_out_range
    if labels.dtype != bool:
        labels = labels.astype(np.int64)
    train, validation = [], []
    for kind, rows, weight in (
        ("ordinary", np.flatnonzero(is_ordinary), recipe.alpha),
        ("complementary", np.flatnonzero(~is_ordinary), 1 - recipe.alpha),
    ):
        rows = streams(f"{kind} holdout").permutation(rows if weight else rows[:0])
        held_out = min(int(len(rows) * validation_fraction), most or len(rows))
        if weight and held_out < fewest:
            raise ComplabelError(f"{len(rows)} rows with {kind} labels are too few to hold any out")
        train.append(rows[held_out:])
        validation.append(rows[:held_out])

    def take(ordinary: np.ndarray, complementary: np.ndarray) -> Rows:
        chosen = np.concatenate([ordinary, complementary])
        return Rows(x[chosen].astype(np.float32, copy=False), labels[chosen], len(ordinary))

    def start(decay: float) -> Network | int:
        # A candidate is a training run of its own. Named by its decay, it does not depend on the others.
        rng = streams("init" if recipe.shared_start else f"init for decay {float(decay)!r}")
        if recipe.model.factory:
            return int(rng.integers(2**63))
        return initial_network(recipe.model, x.shape[1], n_classes, rng, initialiser)

    train_rows, starts = take(*train), {decay: start(decay) for decay in recipe.weight_decays}
    batches = partial(shuffled_batches, train_rows, recipe.batch_size, streams)
    return Problem(n_classes, train_rows, take(*validation), starts, batches)
