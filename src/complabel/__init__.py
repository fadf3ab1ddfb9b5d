"""Learning from complementary labels: labels that name a class which an example does not belong to.

The names in `__all__` are the public library (docs/library.md). Submodules are internal, and
docs/architecture.md is their map.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from complabel.errors import ComplabelError as ComplabelError
from complabel.util.old_pickles import keep_old_module_names

if TYPE_CHECKING:  # for editors and type checkers
    from complabel.estimator.any_model import evaluate_predictions as evaluate_predictions
    from complabel.estimator.classifier import ComplementaryClassifier as ComplementaryClassifier
    from complabel.estimator.classifier import covering_scorer as covering_scorer
    from complabel.estimator.model_file import load_model as load_model
    from complabel.estimator.model_file import save_model as save_model
    from complabel.estimator.table_fit import fit_table as fit_table
    from complabel.labels.draws import draw_complementary_labels as draw_complementary_labels
    from complabel.labels.draws import uniform_complementary_labels as uniform_complementary_labels
    from complabel.labels.transitions import transition_matrix as transition_matrix
    from complabel.methods.interface import Objective as Objective
    from complabel.methods.library import make_method as make_method
    from complabel.methods.registry import METHODS as METHODS
    from complabel.paper.losses import *  # noqa: F403
    from complabel.paper.risks import combined_risk as combined_risk
    from complabel.paper.risks import unbiased_risk as unbiased_risk
    from complabel.training.modules import make_model as make_model

# Loaded on first use: the workflow starts many processes that never need torch.
_HOMES = {
    "ComplabelError": "errors",
    **dict.fromkeys(["uniform_complementary_labels", "draw_complementary_labels"], "labels.draws"),
    "transition_matrix": "labels.transitions",
    "METHODS": "methods.registry",
    "make_method": "methods.library",
    "Objective": "methods.interface",
    "make_model": "training.modules",
    **dict.fromkeys(["ComplementaryClassifier", "covering_scorer"], "estimator.classifier"),
    "fit_table": "estimator.table_fit",
    "evaluate_predictions": "estimator.any_model",
    **dict.fromkeys(["load_model", "save_model"], "estimator.model_file"),
    **dict.fromkeys(["unbiased_risk", "combined_risk"], "paper.risks"),
    **dict.fromkeys(["zero_one_loss", "sigmoid_loss", "ramp_loss", "squared_hinge_loss"], "paper.losses"),
    **dict.fromkeys(["ova_loss", "complementary_ova_loss", "multi_label_loss"], "paper.losses"),
    **dict.fromkeys(["pc_loss", "complementary_pc_loss", "partial_label_loss"], "paper.losses"),
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'complabel' has no attribute {name!r}")
    return getattr(import_module(f"complabel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])


keep_old_module_names()
