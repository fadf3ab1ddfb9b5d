"""Reading configuration files, and merging them as Snakemake does."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from complabel.config import typed_yaml
from complabel.config.checks import check_config
from complabel.config.faults import faults_under
from complabel.config.schema import Config
from complabel.files import workflow_root

_SHIPPED = ("config.yaml", "benchmarks.yaml", "studies.yaml")  # as the Snakefile lists them


def merged(layers: Iterable[Path | Mapping[str, Any]]) -> dict[str, Any]:
    """Merge files and mappings. Snakemake's own YAML would turn a class `01` into 1 and `no` into False."""
    found: dict[str, Any] = {}
    for layer in layers:
        update_config(found, _read(layer) if isinstance(layer, Path) else layer)
    return found


def with_shipped(*layers: Path | Mapping[str, Any]) -> dict[str, Any]:
    return merged([*(workflow_root() / "config" / name for name in _SHIPPED), *layers])


def shipped_config(*layers: Path | Mapping[str, Any]) -> Config:
    """The Snakefile's configuration with these changes, for code that plans without Snakemake."""
    return check_config(with_shipped(*layers))


def _read(path: Path) -> Any:
    text = path.read_text(encoding="utf-8")
    with faults_under(str(path)):
        return load_configfile(path) if path.suffix == ".json" or "__use_yte__" in text else _parsed(text)


@cache
def _parsed(text: str) -> Any:
    return typed_yaml.load(text, Config)
