"""A feature as a model file holds it."""

from dataclasses import asdict
from typing import Any

import numpy as np

from complabel.estimator.encoding import Feature
from complabel.estimator.stored_checks import floats, require
from complabel.estimator.words import Words


def pack(feature: Feature) -> dict[str, Any]:
    return asdict(feature)


def unpack(saved: dict[str, Any]) -> Feature:
    name, fill, categories = saved["name"], saved["fill"], saved["categories"]
    fill = tuple(map(float, fill)) if isinstance(fill, list) else float(fill)
    layout, words = saved.get("layout"), saved.get("words")
    if words:
        words = Words(tuple(words["names"]), tuple(words["rarities"]))
        floats(np.array(words.rarities), (len(set(words.names)),))
    texts = name, layout or "", *(categories or ()), *(words.names if words else ())
    require(all(isinstance(text, str) for text in texts) and bool(np.isfinite(fill).all()))
    return Feature(name, fill, None if categories is None else tuple(categories), layout, words)
