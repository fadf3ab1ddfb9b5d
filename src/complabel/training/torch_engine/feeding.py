"""From a problem's rows to tensors on the device."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from complabel.training.problem import Problem, Rows


def on_device(rows: Sequence[Rows], device: str) -> tuple[Tensor | np.ndarray, Tensor]:
    """The classifier's one sparse matrix stays where it is."""
    labels = torch.as_tensor(np.stack([each.labels for each in rows]), device=device)
    if not isinstance(rows[0].x, np.ndarray):
        return rows[0].x, labels
    # A single problem can be a user's whole file, which is not worth copying.
    x = rows[0].x[None] if len(rows) == 1 else np.stack([each.x for each in rows])
    return torch.as_tensor(x, device=device), labels


def made_dense(rows: np.ndarray, device: str) -> Tensor:
    return torch.as_tensor(rows.toarray()[None], device=device)  # type: ignore[attr-defined]


def batches_on_device(
    problems: Sequence[Problem], chunk: int, device: str
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """For each step: rows [trial, batch, d], their labels or masks, and their positions [trial, batch]."""
    x, labels = on_device([problem.train for problem in problems], device)
    offsets = np.arange(len(problems))[:, None] * labels.shape[1]
    table = x.flatten(0, 1) if isinstance(x, Tensor) else x
    for chunks in zip(*(problem.batches(chunk) for problem in problems), strict=True):
        drawn = np.stack(chunks, axis=1) + offsets
        rows = torch.as_tensor(drawn, device=device)
        for on_cpu, at, named in zip(drawn, rows, labels.flatten(0, 1)[rows], strict=True):
            if isinstance(table, Tensor):
                yield torch.embedding(table, at), named, at
            else:
                yield made_dense(table[on_cpu[0]], device), named, at
