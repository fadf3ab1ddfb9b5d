"""Checking a configuration, with one short message that gives the faulty key's path."""

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from complabel.data.catalogue import BUILTIN
from complabel.errors import ComplabelError
from complabel.experiments.schema import (
    Config,
    MethodConfig,
    ModelConfig,
    Overrides,
    SourceConfig,
)
from complabel.methods.catalogue import TRAITS
from complabel.training.recipe import LOSSES, UNBIASED_RISKS
from complabel.util.sections import FUNCTION_PATTERN, NAME_PATTERN

SHIPPED = ("config.yaml", "benchmarks.yaml", "studies.yaml")
# An experiment's name is also a Snakemake target, and a file in results/tables.
RESERVED_NAMES = frozenset(
    {"all", "data", "download", "split", "draw_labels", "compile_kernels", "train", "aggregate"}
    | {"write_tables", "collect", "pdf", "reference_tables", "save_reference", "cells", "trials"}
    | {"report", "reference_report", "reference_docs", "theory"}
)
_SOURCE_KEYS = {
    "openml": ({"id"}, {"target", "sha256"}),
    "csv": ({"path", "target"}, set()),
    "npz": ({"path"}, set()),
}
_MODEL_KEYS = {"linear": (set(), set()), "mlp": ({"hidden"}, {"per_class"}), "module": ({"factory"}, set())}


class ConfigError(ComplabelError):
    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"configuration, {path}: {problem}")


def load_config(folder: Path, *overrides: Mapping[str, Any]) -> Config:
    """The shipped files in `folder` and then `overrides`, merged as Snakemake merges them."""
    shipped = (
        yaml.load((folder / name).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        for name in SHIPPED
    )
    return check_config(reduce(_merged, [*shipped, *overrides]))


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, Mapping) and isinstance(later, Mapping)):
        return later
    return {**earlier, **{key: _merged(earlier.get(key), value) for key, value in later.items()}}


