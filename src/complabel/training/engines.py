"""The one entrance to both engines. Each is imported only when used: torch alone takes seconds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from complabel.errors import ComplabelError
from complabel.methods.registry import BINARY_LOSSES
from complabel.training.recipe import Recipe

if TYPE_CHECKING:  # planning chooses engines without NumPy
    from complabel.training.problem import Outcome, Problem, StepsDone

Engine = Literal["auto", "fused", "torch"]
FUSED_HIDDEN_UNITS = 3


def choose_engine(
    recipe: Recipe, engine: Engine, device: str, masks: bool = False
) -> Literal["fused", "torch"]:
    if device != "cpu":
        lacks = f"the device {device}"
    elif recipe.model.factory or recipe.model.hidden not in (0, FUSED_HIDDEN_UNITS):
        lacks = "models other than linear, d-3-1 and d-3-K"
    elif not recipe.method.fused_form:
        lacks = f"the risk {recipe.risk}"
    elif recipe.loss and recipe.loss not in BINARY_LOSSES:
        lacks = f"the loss {recipe.loss}"
    elif masks:
        lacks = "several labels a row"
    elif not recipe.has_plain_adam or recipe.anneal_over:
        lacks = "optimisers other than Adam at a constant rate"
    elif recipe.validation == "loss" or recipe.dropout:
        lacks = "dropout, or validation by the loss"
    else:
        return "torch" if engine == "torch" else "fused"
    if engine == "fused":
        raise ComplabelError(f"the fused engine does not support {lacks}; use the engine auto or torch")
    return "torch"


def train(
    recipe: Recipe,
    problems: Sequence[Problem],
    engine: Engine = "auto",
    device: str = "cpu",
    progress: StepsDone | None = None,
) -> list[list[Outcome | None]]:
    """For each problem and decay candidate, the step with the best validation score; None if it diverged.

    Only the torch engine reports its `progress`.
    """
    rows = problems[0].train
    recipe = recipe.in_steps(max(rows.n_ordinary, rows.n_complementary))
    if choose_engine(recipe, engine, device, masks=rows.labels.ndim == 2) == "fused":
        from complabel.training.fused_engine.engine import train_fused

        return [train_fused(recipe, problem) for problem in problems]
    from complabel.training.torch_engine.engine import train_stacked

    return train_stacked(recipe, problems, device, progress)
