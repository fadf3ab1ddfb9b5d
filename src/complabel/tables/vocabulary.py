"""Categories and words, which a model knows only by their hashes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import blake2b
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from complabel.tables.classes import bare
from complabel.tables.columns import UNSPACED
from complabel.tables.labelling import usual_meaning
from complabel.tables.table import NEVER_A_NAME, fold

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


# A spelling is a value of its own if it has this many rows, and this share of all that differ only in case.
_COMMON_ROWS, _COMMON_SHARE = 10, 0.05
_GAPS = frozenset(map(fold, NEVER_A_NAME))


def count(texts: Sequence[str], codes: np.ndarray) -> Counter[str]:
    """By category. Spellings that differ only in case are one, unless each is common, like AA and Aa."""
    groups: dict[str, dict[str, int]] = {}
    for text, rows in zip(texts, np.bincount(codes).tolist(), strict=False):
        if rows:
            groups.setdefault(fold(text), {})[text] = rows
    counts: Counter[str] = Counter()
    for folded, spellings in groups.items():
        total = sum(spellings.values())
        least = max(_COMMON_ROWS, _COMMON_SHARE * total)
        common = {text: rows for text, rows in spellings.items() if rows >= least}
        counts.update(common if len(common) > 1 else {folded: total})
    return counts


def recurring(counts: Mapping[str, int]) -> Vocabulary:
    """The categories that occur more than once. A loose spelling counts if it fits only one of them."""
    names = sorted(text for text, rows in counts.items() if rows > 1)
    is_yes_or_no = all(usual_meaning(name) or name in _GAPS for name in names)
    loose = [(_answer if is_yes_or_no else _loose)(name) for name in names]
    uses = Counter(loose)
    others = {text: at for at, text in enumerate(loose) if uses[text] == 1}
    return Vocabulary.of(others | in_any_case(names), [counts[name] for name in names])


def in_any_case(names: Sequence[str]) -> dict[str, int]:
    return {fold(name): at for at, name in enumerate(names)} | {name: at for at, name in enumerate(names)}


def positions(known: Vocabulary, texts: Iterable[str]) -> np.ndarray:
    """The category of each text, by the closest spelling that is known."""

    def position(text: str) -> int:
        found = (known.find(spell(text)) for spell in (str, fold, _loose, _answer))
        return next((at for at in found if at != UNKNOWN), UNKNOWN)

    return np.array(list(map(position, texts)), int)


def _loose(text: str) -> str:
    """North East is North-East, and all gaps are one. The leading space sets this apart from a real name."""
    return " " if fold(text) in _GAPS else f" {bare(text)}"


def _answer(text: str) -> str:
    return f"  {meaning}" if (meaning := usual_meaning(text)) else _loose(text)


MOST_WORDS = 20_000
_FIRST_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]{2,}")


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """A word, a run of signs without spaces, and one sign. To Python, a vowel sign is no part of a word."""
    marks = "".join(each for each in map(chr, range(0x10000)) if unicodedata.category(each)[0] == "M")
    letter, sign = rf"[^\W{UNSPACED}]", rf"(?=\w)[{UNSPACED}][{marks}]*"
    word = rf"(?![a-z0-9_](?!{letter})){letter}+(?:[{marks}\u200c\u200d]+{letter}*)*"
    return re.compile(word), re.compile(f"(?:{sign})+"), re.compile(sign)


def _in_any_script(text: str) -> list[str]:
    """The words, but for lone letters from a to z and digits. Without spaces, each sign and pair of signs."""
    word, run, sign = _patterns()
    text = unicodedata.normalize("NFKC", text).casefold()
    words = word.findall(text)
    for signs in map(sign.findall, () if text.isascii() else run.findall(text)):
        words += [*signs, *map("".join, pairwise(signs))]
    return words


# Saved models name their rule, so a rule never changes.
RULES: dict[str, Callable[[str], list[str]]] = {
    "letters": lambda text: _FIRST_WORD.findall(text.lower()),
    "any script": _in_any_script,
}


@dataclass(frozen=True)
class Words:
    vocabulary: Vocabulary
    rarities: tuple[float, ...]  # the inverse document frequencies
    rule: str = "any script"

    @classmethod
    def of(cls, texts: Sequence[str]) -> tuple["Words", float]:
        """The commonest words that are in two or more texts, and the share of them to expect in a new one."""
        totals, spread = Counter[str](), Counter[str]()
        for words in map(_in_any_script, texts):
            totals.update(words)
            spread.update(set(words))
        recurring = sorted((-totals[word], word) for word, count in spread.items() if count > 1)
        names = sorted(word for _, word in recurring[:MOST_WORDS])
        rarities = np.log((1 + len(texts)) / (1 + np.array([spread[word] for word in names]))) + 1
        vocabulary = Vocabulary.of({word: at for at, word in enumerate(names)}, totals.total())
        safe = {word for word in names if spread[word] > 2}  # would be known without any one text
        shares = _shares(list(filter(None, texts)), _in_any_script, safe.__contains__)
        return cls(vocabulary, tuple(rarities.astype(np.float32).tolist())), float(shares.mean())

    def __call__(self, texts: Sequence[str]) -> csr_array:
        from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

        find, split = cache(self.vocabulary.find), RULES[self.rule]
        weights = TfidfVectorizer(
            analyzer=lambda text: map(find, split(text)),
            vocabulary=range(len(self.rarities)),
            sublinear_tf=True,
            dtype=np.float32,
        )
        weights.idf_ = np.array(self.rarities, np.float32)
        return csr_array(weights.transform(texts))

    def known_shares(self, texts: Sequence[str]) -> np.ndarray:
        """The share of each text's words that are known."""
        return _shares(texts, RULES[self.rule], cache(lambda word: self.vocabulary.find(word) != UNKNOWN))


def _shares(
    texts: Sequence[str], split: Callable[[str], list[str]], counts: Callable[[str], bool]
) -> np.ndarray:
    return np.array([sum(map(counts, words)) / max(len(words), 1) for words in map(split, texts)])
