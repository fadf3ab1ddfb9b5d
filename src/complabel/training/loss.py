"""The value that a step minimises: any method's loss, with the two kinds of label weighed as in Eq. 16.

Rows with true labels come first. Scores [..., n, K] may have leading axes, for many runs at once.
"""

from collections.abc import Callable, Sequence
from typing import cast

import torch
from torch import Tensor

from complabel.methods.adapters import LoadedMethod, Risk, checked_loss
from complabel.methods.interface import Batch, Context, Forward, Objective
from complabel.paper.constants import term_weights
from complabel.paper.risks import Form, combined_risk, unbiased_risk
from complabel.training.recipe import Recipe

Apply = Callable[[Risk, Tensor, Tensor], Tensor]  # calls a risk on some scores and labels, with their context


def with_context(context: Context) -> Apply:
    """For one run, whose risks all get the same context."""
    return lambda risk, scores, labels: risk(scores, labels, context)


def weighted_sum(
    weights: Sequence[float], n_true: int, n_rows: int, term: Callable[[bool, slice], Tensor]
) -> Tensor:
    """Add up `term(is_true, rows)` of the rows with true labels and of the others, each with its weight."""
    kinds = zip(weights, (True, False), (slice(0, n_true), slice(n_true, n_rows)), strict=True)
    terms = [(weight, term(is_true, rows)) for weight, is_true, rows in kinds if rows.start < rows.stop]
    # Any operation of torch, with its slope, takes as long as a small layer's product.
    first, *rest = (value if weight == 1 else weight * value for weight, value in terms)
    return sum(rest, first)


def of_kind(tensor: Tensor, rows: slice) -> Tensor:
    """Take some rows of scores or masks [..., n, K], or of classes [..., n]."""
    axis = -2 if tensor.is_floating_point() or tensor.dtype == torch.bool else -1
    count = rows.stop - rows.start
    return tensor if count == tensor.shape[axis] else tensor.narrow(axis, rows.start, count)


def loss_of_scores(
    recipe: Recipe, method: LoadedMethod, scores: Tensor, labels: Tensor, n_true: int, apply: Apply
) -> Tensor:
    """Return the loss of a method that is a function of the scores."""
    if recipe.method.unbiased and labels.dtype != torch.bool:
        return _papers_risk(recipe, method, scores, labels, n_true)

    def term(is_true: bool, rows: slice) -> Tensor:
        return apply(
            method.true_label_risk if is_true else method.risk, of_kind(scores, rows), of_kind(labels, rows)
        )

    return weighted_sum(recipe.loss_weights(scores.shape[-1]), n_true, scores.shape[-2], term)


def loss_of_objective(
    recipe: Recipe, objective: Objective, model: Forward, batch: Batch, n_true: int
) -> Tensor:
    """Return the loss of a method that calls the model itself."""

    def term(is_true: bool, rows: slice) -> Tensor:
        loss = objective.true_label_loss if is_true else objective.loss
        part = batch.part(rows) if n_true else batch
        return checked_loss(recipe.risk, loss(model, part), len(part.x), needs_gradient=True)

    return weighted_sum(recipe.loss_weights(batch.ruled_out.shape[1]), n_true, len(batch.x), term)


def _papers_risk(recipe: Recipe, method: LoadedMethod, scores: Tensor, labels: Tensor, n_true: int) -> Tensor:
    """Return Eq. 8 or, with true labels, Eq. 16. Other weights of their terms are another α, and a scale."""
    n_classes, form, loss = scores.shape[-1], cast(Form, recipe.risk), method.keywords["loss"]
    ordinary, complementary = recipe.loss_weights(n_classes)
    scale = ordinary + complementary / term_weights(0, n_classes)[1]  # 1, as printed
    if not n_true:
        return scale * unbiased_risk(scores, labels, form, loss)
    kinds = slice(0, n_true), slice(n_true, scores.shape[-2])
    true, others = ((of_kind(scores, rows), of_kind(labels, rows)) for rows in kinds)
    return scale * combined_risk(*true, *others, ordinary / scale, form, loss)
