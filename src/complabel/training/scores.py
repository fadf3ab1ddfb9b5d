"""The validation scores that are functions of a model's outputs: SCEL, and a user's own."""

import inspect
from collections.abc import Callable

import torch
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.methods.adapters import LoadedMethod
from complabel.methods.context import Context
from complabel.methods.interface import masks
from complabel.methods.surrogates import cross_entropy
from complabel.training.problem import Rows
from complabel.training.recipe import Recipe
from complabel.util.user_code import load

Score = Callable[[Tensor, Context], Tensor]  # of one run's outputs [n, K] on the held-out rows


def score_function(recipe: Recipe, method: LoadedMethod, rows: Rows, n_classes: int, device: str) -> Score:
    """Make the recipe's score for a trial's held-out rows. Lower is better."""
    ruled_out = masks(torch.as_tensor(rows.labels, device=device), n_classes, rows.n_ordinary)
    if recipe.validation != "scel":
        return _own_score(recipe.validation, method, ruled_out)
    true, others = slice(rows.n_ordinary), slice(rows.n_ordinary, None)

    def scel(scores: Tensor, context: Context) -> Tensor:
        score = (1 - recipe.alpha) * method.scel(scores[others], ruled_out[others], context)
        if rows.n_ordinary:
            score += recipe.alpha * cross_entropy(scores[true], ruled_out[true], context).mean()
        return score

    return scel


def _own_score(name: str, method: LoadedMethod, ruled_out: Tensor) -> Score:
    function = load(name, "validation score")
    signature = inspect.signature(function)
    asked = ["context"] if "context" in signature.parameters else []
    try:
        signature.bind(None, None, **dict.fromkeys(asked))
    except TypeError as error:
        raise ComplabelError(
            f"{name} must take (scores, ruled_out) or (scores, ruled_out, context), not {signature}"
        ) from error

    def score(scores: Tensor, context: Context) -> Tensor:
        scores = method.decode(scores, context) if method.decode else scores.clone()
        value = function(scores, ruled_out.clone(), **dict.fromkeys(asked, context))
        try:
            values = torch.as_tensor(value, device=scores.device).float()
        except (TypeError, ValueError, RuntimeError):
            values = None
        if values is None or values.shape not in ((), (len(scores),)):
            raise ComplabelError(
                f"{name} must return one number, or one for each of the {len(scores)} rows; got {value!r:.60}"
            )
        return values.mean()

    return score
