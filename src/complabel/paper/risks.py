"""The risk estimators of Ishida et al. (2017), by their equation numbers."""

from typing import Literal

import torch
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.paper import losses
from complabel.paper.constants import loss_constants, term_weights
from complabel.paper.losses import BinaryLoss, sigmoid_loss

Form = Literal["ova", "pc"]
ORDINARY = {"ova": losses.ova_loss, "pc": losses.pc_loss}
COMPLEMENTARY = {"ova": losses.complementary_ova_loss, "pc": losses.complementary_pc_loss}


def unbiased_risk(
    scores: Tensor, complementary_labels: Tensor, form: Form = "pc", loss: BinaryLoss = sigmoid_loss
) -> Tensor:
    """Eq. 8: an unbiased estimate of the mean ordinary loss, from uniform complementary labels."""
    _check(scores, complementary_labels, form, loss)
    n_classes = scores.shape[-1]
    (m1, m2), (_, weight) = loss_constants(form, n_classes), term_weights(0, n_classes)
    return weight * COMPLEMENTARY[form](scores, complementary_labels, loss).mean(-1) - m1 + m2


def combined_risk(
    ordinary_scores: Tensor,
    ordinary_labels: Tensor,
    complementary_scores: Tensor,
    complementary_labels: Tensor,
    alpha: float = 0.5,
    form: Form = "pc",
    loss: BinaryLoss = sigmoid_loss,
) -> Tensor:
    """Eq. 16, without the constant (1 - α)(M2 - M1) of Eq. 15. A kind with no weight may be empty."""
    if not 0 <= alpha <= 1:
        raise ComplabelError(f"alpha must lie between 0 and 1, not {alpha}")
    risk = ordinary_scores.new_zeros(())
    weights = term_weights(alpha, max(ordinary_scores.shape[-1], complementary_scores.shape[-1]))
    if alpha > 0:
        _check(ordinary_scores, ordinary_labels, form, loss)
        risk = risk + weights[0] * ORDINARY[form](ordinary_scores, ordinary_labels, loss).mean(-1)
    if alpha < 1:
        _check(complementary_scores, complementary_labels, form, loss)
        risk = risk + weights[1] * COMPLEMENTARY[form](complementary_scores, complementary_labels, loss).mean(
            -1
        )
    return risk


def require_symmetric(loss: BinaryLoss) -> None:
    """Refuse a loss that breaks Eq. 11 on a grid: Eq. 8 would be biased."""
    z = torch.linspace(0, 8, 33)
    if not torch.allclose(loss(z) + loss(-z), torch.ones_like(z), atol=1e-5):
        name = getattr(loss, "__name__", repr(loss))
        raise ComplabelError(f"the unbiased risk needs a loss with l(z) + l(-z) = 1, and {name} is not one")


def _check(scores: Tensor, labels: Tensor, form: str, loss: BinaryLoss) -> None:
    if form not in ORDINARY:
        raise ComplabelError(f"unknown form {form!r}; valid: {', '.join(ORDINARY)}")
    if scores.ndim < 2 or labels.shape[-1:] != scores.shape[-2:-1] or not labels.numel():
        raise ComplabelError(
            f"expected scores [n, K] and labels [n] with n > 0, "
            f"got {list(scores.shape)} and {list(labels.shape)}"
        )
    # Reading labels back from a GPU would stall it at every batch.
    is_outside = labels.is_cpu and (labels.min() < 0 or labels.max() >= scores.shape[-1])
    if labels.dtype != torch.int64 or is_outside:
        raise ComplabelError(f"labels must be int64 integers from 0 to {scores.shape[-1] - 1}")
    require_symmetric(loss)
