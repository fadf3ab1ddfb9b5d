"""The shipped configuration, for code that plans without Snakemake."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from snakemake.utils import update_config

from complabel.config.checks import check_config
from complabel.config.schema import Config

FOLDER = Path(__file__).parents[1] / "config"
FILES = ("config.yaml", "benchmarks.yaml", "studies.yaml")


def shipped_config(*overrides: Mapping[str, Any]) -> Config:
    """Merge the Snakefile's configuration files and then `overrides`, as Snakemake does."""
    merged: dict[str, Any] = {}
    for layer in (*(yaml.load((FOLDER / name).read_bytes(), yaml.CSafeLoader) for name in FILES), *overrides):
        update_config(merged, layer)
    return check_config(merged)