def check_config(raw: Mapping[str, Any]) -> Config:
    try:
        config = Config.model_validate(raw)
    except ValidationError as error:
        # A misspelt key is both unknown and missing, and the first says more.
        raise _explain(min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")) from None
    _check_names(config)
    for name, source in config.datasets.items():
        if name in BUILTIN:
            raise ConfigError(f"datasets.{name}", "a built-in data set has this name; choose another")
        _check_keys(f"datasets.{name}", source, source.source, _SOURCE_KEYS, {"source", "title"})
    for name, model in config.models.items():
        _check_keys(f"models.{name}", model, model.kind, _MODEL_KEYS, {"kind"})
    for name, method in config.methods.items():
        _check_method(f"methods.{name}", method)
    return config


def require(path: str, kind: str, value: str | None, valid: Iterable[str]) -> None:
    valid = list(valid)
    if value is not None and value not in valid:
        close = difflib.get_close_matches(value, valid, n=1)
        hint = f" (did you mean {close[0]}?)" if close else ""
        raise ConfigError(path, f"unknown {kind} {value!r}{hint}; valid: {', '.join(valid)}")


def require_distinct(path: str, kind: str, values: Iterable[object]) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise ConfigError(path, f"{kind} {value} appears twice")
        seen.add(value)


def _check_names(config: Config) -> None:
    require("reading", "reading", config.reading, config.readings)
    require_distinct("run", "the experiment", config.run)
    for name in config.run:
        require("run", "experiment", name, config.experiments)
    for role, names in config.report:
        for name in names:
            require(f"report.{role}", "experiment", name, config.experiments)
    for name, variant in config.methods.items():
        others = (other for other in config.methods if other != name)
        require(f"methods.{name}.varies", "method", variant.varies, others)
    sections: dict[str, Mapping[str, Overrides]] = {
        "readings": config.readings,
        "methods": config.methods,
        "experiments": config.experiments,
    }
    for section, entries in sections.items():
        for name, entry in entries.items():
            require(f"{section}.{name}.model", "model", entry.model, config.models)
    for name, experiment in config.experiments.items():
        path = f"experiments.{name}"
        if name in RESERVED_NAMES:
            raise ConfigError(path, "the workflow itself uses this name; choose another")
        require(f"{path}.reading", "reading", experiment.reading, config.readings)
        for key in ("methods", "headings"):
            for method in getattr(experiment, key):
                require(f"{path}.{key}", "method", method, config.methods)
        require_distinct(
            f"{path}.methods", "the label", (config.methods[m].label or m for m in experiment.methods)
        )
        for index, setting in enumerate(experiment.settings):
            at = f"{path}.settings[{index}]"
            require(f"{at}.dataset", "data set", setting.dataset, [*BUILTIN, *config.datasets])
            require(f"{at}.model", "model", setting.model, config.models)


def _check_keys(
    path: str,
    entry: SourceConfig | ModelConfig,
    kind: str,
    keys: dict[str, tuple[set[str], set[str]]],
    always: set[str],
) -> None:
    needed, optional = keys[kind]
    given = set(entry.model_dump(exclude_defaults=True))
    if missing := sorted(needed - given):
        raise ConfigError(f"{path}.{missing[0]}", f"{kind} needs this key")
    for key in sorted(given):
        require(f"{path}.{key}", f"key for {kind}", key, sorted(needed | optional | always))


def _check_method(path: str, method: MethodConfig) -> None:
    is_own = _is_function(method.risk)
    if not is_own:
        require(f"{path}.risk", "risk", method.risk, [*TRAITS, "MODULE:FUNCTION"])
    losses = () if is_own else TRAITS[method.risk].losses
    if method.loss is not None and not losses:
        raise ConfigError(f"{path}.loss", f"the risk {method.risk} is a loss itself; leave this key out")
    if method.risk in UNBIASED_RISKS and method.loss in set(LOSSES) - set(losses):
        problem = f"the risk {method.risk} (Eq. 8) needs a symmetric loss; valid: {', '.join(losses)}"
        raise ConfigError(f"{path}.loss", problem)
    if not _is_function(method.loss):
        require(f"{path}.loss", "loss", method.loss, [*losses, "MODULE:FUNCTION"])
    if method.risk not in UNBIASED_RISKS and method.alpha:
        raise ConfigError(f"{path}.alpha", f"the risk {method.risk} cannot use ordinary labels; valid: 0")
    if method.takes_masks and not is_own:
        raise ConfigError(f"{path}.takes_masks", "this key is for a risk of your own, named module:function")


def _is_function(name: str | None) -> bool:
    return bool(re.fullmatch(FUNCTION_PATTERN, name or ""))


def _explain(fault: Mapping[str, Any]) -> ConfigError:
    location = [part for part in fault["loc"] if part != "[key]"]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).removeprefix(
        "."
    )
    if fault["type"] == "extra_forbidden":
        try:
            require(path, "key", str(location[-1]), _section_at(location[:-1]).model_fields)
        except ConfigError as error:
            return error
    if fault["type"] == "missing":
        return ConfigError(path, "this key is required")
    if fault.get("ctx", {}).get("pattern") == NAME_PATTERN:
        return ConfigError(
            path, f"{fault['input']!r} is not a valid name; use up to 64 letters, digits, - and _"
        )
    expected = "expected keys and values" if fault["type"] == "model_type" else fault["msg"]
    return ConfigError(path, f"{expected.removeprefix('Value error, ')}, got {fault['input']!r:.80}")


def _section_at(location: list[Any]) -> type[BaseModel]:
    section: type[BaseModel] = Config
    parts = iter(location)
    for part in parts:
        kind: Any = section.model_fields[part].annotation
        if getattr(kind, "__origin__", None) in (dict, list):
            next(parts)  # the entry's name or position
        section = next(k for k in (kind, *get_args(kind)) if isinstance(k, type) and issubclass(k, BaseModel))
    return section
