"""The losses of Ishida et al. (2017), by their equation numbers.

A multi-class loss takes scores [..., K], labels [...] and a binary loss, and gives one value a row.
"""

from collections.abc import Callable

import torch
from torch import Tensor

BinaryLoss = Callable[[Tensor], Tensor]


def zero_one_loss(z: Tensor) -> Tensor:
    """Eq. 12, but 1/2 at z = 0: the printed 1 breaks Eq. 11 and rewards a constant model."""
    return (1 - torch.sign(z)) / 2


def sigmoid_loss(z: Tensor) -> Tensor:
    """Eq. 13."""
    return torch.sigmoid(-z)


def ramp_loss(z: Tensor) -> Tensor:
    """Eq. 14."""
    return torch.clamp(1 - z, 0, 2) / 2


def squared_hinge_loss(z: Tensor) -> Tensor:
    """The PL baseline's loss (Section 6.2). It is not symmetric, so Eq. 8 cannot use it."""
    return torch.relu(1 - z) ** 2


def ova_loss(scores: Tensor, labels: Tensor, loss: BinaryLoss = sigmoid_loss) -> Tensor:
    """One-versus-all loss of true labels (Eq. 3)."""
    others = _sum_of_others(loss(-scores), labels) / (scores.shape[-1] - 1)
    return loss(_at(scores, labels)) + others


def pc_loss(scores: Tensor, labels: Tensor, loss: BinaryLoss = sigmoid_loss) -> Tensor:
    """Pairwise-comparison loss of true labels (Eq. 4)."""
    return _sum_of_others(loss(_at(scores, labels).unsqueeze(-1) - scores), labels)


def complementary_ova_loss(scores: Tensor, labels: Tensor, loss: BinaryLoss = sigmoid_loss) -> Tensor:
    """One-versus-all loss of complementary labels (Eq. 9)."""
    others = _sum_of_others(loss(scores), labels) / (scores.shape[-1] - 1)
    return others + loss(-_at(scores, labels))


def complementary_pc_loss(scores: Tensor, labels: Tensor, loss: BinaryLoss = sigmoid_loss) -> Tensor:
    """Pairwise-comparison loss of complementary labels (Eq. 10)."""
    return _sum_of_others(loss(scores - _at(scores, labels).unsqueeze(-1)), labels)


def multi_label_loss(scores: Tensor, labels: Tensor, loss: BinaryLoss = sigmoid_loss) -> Tensor:
    """The ML baseline (Section 6.2): the complementary label is negative, all other classes positive."""
    return _sum_of_others(loss(scores), labels) + loss(-_at(scores, labels))


def partial_label_loss(scores: Tensor, labels: Tensor, loss: BinaryLoss = squared_hinge_loss) -> Tensor:
    """The PL baseline (Cour et al. 2011): all classes but the complementary label are candidates."""
    candidates_mean = _sum_of_others(scores, labels) / (scores.shape[-1] - 1)
    return loss(candidates_mean) + loss(-_at(scores, labels))


def softmax(scores: Tensor) -> Tensor:
    """Over the classes. The engine keeps rows as the fastest axis in memory, and this order vectorises."""
    return scores.mT.softmax(-2).mT


def log_softmax(scores: Tensor) -> Tensor:
    return scores.mT.log_softmax(-2).mT


def _at(values: Tensor, labels: Tensor) -> Tensor:
    return values.gather(-1, labels.expand(values.shape[:-1]).unsqueeze(-1)).squeeze(-1)


def _sum_of_others(values: Tensor, labels: Tensor) -> Tensor:
    others = labels.unsqueeze(-1) != torch.arange(values.shape[-1], device=values.device)
    return (values * others).sum(-1)
