"""From rows of numbers to class scores, without torch. The classifier and saved models both use this."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from complabel.arrays import blocks
from complabel.classifier.neighbours import Neighbours
from complabel.classifier.scaling import Scaling
from complabel.classifier.trees import Trees
from complabel.training.networks import Decoder, Network


@dataclass(frozen=True)
class Mix:
    """The scores are a sum of the learners' scores, each times its factor."""

    network_factor: float
    others: tuple[tuple[float, Trees | Neighbours | Network], ...]  # a network here copies neighbours


@dataclass(frozen=True)
class Predictor:
    scaling: Scaling
    network: Network | None
    decoder: Decoder | None = None
    mix: Mix | None = None

    def __call__(self, x: Any) -> np.ndarray:
        return np.concatenate([self._scores(self.scaling(block)) for block in blocks(x)])

    def _scores(self, scaled: Any) -> np.ndarray:
        scores = self.network(scaled) if self.network else np.zeros(())
        if self.mix:
            others = (factor * learner(scaled) for factor, learner in self.mix.others)
            return sum(others, self.mix.network_factor * scores)
        return self.decoder(scores) if self.decoder else scores


def probabilities(scores: np.ndarray) -> np.ndarray:
    return softmax(scores.astype(float), axis=1)
