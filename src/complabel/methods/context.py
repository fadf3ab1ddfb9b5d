"""What a method may know beyond its batch. None of it comes from true labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from complabel.labels.transitions import LOG_OF_ZERO, transition_matrix


@dataclass(frozen=True)
class Context:
    """Leading axes, if any, broadcast against those of the scores."""

    transition: Tensor  # [..., K, K]: P(label b | class y) at [y, b]
    label_shares: Tensor  # [..., K]: of each label among all training labels
    priors: Tensor  # [..., K]: of each class

    @property
    def n_classes(self) -> int:
        return self.transition.shape[-1]

    @cached_property
    def log_transition(self) -> Tensor:
        return self.transition.log().clamp(min=LOG_OF_ZERO)

    @cached_property
    def inverse(self) -> Tensor:
        return torch.linalg.inv(self.transition.cpu().double()).to(self.transition)


def make_context(
    labels: np.ndarray, n_classes: int, transition: np.ndarray | None, priors: Sequence[float] | None
) -> Context:
    """From all complementary training labels, [n] or masks. By default labels and classes are uniform."""
    counts = labels.sum(0) if labels.dtype == bool else np.bincount(labels, minlength=n_classes)
    return Context(
        torch.tensor(transition_matrix(n_classes) if transition is None else transition),
        torch.tensor(counts / max(counts.sum(), 1)),
        torch.tensor(np.full(n_classes, 1 / n_classes) if priors is None else np.asarray(priors, float)),
    )


def converted(context: Context, device: torch.device | str, dtype: torch.dtype) -> Context:
    return Context(*(tensor.to(device, dtype) for tensor in _tensors(context)))


def stacked(contexts: Sequence[Context]) -> Context:
    """One context a trial, for scores [trial, candidate, row, class]."""
    return Context(*(torch.stack(parts)[:, None] for parts in zip(*map(_tensors, contexts), strict=True)))


def _tensors(context: Context) -> tuple[Tensor, Tensor, Tensor]:
    return context.transition, context.label_shares, context.priors
