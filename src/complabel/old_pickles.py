"""A pickle names the module of each class in it, so the modules of released classifiers keep answering."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

_MOVED = {
    "estimator": "classifier",
    "estimator.classifier": "classifier.estimator",
    **{f"estimator.{name}": f"classifier.{name}" for name in ("neighbours", "predictor", "trees")},
    "networks": "training.networks",
    "recipe": "training.recipe",
}


def keep_old_module_names() -> None:
    """Register stand-ins, which import nothing until they are asked for a name."""
    for old, new in _MOVED.items():
        module = sys.modules[f"complabel.{old}"] = ModuleType(f"complabel.{old}")
        vars(module)["__getattr__"] = partial(_look_up, f"complabel.{new}")


def _look_up(module: str, name: str) -> Any:
    if name.startswith("__"):  # tools that walk sys.modules must not load torch
        raise AttributeError(name)
    return getattr(import_module(module), name)
