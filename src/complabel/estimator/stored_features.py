"""A feature as a model file holds it."""

from dataclasses import asdict
from typing import Any

import numpy as np

from complabel.estimator.categories import in_any_case
from complabel.estimator.encoding import Feature
from complabel.estimator.stored_checks import floats, require
from complabel.estimator.vocabulary import Vocabulary
from complabel.estimator.words import RULES, Words


def pack(feature: Feature) -> dict[str, Any]:
    return asdict(feature)


def unpack(saved: dict[str, Any]) -> Feature:
    saved = saved if "known" in saved else _migrated(saved)
    name, fill, layout, unit = (saved[key] for key in ("name", "fill", "layout", "unit"))
    fill = tuple(map(float, fill)) if isinstance(fill, list) else float(fill)
    categories, words = saved["categories"] and _vocabulary(saved["categories"]), saved["words"]
    if words:
        words = Words(_vocabulary(words["vocabulary"]), tuple(words["rarities"]), words["rule"])
        floats(np.array(words.rarities), (words.vocabulary.width,))
        require(words.rule in RULES)
    require(all(isinstance(text, str) for text in (name, layout or "", unit or "")))
    require(bool(np.isfinite(fill).all()) and 0 <= saved["filled"] <= 1 and 0 <= saved["known"] <= 1)
    return Feature(name, fill, categories, layout, words, unit, saved["filled"], saved["known"])


def _vocabulary(saved: dict[str, Any]) -> Vocabulary:
    vocabulary = Vocabulary(saved["salt"], saved["positions"])
    require(all(type(at) is int and at >= 0 for at in vocabulary.positions.values()))
    vocabulary.find("")  # fails on a salt that is none
    return vocabulary


def _migrated(old: dict[str, Any]) -> dict[str, Any]:
    """Formats 1 to 3 hold plain text, and nothing by which to refuse a column."""
    new = {"layout": None, "words": None, **old, "unit": None, "filled": 0.0, "known": 0.0}
    if old["categories"] is not None:
        new["categories"] = asdict(Vocabulary.of(in_any_case(old["categories"]), old))
    if words := old.get("words"):
        vocabulary = Vocabulary.of({word: at for at, word in enumerate(words["names"])}, old)
        new["words"] = asdict(Words(vocabulary, words["rarities"], "letters"))
    return new
