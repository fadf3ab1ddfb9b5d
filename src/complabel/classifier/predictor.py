"""From rows of numbers to class scores, without torch. The classifier and saved models both use this."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import softmax

from complabel.arrays import blocks
from complabel.training.networks import Decoder, Network, centre_and_scale

Scorer = Callable[[Any], np.ndarray]  # scaled rows, dense or sparse -> scores [n, K]
CLIP = 5.0  # standard deviations
_FAR = 20.0  # wild values are this many median deviations out, or 13 standard deviations of a normal law
_SAMPLE = 20_000  # rows from which a column's usual range is judged


@dataclass(frozen=True)
class Scaling:
    """Standardising that gap codes such as 999999 and other wild values cannot wreck.

    A learner reads (x - centre) / scale, clipped to ±limit. Each has one entry a column. Limits and sizes
    are rounded, since a saved model would otherwise show the values of single rows.
    """

    centre: np.ndarray
    scale: np.ndarray
    limit: np.ndarray

    @classmethod
    def of(cls, x: Any, tight: bool, has_words: bool = False) -> "Scaling":
        """Wild values have no say, and are clipped. With `tight`, so are all others beyond `CLIP`.

        With `has_words`, sparse columns within ±1 stay as they are, which keeps the weights of TF-IDF.
        """
        if issparse(x):
            return cls._of_sparse(x, tight, has_words)
        centre, scale = centre_and_scale(x)
        low, high = x.min(0), x.max(0)
        sample = np.vstack([x[:: 1 + len(x) // _SAMPLE], low, high])
        room = np.full(x.shape[1], _FAR)
        for column, (start, end) in enumerate(map(_usual_range, sample.T)):
            if low[column] < start or high[column] > end:
                values = x[:, column]
                values = values[(start <= values) & (values <= end)]
                (centre[column],), (scale[column],) = centre_and_scale(values[:, None])
                low[column], high[column], room[column] = values.min(), values.max(), CLIP
        furthest = np.maximum(high - centre.astype(float), centre.astype(float) - low) / scale
        limit = np.full_like(room, CLIP) if tight else np.maximum(room, np.ceil(furthest * 1.001))
        return cls(centre, scale, limit.astype(np.float32))

    @classmethod
    def _of_sparse(cls, x: Any, tight: bool, has_words: bool) -> "Scaling":
        """Centring would fill a column's zeros, so one that is mostly zeros is only divided by a size."""
        x, scale = x.tocsc(), np.ones(x.shape[1], np.float32)
        is_filled = np.diff(x.indptr) > x.shape[0] / 2
        if has_words:
            largest = abs(x).max(0).toarray().ravel()
            scale[:], is_filled = np.maximum(largest, 1), is_filled & (largest > 1)
        else:
            scale[:] = [_size(values) or 1 for values in np.split(x.data, x.indptr[1:-1])]
        scale = np.exp2(np.ceil(np.log2(scale)).clip(max=127))  # a power of two that float32 holds
        scaling = cls(np.zeros_like(scale), scale, np.full_like(scale, CLIP))
        for name, values in vars(cls.of(x[:, is_filled].toarray(), tight)).items():
            getattr(scaling, name)[is_filled] = values
        return scaling

    def __call__(self, x: Any, in_place: bool = False) -> Any:
        """Use the result: with `in_place`, sparse rows may still be copied."""
        centre = self.centre
        if issparse(x) and centre.any():
            x = x - csr_array(np.ones((x.shape[0], 1), np.float32)) @ csr_array(centre[None])
            centre = np.zeros_like(centre)
        x = x if in_place else x.copy()
        parts = [(x.data, x.indices)] if issparse(x) else ((block, slice(None)) for block in blocks(x))
        for values, columns in parts:
            with np.errstate(over="ignore"):
                values -= centre[columns]
                values /= self.scale[columns]
            np.clip(values, -self.limit[columns], self.limit[columns], out=values)
        return x


def _size(values: np.ndarray) -> float:
    """The root mean square of the usual values."""
    if not len(values):
        return 0.0
    start, end = _usual_range(values)
    return float(np.sqrt(np.mean(values[(start <= values) & (values <= end)].astype(float) ** 2)))


def _usual_range(values: np.ndarray) -> tuple[float, float]:
    """Judged on the distinct values, so that a code counts once, however many gaps it fills."""
    distinct = np.unique(values).astype(float)
    middle = (len(distinct) - 1) // 2
    distances = np.abs(distinct - distinct[middle])
    reach = _FAR * np.partition(distances, middle)[middle]
    # Many far values are not wild, but a second cluster.
    if not reach or (distances > reach).sum() > max(2, len(distinct) / 10):
        return -np.inf, np.inf
    return distinct[middle] - reach, distinct[middle] + reach


@dataclass(frozen=True)
class Mix:
    """The scores are a sum of the learners' scores, each times its factor."""

    network_factor: float
    others: tuple[tuple[float, Scorer], ...]  # trees, neighbours, or a network that copies neighbours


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
