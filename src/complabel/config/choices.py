"""The words that some keys choose from. Training jobs import this, so it needs no pydantic."""

from typing import Literal

Engine = Literal["auto", "fused", "torch", "plain"]
Validation = Literal[
    "hits", "covering", "zero-one", "zero-one-pc", "zero-one-ova", "zero-one-ml", "scel", "oracle"
]
Optimiser = Literal["adam", "adamw", "sgd"]
Schedule = Literal["constant", "step", "cosine"]
