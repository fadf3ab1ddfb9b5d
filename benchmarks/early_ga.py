"""GA as its authors' code had it until March 2022, to account for a gap in docs/benchmarks.md."""

import torch
from torch import Tensor


def loss(scores: Tensor, labels: Tensor, context) -> Tensor:
    n_classes = context.n_classes
    marks = torch.nn.functional.one_hot(labels, n_classes).to(scores)
    counts = marks.sum(0)
    means = (marks / counts.clamp(min=1)).T @ -scores.log_softmax(1)
    # The fault: the first term takes the share of the class, where the risk needs that of each label.
    parts = context.label_shares * (means.sum(0) - (n_classes - 1) * means.diagonal())
    negative = (counts * parts).clamp(max=0).sum()
    return torch.where(negative < 0, -negative, parts.sum())
