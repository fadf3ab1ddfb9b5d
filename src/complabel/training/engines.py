"""The one entrance to the engines. Each is imported only when used: torch alone takes seconds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from complabel.errors import ComplabelError
from complabel.methods.registry import BINARY_LOSSES
from complabel.training.recipe import Recipe

if TYPE_CHECKING:  # planning chooses engines without NumPy
    from complabel.training.problem import Outcome, Problem, StepsDone

Engine = Literal["auto", "fused", "torch"]
ChosenEngine = Literal["fused", "hybrid", "torch"]
FUSED_HIDDEN_UNITS = 3
WIDE = 128  # hidden units
MANY_FEATURES = 512  # from which the fused engine skips zeros, if most entries are


def choose_engine(
    recipe: Recipe, engine: Engine | ChosenEngine, device: str, masks: bool = False
) -> ChosenEngine:
    """`auto` takes the fused engine; failing that the hybrid one, where only the loss needs torch."""
    method, needs_only_slopes = recipe.method, False
    if device != "cpu":
        lacks = f"the device {device}"
    elif recipe.model.factory or recipe.model.hidden not in (0, FUSED_HIDDEN_UNITS):
        lacks = "models other than linear, d-3-1 and d-3-K"
    elif masks:
        lacks = "several labels a row"
    elif not recipe.has_plain_adam or recipe.anneal_over:
        lacks = "optimisers other than Adam at a constant rate"
    elif recipe.validation == "loss" or recipe.dropout:
        lacks = "dropout, or validation by the loss"
    elif not method.fused_form:
        lacks, needs_only_slopes = f"the risk {recipe.risk}", not (method.is_objective or method.decoder)
    elif recipe.loss and recipe.loss not in BINARY_LOSSES:
        lacks, needs_only_slopes = f"the loss {recipe.loss}", True
    else:
        return "fused" if engine == "auto" else engine
    if engine == "fused":
        raise ComplabelError(f"the fused engine does not support {lacks}; use the engine auto or torch")
    return "hybrid" if needs_only_slopes and engine != "torch" else "torch"


def is_wide(recipe: Recipe, device: str) -> bool:
    """Whether the torch engine may leave the products and Adam to the kernels of fused_engine/wide.py."""
    model = recipe.model
    is_one_wide_layer = model.hidden >= WIDE and not model.per_class and not model.factory
    return device == "cpu" and is_one_wide_layer and recipe.has_plain_adam


def train(
    recipe: Recipe,
    problems: Sequence[Problem],
    engine: Engine | ChosenEngine = "auto",
    device: str = "cpu",
    progress: StepsDone | None = None,
) -> list[list[Outcome | None]]:
    """For each problem and decay candidate, the step with the best validation score; None if it diverged.

    Only the torch engine reports its `progress`.
    """
    rows = problems[0].train
    recipe = recipe.in_steps(max(rows.n_ordinary, rows.n_complementary))
    engine = choose_engine(recipe, engine, device, masks=rows.labels.ndim == 2)
    if engine == "hybrid":
        from complabel.training.hybrid_engine import train_hybrid

        return train_hybrid(recipe, problems)
    if engine == "fused":
        from complabel.training.fused_engine.engine import train_fused

        return [train_fused(recipe, problem) for problem in problems]
    from complabel.training.torch_engine.engine import train_stacked

    return train_stacked(recipe, problems, device, progress)
