"""The true risk, rewritten in terms of complementary labels. Each function gives one value a batch.

`loss` is any ordinary loss. Its `costs` [..., n, K] are each row's, for each class that it might have.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import softplus

from complabel.errors import ComplabelError
from complabel.methods.interface import Context
from complabel.paper.losses import log_softmax, softmax

OrdinaryLoss = Callable[..., Tensor]
# These give all classes' costs at once. A user's loss takes scores and classes, and is called for each class.
COSTS: dict[str, OrdinaryLoss] = {
    "cross-entropy": lambda scores: -log_softmax(scores),
    "mae": lambda scores: 2 - 2 * softmax(scores),
}


def ure_free(scores: Tensor, ruled_out: Tensor, context: Context, loss: OrdinaryLoss) -> Tensor:
    """Ishida et al. 2019. The mean over a row's labels is the unbiased estimator of Feng et al. 2020."""
    costs, marks = _costs(loss, scores), ruled_out.to(scores)
    return (costs * (marks / marks.sum(-1, keepdim=True).clamp(min=1) @ context.inverse)).sum(-1).mean(-1)


def ure_nn(scores: Tensor, ruled_out: Tensor, context: Context, loss: OrdinaryLoss) -> Tensor:
    """Ishida et al. 2019: no class's part of the true risk can be negative."""
    return class_parts(_costs(loss, scores), ruled_out, context).clamp(min=0).sum(-1)


def ure_ga(scores: Tensor, ruled_out: Tensor, context: Context, loss: OrdinaryLoss) -> Tensor:
    """Ishida et al. 2019: climb out of negative parts, weighted by label counts as in their code."""
    parts = class_parts(_costs(loss, scores), ruled_out, context)
    negative = (parts * ruled_out.sum(-2)).clamp(max=0).sum(-1)
    return torch.where(negative < 0, -negative, parts.sum(-1))


def class_parts(costs: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """The risk by true class [..., K]. Label shares are the whole training set's; a batch's break GA."""
    weights = _mean_over_marked(ruled_out.to(costs)) * context.label_shares.unsqueeze(-2)
    return (costs * (weights @ context.inverse)).sum(-2)


def scarce(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Wang et al. 2024: each class against the rest, from negative and unlabelled rows."""
    weights = _mean_over_marked(ruled_out.to(scores)) * (1 - context.priors).unsqueeze(-2)
    positive_part = (softplus(-scores) * (1 / scores.shape[-2] - weights)).sum(-2)
    return ((softplus(scores) * weights).sum(-2) + positive_part.abs()).sum(-1)


def _costs(loss: OrdinaryLoss, scores: Tensor) -> Tensor:
    if loss in COSTS.values():
        return loss(scores)
    rows = scores.flatten(0, -2)
    costs = [loss(rows, torch.full((len(rows),), k, device=rows.device)) for k in range(rows.shape[1])]
    if not isinstance(costs[0], Tensor) or costs[0].shape != (len(rows),):
        raise ComplabelError('the unbiased estimator needs a loss with one value a row (reduction="none")')
    return torch.stack(costs, -1).view(scores.shape)


def _mean_over_marked(marks: Tensor) -> Tensor:
    """Weights that average over each label's rows. A label that the batch lacks adds nothing."""
    return marks / marks.sum(-2, keepdim=True).clamp(min=1)
