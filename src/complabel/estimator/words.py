"""Prose as sparse rows, by scikit-learn's TF-IDF."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from complabel.data.tabular.columns import UNSPACED
from complabel.estimator.vocabulary import UNKNOWN, Vocabulary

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
