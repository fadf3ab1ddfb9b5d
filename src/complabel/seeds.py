"""Named random streams: a draw depends on what it is for, never on what else is drawn."""

import hashlib
import json

import numpy as np


def stream(*names: object) -> np.random.Generator:
    """The generator that belongs to `names`, any values that JSON can hold."""
    digest = hashlib.sha256(json.dumps(names, sort_keys=True).encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest, "big")))
