"""From an experiment's names to the specs of its jobs.

Choices come in layers, and a later one wins: the top level, the reading, the experiment, the setting, the
method, and last the values of a search's candidate.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from complabel.config.choices import CONVOLUTIONAL
from complabel.config.faults import ConfigError, faults_under, require_distinct
from complabel.config.schema import (
    LATER_KEYS,
    WHOLE_KEYS,
    Config,
    ModelConfig,
    Overrides,
    Range,
    Setting,
    Training,
)
from complabel.data import store
from complabel.data.catalogue import BUILTIN, Facts
from complabel.experiments import numerics, staleness
from complabel.experiments.costs import rows_a_class
from complabel.experiments.recipes import check_recipe, idle_keys, make_recipe, shape_in_use, training_values
from complabel.experiments.search import DECAY, Search
from complabel.experiments.specs import JobSpec, SplitSpec, check_rows
from complabel.experiments.stated_labels import assumed_matrix, label_model_of, priors_of, score_for
from complabel.training.choice import able_engines
from complabel.util.digests import key_of
from complabel.util.user_files import defines_class, user_code_digest

_REQUIRED = {"validation_fraction", "initialiser", "standardise"}  # a recipe has defaults for the other keys
_IDLE_BUT_KEYED = {"sgd": {"betas", "epsilon"}}  # released keys hold these, though they do nothing


@dataclass(frozen=True)
class Data:
    name: str
    title: str
    source: dict[str, Any]
    origin: str  # the digest of its files
    identity: str
    facts: Facts | None  # None until it is downloaded

    @cached_property
    def key(self) -> str:
        return key_of([self.name, self.identity])

    @property
    def file(self) -> str:
        """Its path in a results folder."""
        return f"data/{self.name}-{self.key}.npz"


@dataclass(frozen=True)
class Choices:
    """What some layers of the configuration come to."""

    model: str | None
    training: dict[str, Any]
    search: Search
    searched: frozenset[str]  # the keys that any layer searches, even if a later one fixes them


def describe_data(config: Config, name: str) -> Data:
    if name not in config.datasets:
        source: dict[str, Any] = {"source": "builtin", "name": name}
        origin, edits = store.origin(source), [] if BUILTIN[name].sha256 else staleness.edits_of_readers()
        identity = key_of([origin, *edits]) if edits else origin
        return Data(name, BUILTIN[name].title, source, origin, identity, store.facts(source))
    entry = config.datasets[name]
    with faults_under(f"datasets.{name}"):
        source = entry.source_dict()
        # Without a pin of the parsed rows, they also depend on how they are parsed.
        identity = key_of(
            [store.identity(source, config.limits), numerics.PARSING, *staleness.edits_of_readers()]
        )
        return Data(
            name,
            entry.title or name,
            source,
            store.origin(source),
            identity,
            store.facts(source, config.limits),
        )


def merge(config: Config, *layers: Overrides, options: dict[str, Any] | None = None) -> Choices:
    """The top level and then `layers`. A searched option applies if it is in `options` or is the model's."""
    model, draws, ever = None, None, set[str]()
    training, values, first = (dict[str, Any]() for _ in range(3))
    for layer in (Overrides(search=config.search, training=config.training), *layers):
        fixed, search = layer.training.model_dump(exclude_none=True), layer.search
        searched = search.values if search else {}
        if "steps" in (*fixed, *searched):  # a later length wins, in either unit
            training.pop("epochs", None)
            values.pop("epochs", None)
        if "epochs" in (*fixed, *searched):
            values.pop("steps", None)
        model, training = layer.model or model, training | fixed
        settled = {*fixed, *(layer.options if isinstance(layer, Setting) else ())}
        values = {key: value for key, value in values.items() if key not in settled} | searched
        if search:
            first, draws = first | search.first, search.draws or draws
            ever |= searched.keys()
    options = (config.variable_options(config.models[model]) if model else {}) | (options or {})
    known = {DECAY, *Training.model_fields} - config.own_options.intersection(LATER_KEYS) | options.keys()
    applying = {key: value for key, value in values.items() if key in known}
    whole = WHOLE_KEYS - options.keys() | {key for key in options if _counts(values.get(key), options[key])}
    return Choices(model, training, Search(applying, draws, first, frozenset(whole)), frozenset(ever))


