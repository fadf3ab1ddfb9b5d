"""A recipe's validation tally, from the paper's equations in complabel.paper.losses."""

import numpy as np
import torch
from torch import Tensor

from complabel.methods.functions import COMPLEMENTARY_LOSSES
from complabel.paper import losses
from complabel.paper.risks import ORDINARY
from complabel.training.problem import Rows, Tally


def one_label_a_row(rows: Rows) -> Rows:
    """A row with several labels counts once for each."""
    if rows.labels.ndim == 1:
        return rows
    named = np.concatenate([~rows.labels[: rows.n_ordinary], rows.labels[rows.n_ordinary :]])
    repeated, labels = named.nonzero()
    return Rows(rows.x[repeated], labels, rows.n_ordinary)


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
