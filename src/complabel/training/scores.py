"""The validation scores, which choose a run's step and a trial's candidate. Lower is better."""

import inspect
from collections.abc import Callable

import torch
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.methods.adapters import LoadedMethod
from complabel.methods.context import Context
from complabel.methods.interface import masks
from complabel.methods.surrogates import cross_entropy
from complabel.paper import losses
from complabel.paper.risks import COMPLEMENTARY, ORDINARY
from complabel.training.problem import Problem, Rows
from complabel.training.recipe import Recipe
from complabel.util.user_code import load

VALIDATION_LOSSES = {**COMPLEMENTARY, "ml": losses.multi_label_loss}
Score = Callable[[Tensor, Context], Tensor]  # of one run's outputs [n, K] on the held-out rows


def validation_score(
    recipe: Recipe, method: LoadedMethod, problem: Problem, device: str = "cpu"
) -> Callable[[Tensor, Context], float]:
    """Make the function that scores a model's outputs on the held-out rows."""
    rows, labels = problem.validation, torch.as_tensor(problem.validation.labels, device=device)
    if not recipe.selects:
        return lambda scores, context: 0.0
    if recipe.validates_by_function:
        function = score_function(recipe, method, rows, problem.n_classes, device)
        return lambda scores, context: float(function(scores, context))
    decode = method.decode or (lambda scores, context: scores)
    return lambda scores, context: validate(recipe, decode(scores, context), labels, rows.n_ordinary)


def validate(recipe: Recipe, scores: Tensor, labels: Tensor, n_ordinary: int) -> float:
    """Return Eq. 16 with the zero-one loss, or the share of labels that the predictions contradict."""
    form, score = recipe.validation_form, 0.0
    for is_true, weight, rows in (
        (True, recipe.alpha, slice(n_ordinary)),
        (False, 1 - recipe.alpha, slice(n_ordinary, None)),
    ):
        if not weight:
            continue
        of_rows, named = scores[rows], labels[rows]
        if recipe.counts_rows and named.ndim == 2:
            score += weight * (int(named.gather(1, of_rows.argmax(1, keepdim=True)).sum()) / len(named))
            continue
        if named.ndim == 2:  # a row with several labels counts once for each
            repeated, named = (~named if is_true else named).nonzero().T
            of_rows = of_rows[repeated]
        if form == "hits":
            costs = (of_rows.argmax(1) == named) != is_true
        elif form == "ml":
            costs = VALIDATION_LOSSES[form](-of_rows if is_true else of_rows, named, losses.zero_one_loss)
        elif is_true:
            costs = ORDINARY[form](of_rows, named, losses.zero_one_loss)
        else:
            costs = (scores.shape[1] - 1) * VALIDATION_LOSSES[form](of_rows, named, losses.zero_one_loss)
        score += weight * float(costs.sum()) / len(costs)
    return score


def score_function(recipe: Recipe, method: LoadedMethod, rows: Rows, n_classes: int, device: str) -> Score:
    """Make a score that is a formula, SCEL or a user's own, for a trial's held-out rows."""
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
