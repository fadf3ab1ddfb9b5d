"""The categories of a text column, and the other spellings by which a model knows them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from complabel.data.tabular.answers import usual_meaning
from complabel.data.tabular.classes import bare
from complabel.data.tabular.table import NEVER_A_NAME, fold
from complabel.estimator.vocabulary import UNKNOWN, Vocabulary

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
