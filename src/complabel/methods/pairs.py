"""Several labels a row, for a method that takes one: each pair of a row and a label is an example.

So rows with more labels weigh more, as in the PLENCH benchmark and in libcll.
"""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from complabel.methods.context import Context
from complabel.methods.interface import Batch, masks


def batch_of_pairs(batch: Batch) -> Batch:
    """Repeat each row of a batch once for each of its labels."""
    if batch.labels.ndim == 1:
        return batch
    rows, labels = batch.ruled_out.nonzero().T
    return replace(batch.part(rows), labels=labels, ruled_out=masks(labels, batch.ruled_out.shape[1]))


def risk_of_pairs(
    risk: Callable[[Tensor, Tensor, Context], Tensor], scores: Tensor, labels: Tensor, context: Context
) -> Tensor:
    """Do the same for a function of scores [..., n, K], with one trial's labels."""
    if labels.dtype != torch.bool:
        return risk(scores, labels, context)
    rows, labels = labels.nonzero().T
    return risk(scores[..., rows, :], labels, context) if len(rows) else 0 * scores.sum((-2, -1))


def mean_over_pairs(sums_of_rows: Tensor, ruled_out: Tensor) -> Tensor:
    """Give the same result with no copies, for a formula that adds up over a row's labels."""
    return sums_of_rows.sum(-1) / ruled_out.sum((-2, -1)).clamp(min=1)
