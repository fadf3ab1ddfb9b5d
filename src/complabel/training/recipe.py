"""How to train, and which engine can. The planner imports this, so it needs no numerical library."""

from dataclasses import dataclass, replace
from typing import Literal

from complabel.errors import ComplabelError
from complabel.methods.catalogue import LOSSES, UNBIASED_RISKS

Validation = Literal["hits", "zero-one", "zero-one-pc", "zero-one-ova", "zero-one-ml"]
Engine = Literal["auto", "fused", "torch"]

FUSED_RISKS = (*UNBIASED_RISKS, "ml", "pl", "scl-nl", "fwd")
FUSED_HIDDEN_UNITS = 3


@dataclass(frozen=True)
class Architecture:
    hidden: int = 0  # ReLU units; none gives the linear model
    per_class: bool = False  # each class has hidden units of its own
    factory: str | None = None  # "module:function" that builds any torch module instead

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
    risk: str = "pc"  # a name in methods.catalogue, or a user's "module:function"
    loss: str = "sigmoid"  # likewise; empty where the risk has no choice of loss
    alpha: float = 0.0
    class_factor: bool = True
    validation: Validation | Literal["loss"] = "zero-one"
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

    @property
    def is_own(self) -> bool:
        return ":" in self.risk

    @property
    def user_code(self) -> list[str]:
        return [name for name in (self.model.factory, self.risk, self.loss) if name and ":" in name]

    def in_steps(self, n_rows: int) -> "Recipe":
        """Without epochs. One is as many batches as it takes to see `n_rows` rows."""
        epoch = -(-n_rows // self.batch_size)
        return replace(
            self,
            steps=self.epochs * epoch if self.epochs else self.steps,
            validate_every=epoch if self.validate_every == "epoch" else self.validate_every,
            epochs=None,
        )

    def loss_weights(self, n_classes: int) -> tuple[float, float]:
        """The weights of the mean ordinary loss and the mean complementary loss (Eq. 16)."""
        factor = n_classes - 1 if self.class_factor and self.risk in UNBIASED_RISKS else 1
        return self.loss_scale * self.alpha, self.loss_scale * (1 - self.alpha) * factor

    @property
    def validation_form(self) -> str:
        """`hits`, or the multi-class loss that the zero-one loss is put into."""
        if self.validation == "zero-one":
            return self.risk if self.risk in UNBIASED_RISKS else "pc"
        return self.validation.removeprefix("zero-one-")


def choose_engine(
    recipe: Recipe, engine: Engine, device: str, masks: bool = False
) -> Literal["fused", "torch"]:
    if device != "cpu":
        lacks = f"the device {device}"
    elif recipe.model.factory or recipe.model.hidden not in (0, FUSED_HIDDEN_UNITS):
        lacks = "models other than linear, d-3-1 and d-3-K"
    elif recipe.risk not in FUSED_RISKS:
        lacks = f"the risk {recipe.risk}"
    elif recipe.loss and recipe.loss not in LOSSES:
        lacks = f"the loss {recipe.loss}"
    elif masks:
        lacks = "several labels a row"
    elif recipe.validation == "loss" or recipe.anneal_over:
        lacks = "validation by the loss or a falling learning rate"
    else:
        return "torch" if engine == "torch" else "fused"
    if engine == "fused":
        raise ComplabelError(f"the fused engine does not support {lacks}; use the engine auto or torch")
    return "torch"
