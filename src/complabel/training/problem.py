"""What an engine is given and what it gives back. All randomness is drawn outside the engines."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

import numpy as np

from complabel.paper.theorem2 import loss_constants
from complabel.training.networks import Network
from complabel.training.recipe import Recipe
from complabel.util.image_shapes import Shape

Scorer = Callable[[np.ndarray], np.ndarray]  # rows [n, d] -> scores [n, K]
StepsDone = Callable[[int], None]
Streams = Callable[[str], np.random.Generator]  # a purpose -> its generator, started afresh
Dropout = Callable[[int, int], np.ndarray]  # rows and units -> a factor for each hidden value
# Shown a run at each of the recipe's `curve_steps`: its decay, the step, the model and, if the engine has
# it, the mean loss of the batches since the last call.
Watcher = Callable[[float, int, Scorer, float | None], None]


@dataclass(frozen=True)
class Rows:
    """The first `n_ordinary` labels are true classes, and the rest are complementary.

    Labels are classes [n] or, where a row can have several, masks [n, K] of ruled-out classes.
    """

    x: np.ndarray  # the torch engine also takes a SciPy CSR matrix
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
