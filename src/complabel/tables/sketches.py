"""A few hashes of a text, of which a near-copy shares some and another text none (MinHash; Broder 1997).

Saved models hold such sketches, so they must stay as they are. A row of zeros stands for no sketch.
"""

import re
from collections.abc import Sequence
from typing import Any
from zlib import crc32

import numpy as np
from scipy.sparse import issparse

_BANDS = 16
_PHRASE = 3  # words
# In scripts without spaces, each sign counts as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]|\w+")
_MOST_DENSITY = 0.02  # of a matrix of words


def sketch_texts(texts: Sequence[str]) -> np.ndarray:
    """Texts that share 70% of their phrases share a hash in 99 cases of 100."""
    positions = {text: at for at, text in enumerate(dict.fromkeys(texts))}
    phrases = [_phrases(words_of(text)) for text in positions]
    sketches = _sketch(np.concatenate(phrases), np.array(list(map(len, phrases))), depth=4)
    return sketches[[positions[text] for text in texts]]


def sketch_rows(x: Any) -> np.ndarray:
    """The same for a sparse matrix of words, where it takes 85% of them. Other matrices get no hashes."""
    if not issparse(x) or x.nnz > _MOST_DENSITY * x.shape[0] * x.shape[1]:
        return np.zeros((x.shape[0], 0), np.uint64)
    return _sketch(x.indices.astype(np.uint64), np.diff(x.indptr), depth=8)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def hash_factors(count: int) -> np.ndarray:
    """Odd numbers that look random. NumPy does not promise to keep its own random streams."""
    return _mixed(np.arange(1, count + 1, dtype=np.uint64)) | np.uint64(1)


def _phrases(words: list[str]) -> np.ndarray:
    runs = zip(*(words[start:] for start in range(_PHRASE)), strict=False)
    return np.array([crc32(" ".join(run).encode()) for run in runs], np.uint64)


def _sketch(members: np.ndarray, sizes: np.ndarray, depth: int) -> np.ndarray:
    """For sets that follow each other in `members`. Each band sums a set's least hash under `depth` keys."""
    sketches, filled = np.zeros((len(sizes), _BANDS), np.uint64), sizes > 0
    starts, members = (sizes.cumsum() - sizes)[filled], _mixed(members + np.uint64(1))
    for at, factor in enumerate(hash_factors(_BANDS * depth)):
        sketches[filled, at // depth] += _mixed(np.minimum.reduceat(members * factor, starts))
    return sketches


def _mixed(values: np.ndarray) -> np.ndarray:
    """SplitMix64's scrambling."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        values = (values ^ values >> np.uint64(shift)) * np.uint64(factor)
    return values
