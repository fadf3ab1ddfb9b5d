"""How to train. Planning imports this, so it needs no numerical library."""

from dataclasses import dataclass, replace
from typing import Literal

from complabel.config.choices import Optimiser, Precision, Schedule
from complabel.methods.registry import MethodSpec, Option, spec_of

CURVE_POINTS = 100


@dataclass(frozen=True)
class Architecture:
    hidden: int = 0  # ReLU units; none gives the linear model
    per_class: bool = False  # each class has hidden units of its own
    factory: str | None = None  # builds a torch module instead: one of `CONVOLUTIONAL`, or "module:function"
    images: bool = False  # that module takes images, and not flat rows
    options: tuple[tuple[str, Option], ...] = ()  # the factory's, sorted by name

    def first_units(self, n_classes: int) -> int:
        if not self.hidden:
            return n_classes
        return self.hidden * (n_classes if self.per_class else 1)


ARCHITECTURES = {
    "linear": Architecture(),
    "d-3-1": Architecture(hidden=3, per_class=True),
    "d-3-K": Architecture(hidden=3),
}


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's, as printed. config/README.md describes each field."""

    model: Architecture
    weight_decays: tuple[float, ...]
    risk: str = "pc"  # a name in the registry, or a user's "module:function"
    loss: str = "sigmoid"  # likewise; empty where the risk has no choice of loss
    alpha: float = 0.0
    class_factor: bool = True
    validation: str = "zero-one"  # one of `Validation`, a user's "module:function", or "loss"
    steps: int = 5000
    batch_size: int = 100
    learning_rate: float = 1e-3
    betas: tuple[float, float] = (0.9, 0.999)
    epsilon: float = 1e-8
    decay_biases: bool = True
    loss_scale: float = 1.0
    shared_start: bool = False
    ties: Literal["earliest", "latest"] = "earliest"
    validate_every: int | Literal["epoch"] = 1  # steps; the last step is always validated
    epochs: int | None = None  # in place of steps
    takes_masks: bool = False  # a user's function does
    # This and validation by the training loss serve the classifier, not the tables.
    anneal_over: int | None = None  # steps over which the learning rate falls linearly to 0
    options: tuple[tuple[str, Option], ...] = ()  # the method's, sorted by name
    optimiser: Optimiser = "adam"
    momentum: float = 0.9
    schedule: Schedule = "constant"
    drop_every: int | None = None  # in the unit of the length; by default a third of it
    drop_factor: float = 0.1
    dropout: float = 0.0
    thin_ordinary: bool = False
    augment: tuple[str, ...] = ()  # each is built in, or a user's "module:function"
    strong_augment: tuple[str, ...] = ()
    warmup: int = 0  # in the unit of the length
    nesterov: bool = False
    clip_norm: float = 0.0
    precision: Precision = "float32"
    average_last: int = 1

    @property
    def method(self) -> MethodSpec:
        return spec_of(self.risk, self.takes_masks)

    @property
    def has_plain_adam(self) -> bool:
        """The engines have an Adam of their own. Anything else is torch's."""
        return self.optimiser == "adam" and self.schedule == "constant"

    @property
    def needs_plain_loop(self) -> bool:
        """Whether it asks for anything that the other engines lack, apart from a method with state."""
        choices = self.augment, self.strong_augment, self.warmup, self.nesterov, self.clip_norm
        return bool(self.model.factory or any(choices)) or self.precision != "float32" or not self.selects

    @property
    def needs_images(self) -> bool:
        return self.model.images or any(":" not in name for name in (*self.augment, *self.strong_augment))

    @property
    def selects(self) -> bool:
        """Whether rows are held out, to choose a step by."""
        return self.validation != "none"

    @property
    def is_own(self) -> bool:
        return ":" in self.risk

    @property
    def user_code(self) -> list[str]:
        names = self.model.factory, self.risk, self.loss, self.validation, *self.augment, *self.strong_augment
        return [name for name in names if name and ":" in name]

    @property
    def needs_truth(self) -> bool:
        """Whether it is given the true classes of its rows. `supervised` also validates by them."""
        return self.validation == "oracle" or self.method.is_supervised

    @property
    def validates_by_function(self) -> bool:
        """Whether the validation score is a real number from a formula, where the others count errors."""
        return self.validation == "scel" or ":" in self.validation

    @property
    def counts_rows(self) -> bool:
        """Whether validation counts the rows whose prediction is ruled out, and not each of their labels."""
        return self.validation in ("covering", "oracle")

    def in_steps(self, n_rows: int) -> "Recipe":
        """Without epochs. One is as many batches as it takes to see `n_rows` rows."""
        epoch = -(-n_rows // self.batch_size)
        return replace(
            self,
            steps=self.epochs * epoch if self.epochs else self.steps,
            validate_every=epoch if self.validate_every == "epoch" else self.validate_every,
            drop_every=self.drop_every * epoch if self.epochs and self.drop_every else self.drop_every,
            warmup=self.warmup * epoch if self.epochs else self.warmup,
            epochs=None,
        )

    def steps_a_chunk(self, trials: int = 1) -> int:
        """Return how many steps' batches to draw at once, so that large batches take little memory."""
        return min(max(2**19 // (self.batch_size * trials), 1), 250)

    def curve_steps(self) -> frozenset[int]:
        """The steps that a learning curve shows: evenly spaced validated ones, and the last."""
        interval = int(self.validate_every)
        spacing = interval * -(-self.steps // (interval * CURVE_POINTS))
        return frozenset([*range(spacing, self.steps, spacing), *self.averaged_steps()])

    def averaged_steps(self) -> list[int]:
        """The last validated steps, over which `validation: none` averages the test accuracy."""
        interval = int(self.validate_every)
        return [*range(interval, self.steps, interval)[-self.average_last :], self.steps][
            -self.average_last :
        ]

    def loss_weights(self, n_classes: int) -> tuple[float, float]:
        """The weights of the mean ordinary loss and the mean complementary loss (Eq. 16)."""
        factor = n_classes - 1 if self.class_factor and self.method.unbiased else 1
        return self.loss_scale * self.alpha, self.loss_scale * (1 - self.alpha) * factor

    @property
    def validation_form(self) -> str:
        """`hits`, or the multi-class loss that the zero-one loss is put into."""
        if self.validation == "zero-one":
            return self.risk if self.method.unbiased else "pc"
        return "hits" if self.counts_rows or not self.selects else self.validation.removeprefix("zero-one-")
