"""Which engines can train a recipe. Planning imports this, so it needs no numerical library."""

from dataclasses import fields
from typing import Literal

from complabel.config.choices import Engine
from complabel.errors import ComplabelError
from complabel.methods.registry import BINARY_LOSSES
from complabel.training.recipe import Recipe

ChosenEngine = Literal["fused", "hybrid", "torch", "plain"]  # the fastest first
FUSED_HIDDEN_UNITS = 3
WIDE = 128  # hidden units
MANY_FEATURES = 512  # from which the fused engine skips zeros, if most entries are

# The choices that the fused kernels follow. Any other field of a recipe must have its default.
FUSED_FIELDS = frozenset(
    {"model", "risk", "loss", "options", "takes_masks", "alpha", "class_factor", "loss_scale"}
    | {"weight_decays", "decay_biases", "learning_rate", "betas", "epsilon", "shared_start"}
    | {"steps", "epochs", "batch_size", "thin_ordinary", "validation", "validate_every", "ties"}
)


def able_engines(
    recipe: Recipe, engine: Engine | ChosenEngine, device: str, masks: bool = False, has_state: bool = False
) -> list[ChosenEngine]:
    """List the engines that can train a recipe, the fastest first. Unless `engine` is auto, it is that one.

    `masks` says that a row can have several labels, and `has_state` that a user's method is a class.
    """
    method, lacks = recipe.method, _beyond_kernels(recipe, device, masks)
    is_stackable = not (recipe.needs_plain_loop or has_state or method.is_objective)
    able: list[ChosenEngine] = ["torch", "plain"] if is_stackable else ["plain"]
    if is_stackable and not (lacks or method.decoder):
        able.insert(0, "hybrid")  # it takes only the slopes of the loss from torch
    if not lacks and not method.fused_form:
        lacks = f"the risk {recipe.risk}"
    if not lacks and recipe.loss and recipe.loss not in BINARY_LOSSES:
        lacks = f"the loss {recipe.loss}"
    if not lacks:
        able.insert(0, "fused")
    if engine == "auto" or (engine == "torch" and not is_stackable):  # `torch` has always taken any job
        return able
    if engine not in able:
        raise ComplabelError(f"the {engine} engine does not support {lacks}; use the engine auto or torch")
    return [engine]


def is_wide(recipe: Recipe, device: str) -> bool:
    """Whether the torch engine may leave the products and Adam to the kernels of fused_engine/wide.py."""
    model = recipe.model
    is_one_wide_layer = model.hidden >= WIDE and not model.per_class and not model.factory
    return device == "cpu" and is_one_wide_layer and recipe.has_plain_adam


def _beyond_kernels(recipe: Recipe, device: str, masks: bool) -> str | None:
    """Name what keeps a recipe from both the fused and the hybrid engine."""
    if device != "cpu":
        return f"the device {device}"
    if recipe.model.factory or recipe.model.hidden not in (0, FUSED_HIDDEN_UNITS):
        return "models other than linear, d-3-1 and d-3-K"
    if masks:
        return "several labels a row"
    if recipe.validation in ("loss", "oracle", "none") or recipe.validates_by_function:
        return f"validation: {recipe.validation}"
    for field in fields(recipe):
        if field.name not in FUSED_FIELDS and getattr(recipe, field.name) != field.default:
            return f"{field.name}: {getattr(recipe, field.name)}"
    return None
