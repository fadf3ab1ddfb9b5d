"""A recipe's validation tally, from the paper's equations in paper/losses.py."""

import torch
from torch import Tensor

from complabel.paper import losses
from complabel.paper.risks import COMPLEMENTARY
from complabel.training.problem import Tally

_FORMS = {**COMPLEMENTARY, "ml": losses.multi_label_loss}


def validation_tally(form: str, tally: Tally, scores: Tensor, labels: Tensor, n_ordinary: int) -> Tensor:
    """One integer a run. With masks, a row counts once for each of its labels."""
    total = torch.zeros((), dtype=torch.int64, device=scores.device)
    for ordinary, weight, rows in (
        (True, tally.ordinary_weight, slice(n_ordinary)),
        (False, tally.complementary_weight, slice(n_ordinary, None)),
    ):
        if not weight:
            continue
        of_rows, named = scores[:, :, rows], labels[:, :, rows]
        if named.dtype == torch.bool and ordinary:
            named = named.byte().argmin(-1)
        if form == "hits":
            costs = _is_predicted(of_rows, named) != ordinary
        else:  # an ordinary loss is the complementary one of the negated scores
            costs = _zero_one_costs(form, tally.unit, -of_rows if ordinary else of_rows, named)
        total = total + weight * costs.sum(-1, dtype=torch.int64)
    return total


def _zero_one_costs(form: str, unit: int, scores: Tensor, labels: Tensor) -> Tensor:
    if labels.dtype != torch.bool:
        return (_FORMS[form](scores, labels, losses.zero_one_loss) * unit).round_()
    classes = torch.arange(scores.shape[-1], device=scores.device)
    return torch.stack([_zero_one_costs(form, unit, scores, k) * labels[..., k] for k in classes]).sum(0)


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