def _counts(searched: object, default: object) -> bool:
    """Whether a range over an option is for whole numbers: its default and ends are, and it holds three."""
    if not isinstance(searched, Range) or type(default) is not int:
        return False
    return searched.low.is_integer() and searched.high.is_integer() and searched.high - searched.low > 1


def choices_of(config: Config, name: str, reading: str, row: int, method_name: str) -> Choices:
    """Merge the layers of one cell."""
    experiment, method = config.experiments[name], config.methods[method_name]
    layers = config.readings.get(reading, Overrides()), experiment, experiment.settings[row], method
    return merge(config, *layers, options=method.all_options)


def job_specs(
    config: Config, name: str, reading: str, row: int, method_name: str, data: Data
) -> Iterator[tuple[JobSpec, dict[str, Any]]]:
    """List a cell's jobs, each with those of its searched values that have an effect."""
    experiment, method = config.experiments[name], config.methods[method_name]
    setting, path = experiment.settings[row], f"experiments.{name}.settings[{row}]"
    choices = choices_of(config, name, reading, row, method_name)
    model = _model(config, name, choices)
    seed, count = (
        config.seed if experiment.seed is None else experiment.seed,
        setting.trials or experiment.trials,
    )

    require_distinct(f"{path}.classes", "the class", setting.classes or ())
    classes = setting.classes or list(data.facts.train_counts if data.facts else ())
    with faults_under(f"{path if setting.label_model else f'experiments.{name}'}.label_model"):
        labels = label_model_of(
            setting.label_model or experiment.label_model, classes, data.title, data.facts, config.reads
        )
    with faults_under(f"{path}.priors"):
        priors = priors_of(setting, method, classes)
    suited = {"validation": "zero-one" if reading else score_for(labels, data.facts)}
    suited |= {"validate_every": "epoch"} if model.images or model.kind in CONVOLUTIONAL else {}
    choices = replace(choices, training=suited | choices.training)
    several = labels.gives_masks or (data.facts is not None and data.facts.given == "several")
    with faults_under(f"{path}, method {method_name}"):
        assumed = assumed_matrix(method, labels, several, classes)
    with faults_under(f"experiments.{name}.search"):
        searched = choices.search.candidates(count, (seed, setting.dataset, setting.classes), config.limits)
    # The boundaries of the blocks are fixed, so more trials keep the finished ones.
    block = config.trials_per_job or count
    blocks = [range(first, min(first + block, count)) for first in range(0, count, block)]
    with faults_under(f"experiments.{name}"):
        jobs = len(searched) * (len(blocks) if searched[0].trial is None else 1)
        config.limits.check("jobs", jobs, f"a cell has {jobs:,} jobs")
    recipe = make_recipe(config, model, method, setting, choices.training, searched[0])
    keys = {
        **dict.fromkeys(recipe.augment, f"experiments.{name}.training.augment"),
        **dict.fromkeys(recipe.strong_augment, f"experiments.{name}.training.strong_augment"),
        str(model.factory): f"models.{choices.model}.factory",
        recipe.risk: f"methods.{method_name}.risk",
        recipe.loss: f"methods.{method_name}.loss",
        recipe.validation: f"experiments.{name}.training.validation",
    }
    for own in recipe.user_code:
        with faults_under(keys[own]):
            user_code_digest([own], config.reads)
    if not recipe.selects and sum(len(each.weight_decays) for each in searched if not each.trial) > 1:
        problem = "validation: none leaves nothing to choose by; give each key, and weight_decay, one value"
        raise ConfigError(f"experiments.{name}.search", problem)

    for candidates in searched:
        with faults_under(f"experiments.{name}, method {method_name}"):
            training = choices.training | training_values(candidates, method, model)
            recipe = make_recipe(config, model, method, setting, training, candidates)
            check_recipe(config, recipe)
            able = able_engines(recipe, config.engine, config.device, several, defines_class(recipe.risk))
        with faults_under(path):
            shape = shape_in_use(recipe, training["standardise"], data.name, data.facts)
        split = replace(_split_spec(path, seed, setting, data, training), shape=shape)
        held_out = training["validation_fraction"] if recipe.selects else 0.0
        device, own_code = config.device.partition(":")[0], user_code_digest(recipe.user_code, config.reads)
        how = held_out, training["initialiser"], able[0], device, own_code
        with faults_under(f"experiments.{name}, method {method_name}"):
            spec = JobSpec(split, setting.ordinary, recipe, *how, labels, priors, assumed=assumed)
            spec = numerics.versioned(staleness.with_edits(spec, able), data.facts)
        _check_setting(path, spec, method_name, data.facts)
        idle = idle_keys(model, method, training) | _IDLE_BUT_KEYED.get(recipe.optimiser, set())
        idle -= method.all_options.keys()
        acting = {key: value for key, value in candidates.values.items() if key not in idle}
        for trials in blocks if candidates.trial is None else [[candidates.trial]]:
            yield replace(spec, split=replace(spec.split, trials=tuple(trials))), acting


