"""Prose as sparse rows, by scikit-learn's TF-IDF."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from complabel.data.tabular.columns import UNSPACED

MOST_WORDS = 20_000


@dataclass(frozen=True)
class Words:
    names: tuple[str, ...]
    rarities: tuple[float, ...]  # the inverse document frequencies

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Words":
        """The commonest words that are in two or more texts."""
        try:
            fitted = _vectoriser(min_df=2, max_features=MOST_WORDS).fit(texts)
        except ValueError:  # there is none
            return cls((), ())
        return cls(tuple(fitted.get_feature_names_out()), tuple(fitted.idf_.tolist()))

    def __call__(self, texts: Sequence[str]) -> csr_array:
        return csr_array(self._fitted.transform(texts))

    @cached_property
    def _fitted(self) -> Any:
        vectoriser = _vectoriser(vocabulary=self.names)
        vectoriser.idf_ = np.array(self.rarities, np.float32)
        return vectoriser


def _vectoriser(**more: Any) -> Any:
    """Saved models depend on these settings."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    word = rf"[{UNSPACED}]|[^\W{UNSPACED}]{{2,}}"
    return TfidfVectorizer(token_pattern=word, sublinear_tf=True, dtype=np.float32, **more)
