"""From an experiment's names to the specs of its cells: defaults < reading < experiment < method."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

from complabel.cells.specs import CellSpec, SplitSpec, check_rows
from complabel.data import store
from complabel.data.catalogue import BUILTIN, Facts
from complabel.digests import TRAINING_CODE, code_digest, factory_digest, key_of
from complabel.errors import ComplabelError
from complabel.experiments.config import ConfigError, require_distinct
from complabel.experiments.schema import Config, Overrides
from complabel.recipe import Architecture, Recipe, choose_engine


@dataclass(frozen=True)
class Data:
    title: str
    source: dict[str, Any]
    identity: str
    facts: Facts | None  # None until it is downloaded


def describe_data(config: Config, name: str) -> Data:
    if name in BUILTIN:
        source: dict[str, Any] = {"source": "builtin", "name": name}
        return Data(BUILTIN[name].title, source, store.identity(source), store.facts(source))
    entry = config.datasets[name]
    source = entry.model_dump(exclude={"title"})
    try:
        # Without a pin of the parsed rows, they also depend on the code that parses them.
        identity = key_of([store.identity(source), code_digest(("data",))])
        return Data(entry.title or name, source, identity, store.facts(source))
    except ComplabelError as error:
        raise ConfigError(f"datasets.{name}", str(error)) from error


def cell_specs(
    config: Config, name: str, reading: str, row: int, method_name: str, data: Data
) -> Iterator[CellSpec]:
    """One spec a block of trials. The boundaries are fixed, so more trials keep the finished ones."""
    experiment, method = config.experiments[name], config.methods[method_name]
    setting, path = experiment.settings[row], f"experiments.{name}.settings[{row}]"
    model, decays, training = _merge(config, name, [config.readings[reading], experiment, method])
    own = {field.name: training[field.name] for field in fields(Recipe) if field.name in training}
    recipe = Recipe(model, decays, method.risk, method.loss, method.alpha, **own)
    require_distinct(f"{path}.classes", "the class", setting.classes or ())
    split = SplitSpec(
        config.seed if experiment.seed is None else experiment.seed,
        setting.dataset,
        data.identity,
        tuple(setting.classes) if setting.classes else None,
        setting.train,
        setting.test,
        training["standardise"],
        (),
        code_digest(TRAINING_CODE),
    )
    try:
        engine = choose_engine(recipe, config.engine, config.device)
        model_code = factory_digest(model.factory) if model.factory else None
    except ComplabelError as error:
        raise ConfigError(f"experiments.{name}, method {method_name}", str(error)) from error
    options = training["validation_fraction"], training["initialiser"], engine, config.device, model_code
    spec = CellSpec(split, setting.ordinary, recipe, *options)
    _check_setting(path, spec, method_name, data.facts)
    block = config.trials_per_job or experiment.trials
    for first in range(0, experiment.trials, block):
        trials = tuple(range(first, min(first + block, experiment.trials)))
        yield replace(spec, split=replace(split, trials=trials))


def _merge(
    config: Config, name: str, layers: list[Overrides]
) -> tuple[Architecture, tuple[float, ...], dict[str, Any]]:
    model_name, search, training = None, config.search, config.training.model_dump()
    for layer in layers:
        model_name, search = layer.model or model_name, layer.search or search
        training |= layer.training.model_dump(exclude_none=True)
    if missing := [key for key, value in training.items() if value is None]:
        raise ConfigError(f"training.{missing[0]}", "this key is required")
    if model_name is None:
        raise ConfigError(
            f"experiments.{name}.model", f"this key is required; valid: {', '.join(config.models)}"
        )
    model = config.models[model_name]
    architecture = Architecture(model.hidden or 0, model.per_class, model.factory)
    return architecture, tuple(sorted(set(search.weight_decay))), training


def _check_setting(path: str, spec: CellSpec, method: str, facts: Facts | None) -> None:
    split = spec.split
    if spec.ordinary > split.train:
        raise ConfigError(
            f"{path}.ordinary", f"it counts rows among the {split.train} of train; valid: up to that"
        )
    if facts:
        try:
            check_rows(split, facts.train_counts, facts.test_counts)
        except ComplabelError as error:
            key, _, problem = str(error).partition(": ")
            raise ConfigError(f"{path}.{key}", problem) from error
    n_classes = len(split.classes or (facts.train_counts if facts else ()))
    for key, kind, rows, weight in (
        ("ordinary", "ordinary", spec.ordinary, spec.recipe.alpha),
        ("train", "complementary", split.train - spec.ordinary, 1 - spec.recipe.alpha),
    ):
        if weight and (not rows or 0 < rows * n_classes * spec.validation_fraction < 1):
            problem = (
                f"{rows} {kind} labels a class are too few for the method {method} to train and validate on"
            )
            raise ConfigError(f"{path}.{key}", problem)
