"""Losses that push the softmax away from the ruled-out classes, one value a row.

Each takes scores [..., n, K] and masks of the ruled-out classes. Logarithms are taken of scores, never of
probabilities, so that saturated scores keep their true loss and gradient.
"""

from math import log

import torch
from torch import Tensor

from complabel.labels.transitions import LOG_OF_ZERO, TIE_BREAK
from complabel.methods.interface import Context
from complabel.paper.losses import log_softmax, softmax

_LOG_LARGEST_RATIO = log(1e18)  # OP-W's authors add 1e-18 to a probability before they invert it


def fwd(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """The forward correction (Yu et al. 2018). Several labels count as independent draws."""
    logs = ruled_out.to(scores) @ context.log_transition.mT
    # Labels that no class could have together would swamp the mean, and say nothing.
    logs = torch.where(logs.amax(-1, keepdim=True) > LOG_OF_ZERO / 2, logs, 0)
    return _surprise(scores, logs)


def scl_nl(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Negative learning (Chou et al. 2020). With all classes but one ruled out, it is the cross-entropy."""
    return _surprise(scores, ruled_out.to(scores) * LOG_OF_ZERO)


def cross_entropy(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Of rows that leave one class."""
    return -(log_softmax(scores) * ~ruled_out).sum(-1)


def scl_exp(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Chou et al. 2020."""
    return _total(softmax(scores), ruled_out).exp()


def mcl_mae(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Feng et al. 2020: the unbiased estimate of the mean absolute error."""
    return 2 * _set_weight(scores, ruled_out) * _total(softmax(scores), ruled_out)


def mcl_exp(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Feng et al. 2020."""
    return _set_weight(scores, ruled_out) * (_total(softmax(scores), ruled_out) - 1).exp()


def mcl_log(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Feng et al. 2020."""
    return _set_weight(scores, ruled_out) * scl_nl(scores, ruled_out, context)


def l_uw(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Gao and Zhang 2021, without the weight."""
    return -_total(log_softmax(1 - softmax(scores)), ruled_out)


def l_w(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Gao and Zhang 2021. The gradient flows through the weight, as in their code."""
    rest = 1 - softmax(scores)
    return -_total((1 + rest / (scores.shape[-1] - 1)) * log_softmax(rest), ruled_out)


def op(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """The order-preserving loss (Liu et al. 2023)."""
    return -_total(log_softmax(-scores), ruled_out)


def op_w(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Liu et al. 2023. The gradient flows through the weight, as in their code."""
    logs = log_softmax(-scores)
    weights = softmax((-logs).clamp(max=_LOG_LARGEST_RATIO).exp()) * softmax(scores) + 1e-6
    return -_total(weights * logs, ruled_out)


def cpe_i(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """Lin and Lin 2023: the softmax estimates the label's chances. CPE-F trains with `fwd` instead."""
    return -_total(log_softmax(scores), ruled_out)


def scel(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """The surrogate complementary estimation loss (Lin and Lin 2023). The small constant is libcll's."""
    return -_total((softmax(scores) @ context.transition + 1e-6).log(), ruled_out)


def decode_cpe_i(scores: Tensor, context: Context) -> Tensor:
    return _nearness(softmax(scores), context.transition)


def decode_cpe_f(scores: Tensor, context: Context) -> Tensor:
    return _nearness(softmax(scores) @ context.transition, context.transition)


def _nearness(chances: Tensor, transition: Tensor) -> Tensor:
    """Of each class's row of the matrix. L1 distances often tie, and rounding should not pick the winner."""
    return -torch.cdist(chances, transition, p=1) - TIE_BREAK * torch.cdist(chances, transition)


def _surprise(scores: Tensor, log_likelihoods: Tensor) -> Tensor:
    """-log of the labels' chance under the softmax, from their chance under each class."""
    return -(log_softmax(scores) + log_likelihoods).logsumexp(-1)


def _total(values: Tensor, ruled_out: Tensor) -> Tensor:
    return (values * ruled_out).sum(-1)


def _set_weight(scores: Tensor, ruled_out: Tensor) -> Tensor:
    return (scores.shape[-1] - 1) / ruled_out.sum(-1).clamp(min=1).to(scores)
