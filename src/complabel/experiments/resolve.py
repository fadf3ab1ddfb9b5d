"""From an experiment's names to the specs of its cells: defaults < reading < experiment < method."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

from complabel.data import store
from complabel.data.catalogue import BUILTIN, Facts
from complabel.errors import ComplabelError
from complabel.experiments import numerics
from complabel.experiments.config import ConfigError, require_distinct
from complabel.experiments.costs import rows_a_class
from complabel.experiments.label_models import check_method, resolve_label_model, resolve_priors
from complabel.experiments.schema import Config, MethodConfig, Overrides, Setting, Training
from complabel.experiments.specs import JobSpec, SplitSpec, check_rows
from complabel.methods.catalogue import TRAITS
from complabel.training.recipe import Architecture, Recipe, choose_engine
from complabel.util.digests import key_of, user_code_digest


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
        identity = key_of([store.identity(source), numerics.PARSING])
        return Data(entry.title or name, source, identity, store.facts(source))
    except ComplabelError as error:
        raise ConfigError(f"datasets.{name}", str(error)) from error


def job_specs(
    config: Config, name: str, reading: str, row: int, method_name: str, data: Data
) -> Iterator[JobSpec]:
    """One spec a block of trials. The boundaries are fixed, so more trials keep the finished ones."""
    experiment, method = config.experiments[name], config.methods[method_name]
    setting, path = experiment.settings[row], f"experiments.{name}.settings[{row}]"
    layers = [config.readings[reading], experiment, Overrides(model=setting.model), method]
    model, decays, training = _merge(config, name, layers)
    recipe = _recipe(model, decays, method, training)
    require_distinct(f"{path}.classes", "the class", setting.classes or ())
    classes = setting.classes or list(data.facts.train_counts if data.facts else ())
    owner = path if setting.label_model else f"experiments.{name}"
    stated = setting.label_model or experiment.label_model
    labels = resolve_label_model(f"{owner}.label_model", stated, classes)
    check_method(f"{path}, method {method_name}", labels, recipe)
    priors = resolve_priors(f"{path}.priors", setting.priors, classes)
    split = _split_spec(config.seed if experiment.seed is None else experiment.seed, setting, data, training)
    try:
        engine = choose_engine(recipe, config.engine, config.device, masks=labels.per_row > 1)
        model_code = user_code_digest(recipe.user_code)
    except ComplabelError as error:
        raise ConfigError(f"experiments.{name}, method {method_name}", str(error)) from error
    options = training["validation_fraction"], training["initialiser"], engine, config.device, model_code
    spec = JobSpec(split, setting.ordinary, recipe, *options, labels, priors)
    _check_setting(path, spec, method_name, data.facts)
    count = setting.trials or experiment.trials
    block = config.trials_per_job or count
    for first in range(0, count, block):
        trials = tuple(range(first, min(first + block, count)))
        yield replace(spec, split=replace(split, trials=trials))


def _recipe(
    model: Architecture, decays: tuple[float, ...], method: MethodConfig, training: dict[str, Any]
) -> Recipe:
    own = {field.name: training[field.name] for field in fields(Recipe) if field.name in training}
    losses = TRAITS[method.risk].losses if method.risk in TRAITS else ()
    loss = method.loss or next(iter(losses), "")
    return Recipe(model, decays, method.risk, loss, method.alpha, takes_masks=method.takes_masks, **own)


def _split_spec(seed: int, setting: Setting, data: Data, training: dict[str, Any]) -> SplitSpec:
    """With no trials yet."""
    classes = tuple(setting.classes) if setting.classes else None
    train, test = (None if rows == "all" else rows for rows in (setting.train, setting.test))
    code = numerics.TRAINING
    return SplitSpec(
        seed, setting.dataset, data.identity, classes, train, test, training["standardise"], (), code
    )


def _merge(
    config: Config, name: str, layers: list[Overrides]
) -> tuple[Architecture, tuple[float, ...], dict[str, Any]]:
    model_name, search, training = None, config.search, config.training.model_dump(exclude_none=True)
    for layer in layers:
        model_name, search = layer.model or model_name, layer.search or search
        if layer.training.steps:  # a later length wins, in either unit
            training.pop("epochs", None)
        training |= layer.training.model_dump(exclude_none=True)
    if missing := sorted(Training.model_fields.keys() - {*training, "epochs", "validate_every"}):
        raise ConfigError(f"training.{missing[0]}", "this key is required")
    if model_name is None:
        raise ConfigError(
            f"experiments.{name}.model", f"this key is required; valid: {', '.join(config.models)}"
        )
    model = config.models[model_name]
    architecture = Architecture(model.hidden or 0, model.per_class, model.factory)
    return architecture, tuple(sorted(set(search.weight_decay))), training


def _check_setting(path: str, spec: JobSpec, method: str, facts: Facts | None) -> None:
    split = spec.split
    if split.train and spec.ordinary > split.train:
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
    train = rows_a_class(split, facts)[0]
    for key, kind, rows, weight in (
        ("ordinary", "ordinary", spec.ordinary, spec.recipe.alpha),
        ("train", "complementary", train - spec.ordinary, 1 - spec.recipe.alpha),
    ):
        if weight and (rows <= 0 or 0 < rows * n_classes * spec.validation_fraction < 1):
            problem = (
                f"{rows} {kind} labels a class are too few for the method {method} to train and validate on"
            )
            raise ConfigError(f"{path}.{key}", problem)
