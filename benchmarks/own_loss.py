"""The paper's pairwise sigmoid loss, as a user would write it."""

from torch import Tensor


def pairwise_sigmoid(scores: Tensor, labels: Tensor) -> Tensor:
    return (scores.gather(1, labels[:, None]) - scores).sigmoid().sum(1) - 0.5
