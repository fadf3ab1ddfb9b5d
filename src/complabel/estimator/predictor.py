"""From rows of numbers to class scores, on NumPy alone. The classifier and saved models both use this."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from complabel.estimator.robust_scaling import Scaling
from complabel.training.networks import Decoder, Network


@dataclass(frozen=True)
class Predictor:
    scaling: Scaling
    network: Network
    decoder: Decoder | None = None

    def __call__(self, x: Any) -> np.ndarray:
        scores = self.network(self.scaling(x))
        return self.decoder(scores) if self.decoder else scores


def probabilities(scores: np.ndarray) -> np.ndarray:
    return softmax(scores.astype(float), axis=1)
