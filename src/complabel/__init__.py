"""Learning from complementary labels: labels that name a class which an example does not belong to.

The names in `__all__` are the public library (docs/library.md). Submodules are internal.
"""

from importlib import import_module
from typing import Any

# Loaded on first use: the workflow starts hundreds of processes that never need torch.
_HOMES = {
    "ComplabelError": "errors",
    **dict.fromkeys(["uniform_complementary_labels", "draw_complementary_labels"], "labels"),
    "transition_matrix": "transitions",
    "METHODS": "methods.catalogue",
    "make_method": "methods.method",
    "make_model": "models",
    "ComplementaryClassifier": "estimator.classifier",
    **dict.fromkeys(["unbiased_risk", "combined_risk"], "risks"),
    **dict.fromkeys(["zero_one_loss", "sigmoid_loss", "ramp_loss", "squared_hinge_loss"], "losses"),
    **dict.fromkeys(["ova_loss", "pc_loss", "complementary_ova_loss", "complementary_pc_loss"], "losses"),
    **dict.fromkeys(["multi_label_loss", "partial_label_loss"], "losses"),
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'complabel' has no attribute {name!r}")
    return getattr(import_module(f"complabel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
