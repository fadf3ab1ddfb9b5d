"""Consistency regularisation for partial labels (Wu, Wang and Zhang 2022), known as CRDPLL."""

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from complabel.labels.transitions import LOG_OF_ZERO
from complabel.methods.interface import Batch, Forward, Objective, TrainingSet


class Crdpll(Objective):
    """Push down the ruled-out classes, and pull three views of a row towards what they last agreed on."""

    def __init__(self, training: TrainingSet, consistency: float, ramp_epochs: int) -> None:
        candidates = (~training.ruled_out).to(training.context.priors)
        self.agreed = candidates / candidates.sum(1, keepdim=True)
        self.consistency, self.ramp_epochs = consistency, ramp_epochs

    def loss(self, model: Forward, batch: Batch) -> Tensor:
        views = batch.x, batch.view("strong"), batch.view("strong")
        logs = torch.stack([model(view).float().log_softmax(1) for view in views])
        of_ruled_out = -((1 + 1e-7 - logs[0].exp()).log() * batch.ruled_out).sum(1).mean()
        disagreement = kl_div(logs, self.agreed[batch.rows], reduction="sum") / len(batch.rows)
        # The geometric mean of the views' chances, on the candidates.
        self.agreed[batch.rows] = logs.detach().mean(0).masked_fill(batch.ruled_out, LOG_OF_ZERO).softmax(1)
        epochs_done = (batch.step - 1) // -(-len(self.agreed) // len(batch.rows))
        ramp = epochs_done / self.ramp_epochs if epochs_done < self.ramp_epochs else 1
        return of_ruled_out + ramp * self.consistency * disagreement
