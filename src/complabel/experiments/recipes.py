"""From a cell's merged choices and one candidate of its search to the recipe that an engine follows."""

from dataclasses import fields
from typing import Any

from pydantic import ValidationError

from complabel.config.choices import CONVOLUTIONAL
from complabel.config.schema import LATER_KEYS, Config, MethodConfig, ModelConfig, Setting, Training
from complabel.data.catalogue import Facts
from complabel.errors import ComplabelError
from complabel.experiments.search import Candidates
from complabel.methods.registry import spec_of
from complabel.training.recipe import Architecture, Recipe
from complabel.util.image_shapes import Shape, channels_first


def _architecture(
    config: Config, model: ModelConfig, setting: Setting, candidates: Candidates
) -> Architecture:
    """Make the model with the options that the setting or the search gives it."""
    given = setting.options | candidates.values
    stated = {key: given[key] for key in config.variable_options(model) if key in given}
    options = {key: _like(default, stated.get(key, default)) for key, default in model.all_options.items()}
    if model.kind == "module":
        return Architecture(0, False, model.factory, model.images, tuple(sorted(options.items())))
    for key, value in options.items():
        kind = bool if key == "max_pool" else int
        if type(value) is not kind or (kind is int and value < 1):
            expected = "true or false" if kind is bool else "a whole number from 1"
            raise ComplabelError(f"{key} of the model must be {expected}, not {value!r}")
    if model.kind in CONVOLUTIONAL:
        return Architecture(0, False, model.kind, True, tuple(sorted(options.items())))
    return Architecture(options.get("hidden", 0), model.per_class)


def training_values(candidates: Candidates, method: MethodConfig, model: ModelConfig) -> dict[str, Any]:
    """Return a candidate's values without the options. The later keys have not been checked before."""
    options = method.all_options | model.all_options
    values = {key: value for key, value in candidates.values.items() if key not in options}
    if later := {key: values[key] for key in LATER_KEYS if key in values}:
        try:
            return values | Training.model_validate(later).model_dump(exclude_none=True)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ComplabelError(
                f"search.{fault['loc'][0]}: {fault['msg']}, got {fault['input']!r}"
            ) from None
    return values


def shape_in_use(recipe: Recipe, standardise: str, dataset: str, facts: Facts | None) -> Shape:
    """Return the shape of a row, if the job takes the rows as images."""
    shape = facts.shape if facts else ()
    if not shape and recipe.needs_images:
        user = f"the model {recipe.model.factory}" if recipe.model.images else "the augmentation"
        raise ComplabelError(
            f"{user} needs images, and {dataset} has none. In a file of your own, ignore no column, and "
            "save X and any X_test alike: [n, height, width], [n, 3, height, width] or [n, height, width, 3]"
        )
    if not (shape and (recipe.model.images or recipe.augment or recipe.strong_augment)):
        return ()
    if standardise == "rows":
        raise ComplabelError("standardise: rows is not for images; use features, which scales each channel")
    network, (_, height, width) = CONVOLUTIONAL.get(recipe.model.factory or ""), channels_first(shape)
    if network and min(height, width) < network.smallest_side:
        needed = f"{network.title} needs images of at least {network.smallest_side} pixels a side"
        raise ComplabelError(f"{needed}, and those of {dataset} have {height} × {width}")
    return shape


def idle_keys(model: ModelConfig, method: MethodConfig, training: dict[str, Any]) -> set[str]:
    """Name the training keys that cannot act, given the others."""
    is_idle = {
        "thin_ordinary": method.alpha != 1,
        "momentum": training.get("optimiser") != "sgd",
        "drop_every": training.get("schedule") != "step",
        "drop_factor": training.get("schedule") != "step",
        "dropout": not model.hidden,
        "nesterov": training.get("optimiser") != "sgd" or training.get("momentum") == 0,
        "strong_augment": not (spec_of(method.risk).uses_views or ":" in method.risk),
        "average_last": training.get("validation") != "none",
    }
    return {key for key, idle in is_idle.items() if idle}


def make_recipe(
    config: Config,
    model: ModelConfig,
    method: MethodConfig,
    setting: Setting,
    training: dict[str, Any],
    candidates: Candidates,
) -> Recipe:
    """Make a job's recipe. A choice that cannot act keeps its default, so that it changes no key."""
    acting = training.keys() - idle_keys(model, method, training)
    chosen = {field.name: training[field.name] for field in fields(Recipe) if field.name in acting}
    if spec_of(method.risk).is_supervised and chosen.get("validation") != "none":
        chosen["validation"] = "oracle"
    stated = method.all_options | setting.options | candidates.values
    options = {key: stated[key] for key in method.all_options}
    return Recipe(
        _architecture(config, model, setting, candidates),
        candidates.weight_decays,
        method.risk,
        method.loss or spec_of(method.risk).default_loss,
        method.alpha,
        takes_masks=method.takes_masks,
        options=tuple(sorted((key, _like(method.all_options[key], value)) for key, value in options.items())),
        **chosen,
    )


def _like(default: Any, value: Any) -> Any:
    """So that 2 and 2.0 give one key."""
    return float(value) if isinstance(default, float) and type(value) is int else value


def check_recipe(config: Config, recipe: Recipe) -> None:
    if recipe.method.uses_views and not recipe.strong_augment:
        raise ComplabelError(f"{recipe.risk} compares strong views of a row; set training.strong_augment")
    length, unit = (recipe.epochs, "epochs") if recipe.epochs else (recipe.steps, "steps")
    config.limits.check("steps", length, f"a run has {length:,} {unit}")
    config.limits.check("batch_size", recipe.batch_size, f"a batch has {recipe.batch_size:,} rows")
    config.limits.check("hidden", recipe.model.hidden, f"the model has {recipe.model.hidden:,} hidden units")
