"""A recipe's training loss and validation tally, from the paper's equations in complabel.losses."""

import torch
from torch import Tensor

from complabel import losses
from complabel.engines.interface import Tally
from complabel.recipe import Recipe
from complabel.risks import COMPLEMENTARY, ORDINARY

BINARY_LOSSES = {
    "sigmoid": losses.sigmoid_loss,
    "ramp": losses.ramp_loss,
    "squared-hinge": losses.squared_hinge_loss,
}
COMPLEMENTARY_LOSSES = {**COMPLEMENTARY, "ml": losses.multi_label_loss, "pl": losses.partial_label_loss}


def training_loss(recipe: Recipe, scores: Tensor, labels: Tensor, n_ordinary: int) -> Tensor:
    """One value a run, from scores [..., rows, K] whose first `n_ordinary` rows have true labels."""
    loss, (ordinary, complementary) = BINARY_LOSSES[recipe.loss], recipe.loss_weights(scores.shape[-1])
    if not n_ordinary:
        return complementary * COMPLEMENTARY_LOSSES[recipe.risk](scores, labels, loss).mean(-1)
    risk = ordinary * ORDINARY[recipe.risk](scores[..., :n_ordinary, :], labels[..., :n_ordinary], loss).mean(
        -1
    )
    if n_ordinary < labels.shape[-1]:
        risk = risk + training_loss(recipe, scores[..., n_ordinary:, :], labels[..., n_ordinary:], 0)
    return risk


def validation_tally(form: str, tally: Tally, scores: Tensor, labels: Tensor, n_ordinary: int) -> Tensor:
    """One integer a run."""
    total = torch.zeros((), dtype=torch.int64, device=scores.device)
    for ordinary, weight, rows in (
        (True, tally.ordinary_weight, slice(n_ordinary)),
        (False, tally.complementary_weight, slice(n_ordinary, None)),
    ):
        if not weight:
            continue
        if form == "hits":
            costs = _is_predicted(scores[..., rows, :], labels[..., rows]) != ordinary
        else:
            loss = (ORDINARY if ordinary else COMPLEMENTARY_LOSSES)[form]
            costs = (
                loss(scores[..., rows, :], labels[..., rows], losses.zero_one_loss) * tally.unit
            ).round_()
        total = total + weight * costs.sum(-1, dtype=torch.int64)
    return total


def _is_predicted(scores: Tensor, labels: Tensor) -> Tensor:
    """argmax == labels, with the first of equal scores winning. argmax itself is not vectorised on a CPU."""
    n_classes = scores.shape[-1]
    by_class = scores.mT
    ranks = torch.arange(n_classes, 0, -1, device=scores.device, dtype=scores.dtype)[:, None]
    is_highest = (by_class - by_class.amax(-2, keepdim=True)).sign_().add_(1)
    return is_highest.mul_(ranks).amax(-2) == n_classes - labels
