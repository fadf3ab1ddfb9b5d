"""From labelled rows to a problem: the holdout, the initial weights and the batches."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from complabel.errors import ComplabelError
from complabel.training.networks import Initialiser, Network, initial_network
from complabel.training.problem import Pixels, Problem, Rows, Streams
from complabel.training.recipe import Recipe


def make_problem(
    recipe: Recipe,
    x: np.ndarray,
    labels: np.ndarray,
    is_ordinary: np.ndarray,
    n_classes: int,
    streams: Streams,
    validation_fraction: float = 0.25,
    initialiser: Initialiser = "normal",
    held_out_range: tuple[int, int | None] = (1, None),
    pixels: Pixels | None = None,
    sides: tuple[np.ndarray, np.ndarray] | None = None,
) -> Problem:
    """Make one trial's problem, holding out a share of each kind of label, or the second of `sides`."""
    if sides is None:
        chosen = hold_out(recipe, is_ordinary, streams, validation_fraction, held_out_range)
    else:
        chosen = (
            _weighted_kinds(recipe, is_ordinary, sides[0]),
            _weighted_kinds(recipe, is_ordinary, sides[1]),
        )
    if recipe.thin_ordinary:
        ordinary = int(is_ordinary[chosen[0]].sum())
        chosen = np.delete(chosen[0], slice(max(ordinary // n_classes, 1), ordinary)), chosen[1]
    return problem_from_rows(
        recipe, x, labels, is_ordinary, n_classes, streams, *chosen, initialiser=initialiser, pixels=pixels
    )


def hold_out(
    recipe: Recipe,
    is_ordinary: np.ndarray,
    streams: Streams,
    validation_fraction: float,
    held_out_range: tuple[int, int | None],
) -> tuple[np.ndarray, np.ndarray]:
    """The training rows and the held-out rows. A kind of label to which alpha gives no weight is left out.

    Fewer held-out rows of a kind than `held_out_range` allows are an error, and more go to training.
    """
    fewest, most = held_out_range
    train, validation = [], []
    for kind, rows, weight in (
        ("ordinary", np.flatnonzero(is_ordinary), recipe.alpha),
        ("complementary", np.flatnonzero(~is_ordinary), 1 - recipe.alpha),
    ):
        rows = streams(f"{kind} holdout").permutation(rows if weight else rows[:0])
        held_out = min(int(len(rows) * validation_fraction), most or len(rows))
        if weight and held_out < fewest and recipe.selects:
            raise ComplabelError(f"{len(rows)} rows with {kind} labels are too few to hold any out")
        train.append(rows[held_out:])
        validation.append(rows[:held_out])
    return np.concatenate(train), np.concatenate(validation)


def _weighted_kinds(recipe: Recipe, is_ordinary: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Keep those rows whose kind of label alpha gives a weight, the ordinary ones first."""
    kinds = (recipe.alpha, rows[is_ordinary[rows]]), (1 - recipe.alpha, rows[~is_ordinary[rows]])
    if any(weight and not len(of_kind) for weight, of_kind in kinds):
        raise ComplabelError("too few items have each kind of label to train on some and hold others out")
    return np.concatenate([of_kind for weight, of_kind in kinds if weight])


def problem_from_rows(
    recipe: Recipe,
    x: np.ndarray,
    labels: np.ndarray,
    is_ordinary: np.ndarray,
    n_classes: int,
    streams: Streams,
    train: np.ndarray,
    validation: np.ndarray,
    initialiser: Initialiser = "normal",
    weights: np.ndarray | None = None,
    pixels: Pixels | None = None,
) -> Problem:
    """Make a problem of the rows at the positions `train` and `validation`. `weights` bias its batches."""

    def take(chosen: np.ndarray) -> Rows:
        chosen = chosen[np.argsort(~is_ordinary[chosen], kind="stable")]
        kept = labels[chosen] if labels.dtype == bool else labels[chosen].astype(np.int64)
        features = x[chosen] if pixels else x[chosen].astype(np.float32, copy=False)
        return Rows(features, kept, int(is_ordinary[chosen].sum()), chosen)

    def start(decay: float) -> Network | int:
        # A candidate is a training run of its own. Named by its decay, it does not depend on the others.
        rng = streams("init" if recipe.shared_start else f"init for decay {float(decay)!r}")
        if recipe.model.factory:
            return int(rng.integers(2**63))
        return initial_network(recipe.model, x.shape[1], n_classes, rng, initialiser)

    rows, starts = take(train), {decay: start(decay) for decay in recipe.weight_decays}
    shares = np.ones(len(train)) if weights is None else weights[rows.positions]
    batches = partial(_batches, rows.n_ordinary, shares, recipe.batch_size, streams)
    return Problem(n_classes, rows, take(validation), starts, batches, streams, pixels=pixels)


def _batches(
    n_ordinary: int, weights: np.ndarray, size: int, streams: Streams, steps: int
) -> Iterator[np.ndarray]:
    """Chunks [steps, batch] with `size` rows of each kind of label, so that memory stays flat."""
    kinds = {"ordinary": (0, weights[:n_ordinary]), "complementary": (n_ordinary, weights[n_ordinary:])}
    sources = [
        _passes(first, of_kind, steps * size, streams(f"{kind} batches"))
        for kind, (first, of_kind) in kinds.items()
        if len(of_kind)
    ]
    while True:
        yield np.hstack([next(source).reshape(steps, size) for source in sources])


def _passes(first: int, weights: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Reshuffled passes over the rows, each one's remainder carried over."""
    count, waiting = len(weights), np.empty(0, np.int64)
    is_even, ends = np.ptp(weights) == 0, np.cumsum(weights)

    def one_pass() -> np.ndarray:
        order = rng.permutation(count)
        if is_even:
            return order
        # Evenly spaced marks take each row as often as its weight says, to within one.
        return np.searchsorted(ends[:-1], (order + rng.random()) * ends[-1] / count, side="right")

    while True:
        passes = -((len(waiting) - size) // count)
        waiting = np.concatenate([waiting, *(first + one_pass() for _ in range(passes))])
        yield waiting[:size]
        waiting = waiting[size:]
