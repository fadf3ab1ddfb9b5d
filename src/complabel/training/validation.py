"""The validation scores, which choose a run's step and a trial's candidate. Lower is better."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.methods.adapters import LoadedMethod
from complabel.methods.interface import Context, masks, stacked
from complabel.methods.registry import REGISTRY
from complabel.methods.surrogates import cross_entropy
from complabel.paper import losses
from complabel.paper.risks import COMPLEMENTARY, ORDINARY
from complabel.training.loss import loss_of_scores, of_kind, weighted_sum, with_context
from complabel.training.problem import Problem, Tally
from complabel.training.recipe import Recipe
from complabel.user_code import asks_for_context, load, require_signature

Score = Callable[[Tensor, Context], Tensor]  # of one run's outputs [n, K] on the held-out rows


class Validation:
    """Scores outputs [trial, candidate, row, K] on the held-out rows of some trials of one size."""

    def __init__(
        self, recipe: Recipe, method: LoadedMethod, problems: Sequence[Problem], device: str
    ) -> None:
        self.recipe, self.decode, rows = recipe, method.decode, problems[0].validation
        self.tally, self.n_true = Tally.of(recipe, rows, problems[0].n_classes), rows.n_ordinary
        self.labels = torch.as_tensor(np.stack([each.validation.labels for each in problems]), device=device)
        of_trials = self.labels if recipe.validates_by_function else ()
        self.functions = [self._function(method, labels, problems[0].n_classes) for labels in of_trials]

    def __call__(self, scores: Tensor, contexts: Sequence[Context]) -> Tensor:
        """Give a value for each run. A count of errors is a whole number, so that equal ones are equal."""
        if self.functions:
            trials = zip(self.functions, scores, contexts, strict=True)
            values = [score(run, context) for score, runs, context in trials for run in runs]
            return torch.stack(values).view(scores.shape[:2])
        scores = self.decode(scores, stacked(contexts)) if self.decode else scores

        def errors(is_true: bool, rows: slice) -> Tensor:
            costs = self._costs(is_true, of_kind(scores, rows), of_kind(self.labels[:, None], rows))
            return costs.sum(-1, dtype=torch.int64)

        weights = self.tally.ordinary_weight, self.tally.complementary_weight
        return weighted_sum(weights, self.n_true, scores.shape[-2], errors)

    def score(self, value: Tensor) -> float:
        """Turn one such value into the score that a record states."""
        return float(value) if self.functions else self.tally.score(int(value))

    def of_run(self, scores: Tensor, context: Context) -> float:
        """Score one run's outputs [row, K]."""
        return self.score(self(scores[None, None], [context])) if self.recipe.selects else 0.0

    def _costs(self, is_true: bool, scores: Tensor, labels: Tensor) -> Tensor:
        """Each row's contradicted labels, or its multi-class zero-one loss in the tally's unit."""
        form = self.recipe.validation_form
        if labels.dtype == torch.bool and is_true:
            labels = labels.byte().argmin(-1)
        if form == "hits":
            return _is_predicted(scores, labels) != is_true
        if labels.dtype == torch.bool:  # a row counts once for each of its labels
            classes = torch.arange(scores.shape[-1], device=scores.device)
            return torch.stack([self._costs(False, scores, k) * labels[..., k] for k in classes]).sum(0)
        if form == "ml":  # which has no form for true labels, so their scores are mirrored
            costs = losses.multi_label_loss(-scores if is_true else scores, labels, losses.zero_one_loss)
        else:
            costs = (ORDINARY if is_true else COMPLEMENTARY)[form](scores, labels, losses.zero_one_loss)
        return (costs * self.tally.unit).round_()

    def _function(self, method: LoadedMethod, labels: Tensor, n_classes: int) -> Score:
        """Make a score that is a formula, for one trial's held-out labels."""
        recipe, ruled_out = self.recipe, masks(labels, n_classes, self.n_true)

        def scel(scores: Tensor, context: Context) -> Tensor:
            def term(is_true: bool, rows: slice) -> Tensor:
                return (cross_entropy if is_true else method.scel)(
                    scores[rows], ruled_out[rows], context
                ).mean()

            return weighted_sum((recipe.alpha, 1 - recipe.alpha), self.n_true, len(scores), term)

        def training_loss(scores: Tensor, context: Context) -> Tensor:
            return loss_of_scores(recipe, stateless, scores, labels, self.n_true, with_context(context))

        # A method with state has none for the held-out rows, so the labels' likelihood stands in.
        stateless = LoadedMethod(REGISTRY["scl-nl"]) if method.is_objective else method
        built_in = {"scel": scel, "loss": training_loss}
        return built_in.get(recipe.validation) or _own_score(recipe.validation, method, ruled_out)


def _is_predicted(scores: Tensor, labels: Tensor) -> Tensor:
    """Whether the highest score, the first of equals, is a label. argmax is not vectorised on a CPU."""
    n_classes = scores.shape[-1]
    by_class = scores.mT
    ranks = torch.arange(n_classes, 0, -1, device=scores.device, dtype=scores.dtype)[:, None]
    is_highest = (by_class - by_class.amax(-2, keepdim=True)).sign_().add_(1)
    rank = is_highest.mul_(ranks).amax(-2)
    if labels.dtype == torch.bool:
        return ((rank[..., None] == ranks.T) & labels).any(-1)
    return rank == n_classes - labels


def _own_score(name: str, method: LoadedMethod, ruled_out: Tensor) -> Score:
    function = load(name, "validation score")
    asked = asks_for_context(function)
    require_signature(name, function, ["scores", "ruled_out"], asked)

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
