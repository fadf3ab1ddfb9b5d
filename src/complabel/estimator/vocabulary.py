"""The texts that a model knows, kept as hashes, so that its file shows none of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

UNKNOWN = -1


@dataclass(frozen=True)
class Vocabulary:
    salt: str  # so that no table of hashes serves for two models
    positions: dict[str, int]  # of the input that each hash stands for; several spellings may share one

    @classmethod
    def of(cls, positions: Mapping[str, int], source: object) -> "Vocabulary":
        """The salt is a hash of the texts and of figures from their `source`, so that a fit repeats."""
        salt = _hash(repr((sorted(positions), source)), "")
        # In the order of the hashes, which tells nothing.
        return cls(salt, dict(sorted((_hash(text, salt), at) for text, at in positions.items())))

    @cached_property
    def width(self) -> int:
        return max(self.positions.values(), default=UNKNOWN) + 1

    def find(self, text: str) -> int:
        return self.positions.get(_hash(text, self.salt), UNKNOWN)


def _hash(text: str, salt: str) -> str:
    return blake2b(text.encode(), digest_size=8, salt=salt.encode()).hexdigest()
