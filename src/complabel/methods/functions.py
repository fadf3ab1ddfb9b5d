"""From a method's name to its function of a batch: scores [..., n, K], labels and context -> [...].

Labels are classes [..., n], or masks [..., n, K] of the ruled-out classes.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.methods import rewritten_risks, surrogates
from complabel.methods.catalogue import UNBIASED_RISKS
from complabel.methods.context import Context
from complabel.paper import losses
from complabel.paper.losses import BinaryLoss
from complabel.paper.risks import COMPLEMENTARY, require_symmetric
from complabel.util.user_code import load

BatchRisk = Callable[[Tensor, Tensor, Context], Tensor]
Loss = Callable[..., Tensor]

BINARY_LOSSES = {
    "sigmoid": losses.sigmoid_loss,
    "ramp": losses.ramp_loss,
    "squared-hinge": losses.squared_hinge_loss,
}
COMPLEMENTARY_LOSSES = {**COMPLEMENTARY, "ml": losses.multi_label_loss, "pl": losses.partial_label_loss}
DECODERS = {"cpe-i": surrogates.decode_cpe_i, "cpe-f": surrogates.decode_cpe_f}
_COSTS = {
    "cross-entropy": lambda scores: -losses.log_softmax(scores),
    "mae": lambda scores: 2 - 2 * losses.softmax(scores),
}
_OF_COSTS = {
    "ure-free": rewritten_risks.ure_free,
    "ure-nn": rewritten_risks.ure_nn,
    "ure-ga": rewritten_risks.ure_ga,
}
_OF_ROWS = {
    "fwd": surrogates.fwd,
    "scl-nl": surrogates.scl_nl,
    "scl-exp": surrogates.scl_exp,
    "mcl-mae": surrogates.mcl_mae,
    "mcl-exp": surrogates.mcl_exp,
    "mcl-log": surrogates.mcl_log,
    "l-uw": surrogates.l_uw,
    "l-w": surrogates.l_w,
    "op": surrogates.op,
    "op-w": surrogates.op_w,
    "cpe-i": surrogates.cpe_i,
    "cpe-f": surrogates.fwd,
}


def batch_risk(name: str, loss: str | Loss) -> BatchRisk:
    """For `ova` and `pc` this is the mean of Eq. 9 or 10, without the factor and constants of Eq. 8."""
    if name in COMPLEMENTARY_LOSSES:
        return partial(_mean_over_labels, COMPLEMENTARY_LOSSES[name], binary_loss(name, loss))
    if name in _OF_COSTS:
        costs = _COSTS[loss] if loss in _COSTS else partial(_costs, _function(loss))
        return lambda scores, labels, context: _OF_COSTS[name](costs(scores), masks(labels, scores), context)
    if name in _OF_ROWS:
        return lambda scores, labels, context: _OF_ROWS[name](scores, masks(labels, scores), context).mean(-1)
    return lambda scores, labels, context: rewritten_risks.scarce(scores, masks(labels, scores), context)


def binary_loss(name: str, loss: str | Loss) -> BinaryLoss:
    function = BINARY_LOSSES[loss] if loss in BINARY_LOSSES else _function(loss)
    if name in UNBIASED_RISKS:
        require_symmetric(function)
    return function


def masks(labels: Tensor, scores: Tensor) -> Tensor:
    if labels.dtype == torch.bool:
        return labels
    return labels.unsqueeze(-1) == torch.arange(scores.shape[-1], device=labels.device)


def _function(loss: str | Loss) -> Loss:
    return load(loss, "loss") if isinstance(loss, str) else loss


def _mean_over_labels(form: Loss, loss: BinaryLoss, scores: Tensor, labels: Tensor, _: Context) -> Tensor:
    if labels.dtype != torch.bool:
        return form(scores, labels, loss).mean(-1)
    # The mean over a row's labels keeps Eq. 8 unbiased. Rows with fewer are padded, with no weight.
    present, padded = labels.to(scores).topk(int(labels.sum(-1).max()))
    repeated = scores.unsqueeze(-2).expand(*scores.shape[:-1], padded.shape[-1], -1)
    return ((form(repeated, padded, loss) * present).sum(-1) / present.sum(-1)).mean(-1)


def _costs(loss: Loss, scores: Tensor) -> Tensor:
    """An ordinary loss of scores [n, K] and classes [n], for every class."""
    rows = scores.flatten(0, -2)
    costs = [loss(rows, torch.full((len(rows),), k, device=rows.device)) for k in range(rows.shape[1])]
    if not isinstance(costs[0], Tensor) or costs[0].shape != (len(rows),):
        raise ComplabelError('the unbiased estimator needs a loss with one value a row (reduction="none")')
    return torch.stack(costs, -1).view(scores.shape)
