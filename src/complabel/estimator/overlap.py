"""Recognising the rows that a model was trained on, so that they stay out of later estimates."""

import hashlib
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import issparse

_TELLING = 0.05  # if more new rows than this equal a training row by chance, a match says little


def fingerprints(x: Any) -> np.ndarray:
    if issparse(x):
        entries = np.column_stack([x.indices, x.data]).astype(np.float32)
        x = (entries[start:end] for start, end in pairwise(x.indptr))
    digests = (hashlib.blake2b((row + 0).tobytes(), digest_size=8).digest() for row in x)  # + 0: no -0.0
    return np.frombuffer(b"".join(digests), "<u8")


def fresh_rows(matching: np.ndarray, items: np.ndarray, chance: float) -> tuple[np.ndarray, list[str]]:
    """Which rows to use, given those that equal a training row and the share of held-out rows that did."""
    everything = np.ones_like(matching)
    if chance > _TELLING and matching.any():
        return everything, [
            "Rows repeat in this data, so training rows cannot be recognised. "
            "The estimate holds only if this file played no part in training."
        ]
    if matching.mean() <= 2 * chance:
        return everything, []
    matching = np.isin(items, items[matching])
    return ~matching, [f"Rows that the model was trained on, left out: {matching.sum():,}."]
