"""Intra-cluster mixup (Mai and Lin 2025).

Plain mixup fails on complementary labels, because one row's label may be its partner's true class. Partners
from one cluster mostly share their class.
"""

from collections.abc import Callable

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.methods.interface import Batch, Context, Forward, Objective, TrainingSet


class IntraClusterMixup(Objective):
    def __init__(
        self,
        training: TrainingSet,
        loss: Callable[[Tensor, Tensor, Context], Tensor],
        clusters: int,
        concentration: float,
    ) -> None:
        if clusters < 1 or concentration <= 0:
            raise ComplabelError(
                f"mixup needs clusters and a concentration above 0, not {clusters} and {concentration}"
            )
        self.training, self.row_loss, self.concentration = training, loss, concentration
        self.clusters = _cluster(training, clusters)

    def loss(self, model: Forward, batch: Batch) -> Tensor:
        rng, context = self.training.rng, self.training.context
        clusters = self.clusters[batch.rows.cpu().numpy()]
        share = rng.beta(self.concentration, self.concentration)
        chances = rng.random((len(clusters), len(clusters))) + (clusters[:, None] == clusters)
        partners = torch.as_tensor(chances.argmax(1), device=batch.x.device)
        scores = model(torch.lerp(batch.x[partners], batch.x, share))
        own, theirs = (
            self.row_loss(scores, each, context) for each in (batch.ruled_out, batch.ruled_out[partners])
        )
        return torch.lerp(theirs, own, share).mean()

    def true_label_loss(self, model: Forward, batch: Batch) -> Tensor:
        return torch.nn.functional.cross_entropy(model(batch.x), batch.ruled_out.byte().argmin(1))


def _cluster(training: TrainingSet, count: int) -> np.ndarray:
    """k-means on the rows at unit length. Without inputs each row is alone, so nothing is mixed."""
    if training.x is None:
        return np.arange(len(training.ruled_out))
    seed = int(training.rng.integers(2**31))
    return KMeans(min(count, len(training.ruled_out)), random_state=seed).fit_predict(normalize(training.x))
