"""Telling ids from features. In a file that is sorted by class, an id would give the class away."""

import re

import numpy as np

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=Id$)")
_ID_WORDS = {"id", "uid", "uuid", "guid", "hash", "rowid", "itemid", "userid", "sampleid", "recordid"}
_COUNTER_WORDS = {"index", "idx", "row", "no", "nr", "num", "number", "key"}  # but also "heat index"
_FEW_VALUES = 100


def is_id_name(name: str) -> bool:
    """Such as id, item_id, ItemId, ID_customer or _input_hash."""
    words = _words(name)
    return words[-1] in _ID_WORDS or words[0] == "id"


def looks_like_id(name: str, values: np.ndarray) -> bool:
    """Whether a column of numbers, in the order of the file, only names or counts its rows."""
    is_counter = _words(name)[-1] in _COUNTER_WORDS or name.lower() in ("unnamed: 0", "#")
    if not is_id_name(name) and not is_counter:
        return len(values) > _FEW_VALUES and values[-1] - values[0] == len(values) - 1 and _counts(values)
    values = values[~np.isnan(values)]
    steps, distinct = np.diff(values), len(np.unique(values))
    if distinct < 2 or (steps > 0).all():
        return distinct >= 2
    if (values != values.round()).any():
        return False
    is_sorted, is_varied = bool((steps >= 0).all() or (steps <= 0).all()), distinct > len(values) / 20
    if is_counter:
        return distinct == len(values) or (is_sorted and is_varied)
    return is_sorted or is_varied or distinct > _FEW_VALUES


def _counts(values: np.ndarray) -> bool:
    return bool((np.diff(values) == 1).all())


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD_BREAK.split(name) if word] or [""]
