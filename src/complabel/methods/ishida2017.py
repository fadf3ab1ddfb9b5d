"""The paper's two risks and two baselines as methods. Their formulas are in paper/losses.py.

They take labels as classes [..., n] or as masks [..., n, K], and give one value a row. `ova` and `pc` are
Eqs. 9 and 10: the factor K-1 of Eq. 8 is the training loop's.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from complabel.methods.interface import Context
from complabel.paper import losses
from complabel.paper.losses import BinaryLoss

RowLoss = Callable[[Tensor, Tensor, BinaryLoss], Tensor]


def _of_labels(form: RowLoss, scores: Tensor, labels: Tensor, context: Context, loss: BinaryLoss) -> Tensor:
    if labels.dtype != torch.bool:
        return form(scores, labels, loss)
    # The mean over a row's labels keeps Eq. 8 unbiased. Rows with fewer are padded, with no weight.
    present, padded = labels.to(scores).topk(int(labels.sum(-1).max()))
    repeated = scores.unsqueeze(-2).expand(*scores.shape[:-1], padded.shape[-1], -1)
    return (form(repeated, padded, loss) * present).sum(-1) / present.sum(-1).clamp(min=1)


def _of_classes(form: RowLoss, scores: Tensor, labels: Tensor, context: Context, loss: BinaryLoss) -> Tensor:
    return form(scores, labels.byte().argmin(-1) if labels.dtype == torch.bool else labels, loss)


ova = partial(_of_labels, losses.complementary_ova_loss)
pc = partial(_of_labels, losses.complementary_pc_loss)
ml = partial(_of_labels, losses.multi_label_loss)
pl = partial(_of_labels, losses.partial_label_loss)
true_ova = partial(_of_classes, losses.ova_loss)
true_pc = partial(_of_classes, losses.pc_loss)
