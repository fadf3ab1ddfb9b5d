"""A pickle names the module of each class and function in it, so released modules keep answering."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

_MOVED = {
    "losses": "paper.losses",
    "risks": "paper.risks",
    "models": "training.modules",
    "networks": "training.networks",
    "recipe": "training.recipe",
    "transitions": "labels.transitions",
    "methods.method": "methods.library",
    "methods.functions": "methods.ishida2017",
}
_RENAMED = {"_mean_over_labels": "_of_labels"}


def keep_old_module_names() -> None:
    """Register stand-ins, which import nothing until they are asked for a name."""
    for old, new in _MOVED.items():
        module = sys.modules[f"complabel.{old}"] = ModuleType(f"complabel.{old}")
        vars(module)["__getattr__"] = partial(_look_up, f"complabel.{new}")
    vars(import_module("complabel.labels"))["__getattr__"] = _look_up_draw  # the module is now a package


def _look_up(module: str, name: str) -> Any:
    if name.startswith("__"):  # tools that walk sys.modules must not load torch
        raise AttributeError(name)
    return getattr(import_module(module), _RENAMED.get(name, name))


def _look_up_draw(name: str) -> Any:
    if name not in ("uniform_complementary_labels", "draw_complementary_labels"):
        raise AttributeError(f"module 'complabel.labels' has no attribute {name!r}")
    return _look_up("complabel.labels.draws", name)
