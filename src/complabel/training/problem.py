"""What an engine is given and what it gives back: the holdout, the initial weights and the batches.

All randomness is drawn here, outside the engines.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from complabel.errors import ComplabelError
from complabel.paper.constants import loss_constants
from complabel.training.networks import Initialiser, Network, initial_network
from complabel.training.recipe import Recipe, Shape

Scorer = Callable[[np.ndarray], np.ndarray]  # rows [n, d] -> scores [n, K]
Streams = Callable[[str], np.random.Generator]  # a purpose -> its generator, started afresh
Dropout = Callable[[int, int], np.ndarray]  # rows and units -> a factor for each hidden value
Point = Mapping[str, float]  # of a learning curve, by column
# Shown a run at each of the recipe's `curve_steps`: its decay, the step, the model, and what the engine has
# of that point, such as the mean "training_loss" of the batches since the last call.
Watcher = Callable[[float, int, Scorer, Point], None]


@dataclass(frozen=True)
class Rows:
    """The first `n_ordinary` labels are true classes, and the rest are complementary.

    Labels are classes [n] or, where a row can have several, masks [n, K] of ruled-out classes.
    """

    x: np.ndarray  # the plain loop also takes a SciPy CSR matrix
    labels: np.ndarray
    n_ordinary: int
    positions: np.ndarray | None = None  # among the rows that the problem was made from

    @property
    def n_complementary(self) -> int:
        return len(self.labels) - self.n_ordinary


@dataclass(frozen=True)
class Pixels:
    """How to read rows that are raw images."""

    shape: Shape
    moments: np.ndarray  # [2, d]: the centre and the scale of each value in a row
    black: float  # the lowest and the highest value of the training rows
    white: float


@dataclass(frozen=True)
class Problem:
    """One trial. Each decay candidate has its own start, and all see the same batches."""

    n_classes: int
    train: Rows
    validation: Rows
    starts: Mapping[float, Network | int]  # by decay; for a user's module, a seed of torch's generator
    # Steps a chunk -> endless chunks of row numbers [steps, batch], the ordinary rows first in a batch.
    batches: Callable[[int], Iterator[np.ndarray]]
    streams: Streams
    transition: np.ndarray | None = None  # P(label b | class y) at [y, b]; None is uniform
    priors: Sequence[float] | None = None  # of the classes; None is equal
    watch: Watcher | None = None
    pixels: Pixels | None = None  # without these, the rows are standardised

    @property
    def epoch_rows(self) -> int:
        """With both kinds of label, an epoch is a pass over the commoner."""
        return max(self.train.n_ordinary, self.train.n_complementary)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(
            count for rows in (self.train, self.validation) for count in (rows.n_ordinary, len(rows.labels))
        )

    def start(self, decay: float) -> Network:
        return cast(Network, self.starts[decay])

    def global_seed(self, decay: float) -> int:
        """Return a run's seed for the global generators, from which users' code may draw."""
        start = self.starts[decay]
        return start if isinstance(start, int) else int(self.streams("torch").integers(2**63))

    def dropout(self, rate: float) -> Dropout | None:
        """A new source of masks. All candidates of a trial drop the same units."""
        rng, kept = self.streams("dropout"), np.float32(1 / (1 - rate))
        return (lambda rows, units: (rng.random((rows, units), np.float32) >= rate) * kept) if rate else None

    def networks(self, recipe: Recipe) -> list[Network]:
        """The starts of a built-in model, in the order of the recipe's candidates."""
        return list(map(self.start, recipe.weight_decays))


@dataclass(frozen=True)
class Outcome:
    """One candidate that did not diverge."""

    best_step: int  # the number of updates made, from 1
    validation: float
    best: Scorer
    last: Scorer
    final_loss: float | None = None  # the mean over the last tenth of the batches, if the engine has it
    method: object = None  # the plain loop's `Objective`, as it was at the end


class Diverged(NamedTuple):
    step: int  # the first whose loss was not finite, or else the one at which the weights were found so


@dataclass(frozen=True)
class Tally:
    """The validation score as an integer, so that equal scores compare equal on every engine.

    A row's cost is 1 for a hit or an error or, with the zero-one loss, its multi-class loss times `unit`.
    The tally is the sum of the costs, each times the weight of its kind of label.
    """

    unit: int
    ordinary_weight: int
    complementary_weight: int
    denominator: int
    constant: float

    @classmethod
    def of(cls, recipe: Recipe, rows: Rows, n_classes: int) -> "Tally":
        form = recipe.validation_form
        unit = {"hits": 1, "ova": 2 * (n_classes - 1)}.get(form, 2)
        alpha = Fraction(recipe.alpha).limit_denominator(10_000)
        m, n = max(rows.n_ordinary, 1), max(rows.n_complementary, 1)
        if rows.labels.ndim == 2 and not recipe.counts_rows:  # each of a row's labels counts
            n = max(int(rows.labels[rows.n_ordinary :].sum()), 1)
        factor, constant = 1, 0.0
        if form in ("ova", "pc"):
            m1, m2 = loss_constants(form, n_classes)
            factor, constant = n_classes - 1, float((1 - alpha) * (m2 - m1))
        complementary = (alpha.denominator - alpha.numerator) * factor * m
        return cls(unit, alpha.numerator * n, complementary, alpha.denominator * m * n * unit, constant)

    def score(self, tally: int) -> float:
        return tally / self.denominator + self.constant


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