def _model(config: Config, name: str, choices: Choices) -> ModelConfig:
    if missing := sorted(_REQUIRED - choices.training.keys()):
        raise ConfigError(f"training.{missing[0]}", "this key is required")
    if DECAY not in choices.search.values:
        raise ConfigError(f"search.{DECAY}", "this key is required")
    ranges = [key for key, values in choices.search.values.items() if isinstance(values, Range)]
    if ranges and not choices.search.draws:
        raise ConfigError(
            f"experiments.{name}.search.{ranges[0]}", "a range needs a number of draws beside it"
        )
    for key in choices.search.first or ():
        if key not in choices.searched:
            problem = "it is not searched; list its values beside `first`, or set it under training"
            raise ConfigError(f"experiments.{name}.search.first.{key}", problem)
    if choices.model is None:
        raise ConfigError(
            f"experiments.{name}.model", f"this key is required; valid: {', '.join(config.models)}"
        )
    return config.models[choices.model]


def _split_spec(path: str, seed: int, setting: Setting, data: Data, training: dict[str, Any]) -> SplitSpec:
    """With no trials yet."""
    train = tuple(setting.train) if isinstance(setting.train, list) else setting.train
    sampling = {key: training[key] for key in ("sample", "label_draw") if key in training}
    split = SplitSpec(
        seed,
        setting.dataset,
        data.identity,
        tuple(setting.classes) if setting.classes else None,
        None if train == "all" else train,
        None if setting.test == "all" else setting.test,
        training["standardise"],
        (),
        numerics.TRAINING,
        setting.test_share,
        data.facts.given if data.facts else "",
        **sampling,
    )
    for key in ("train", "test"):
        if split.is_stratified and getattr(setting, key) is None:
            raise ConfigError(f"{path}.{key}", "this key is required, unless there is a test_share")
    if split.label_draw == "once" and split.sample == "each-trial":
        raise ConfigError("training.label_draw", "one draw of labels needs one sample; set sample: once too")
    return split


def _check_setting(path: str, spec: JobSpec, method: str, facts: Facts | None) -> None:
    split = spec.split
    if spec.given and (spec.ordinary or spec.recipe.alpha):
        problem = f"{split.dataset} brings its labels, so {method} gets no true ones"
        raise ConfigError(f"{path}.ordinary", problem)
    if spec.recipe.needs_truth and facts and facts.unknown:
        problem = f"the training rows of {split.dataset} have no true classes, which {method} would need"
        raise ConfigError(path, problem if spec.recipe.method.is_supervised else f"{problem} for the oracle")
    fewest = min(split.train) if isinstance(split.train, tuple) else split.train
    if fewest and spec.ordinary > fewest:
        raise ConfigError(
            f"{path}.ordinary", f"it counts rows among the {fewest} of train; valid: up to that"
        )
    if facts:
        with faults_under(path):
            check_rows(split, facts)
    if spec.given:
        return
    n_classes = len(split.classes or (facts.train_counts if facts else ()))
    train = rows_a_class(split, facts)[0]
    for key, kind, rows, weight in (
        ("ordinary", "ordinary", spec.ordinary, spec.recipe.alpha),
        ("train", "complementary", train - spec.ordinary, 1 - spec.recipe.alpha),
    ):
        if weight and (rows <= 0 or 0 < rows * n_classes * spec.validation_fraction < 1):
            problem = (
                f"{rows} {kind} labels a class are too few for the method {method} to train and validate"
            )
            raise ConfigError(f"{path}.{key}", problem)
