"""Columns that would give the class away: labels left behind, and ids in a file that is sorted by class."""

import re

import numpy as np

_LABEL_NAME = re.compile(
    r"(?<![a-z])(labels?|class(es)?|target|truth|complementary|candidates?|ruled.?out)(?![a-z])|^(y|not)$",
    re.IGNORECASE,
)
SAMPLE = 5_000  # rows that are compared with their labels
_FEW_ROWS = 10  # a class
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=Id$)")
_ID_WORDS = {"id", "uid", "uuid", "guid", "hash", "rowid", "itemid", "userid", "sampleid", "recordid"}
_ROW_NAMES = {"index", "idx", "row", "no", "nr", "key", "unnamed 0"}  # as whole names
_COUNTER_WORDS = {"index", "idx", "row", "no", "nr", "num", "number", "key"}  # but also "heat index"
_KEY_WORDS = {"ticket", "order", "invoice", "account", "customer", "case", "serial", "ref", "reference"}
_FEW_VALUES, _FEWEST_SERIALS = 100, 20
_SERIAL_DIGITS = range(6, 10)  # longer numbers are often seconds since 1970


def looks_like_labels(name: str, values: np.ndarray, ruled_out: np.ndarray) -> bool:
    """Named like labels; or a code for the class; or a code for a class that is ruled out. NaN is a gap."""
    rows = np.flatnonzero(~np.isnan(values))
    if not len(rows) or (values[rows] != values[rows].round()).any():
        return False
    if _LABEL_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)):
        return True
    size, (distinct, codes) = ruled_out.shape[1], np.unique(values[rows], return_inverse=True)
    if len(distinct) != size or size < 2 or len(rows) < _FEW_ROWS * size:
        return False
    denied = np.zeros((size, size))
    np.add.at(denied, codes, ruled_out[rows])
    allowed = np.bincount(codes)[:, None] - denied

    def spares_one(table: np.ndarray, share: float) -> bool:
        """Whether each value leaves the cell of another class nearly empty."""
        return len(set(table.argmin(1))) == size and table.min(1).sum() < share * table.sum() / size

    is_filled = (allowed > 0).sum() >= 0.9 * size * (size - 1)
    return bool(spares_one(denied, 0.05 * size / (size - 1)) or (is_filled and spares_one(allowed, 0.25)))


def is_id_name(name: str) -> bool:
    """Such as id, item_id, ItemId, ID_customer or _input_hash."""
    words = _words(name)
    return words[-1] in _ID_WORDS or words[0] == "id"


def looks_like_id(name: str, values: np.ndarray) -> bool:
    """Whether a column of numbers, in the order of the file, only names or counts its rows."""
    return _is_named_id(name, values[~np.isnan(values)]) or _counts_rows(values)


def is_in_doubt(name: str, values: np.ndarray) -> bool:
    """Whether the numbers look like ids under a name that could be a measurement's, such as `day`."""
    values = values[~np.isnan(values)]
    if _is_named_id(name, values) or not _are_whole(values):
        return False
    is_serial = _digits(values) in _SERIAL_DIGITS and len(np.unique(values)) > 0.98 * len(values)
    return is_serial or _counts_rows(values) or (_words(name)[-1] in _COUNTER_WORDS and _number_rows(values))


def _is_named_id(name: str, values: np.ndarray) -> bool:
    """The less clearly a name says so, the more the values must look like ids."""
    words = _words(name)
    if not _are_whole(values):
        return is_id_name(name) and len(values) > 1 and bool((np.diff(values) > 0).all())
    if is_id_name(name):
        return _are_varied(values) or _is_sorted(values)
    if " ".join(words) in _ROW_NAMES or name == "#":
        return _number_rows(values)
    if words[-1] not in _COUNTER_WORDS | _KEY_WORDS:
        return False
    is_serial = _digits(values) >= _SERIAL_DIGITS[0] and _are_varied(values)
    return is_serial or bool((np.diff(np.sort(values)) == 1).all())


def _are_varied(values: np.ndarray) -> bool:
    """Beyond 2**24, float32 makes one number of several."""
    return len(np.unique(values)) > min(_FEW_VALUES, len(values) / 20) or bool(values.min() > 2**24)


def _are_whole(values: np.ndarray) -> bool:
    """And not all the same."""
    return bool(len(values) and (values == values.round()).all() and values.min() < values.max())


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _counts_rows(values: np.ndarray) -> bool:
    is_long = len(values) > _FEW_VALUES and values[-1] - values[0] == len(values) - 1
    return bool(is_long and (np.diff(values) == 1).all())


def _number_rows(values: np.ndarray) -> bool:
    """Whether each row has a number of its own, or each short run of rows."""
    distinct = len(np.unique(values))
    return distinct == len(values) or (_is_sorted(values) and distinct > len(values) / 20)


def _digits(values: np.ndarray) -> int:
    """How many digits each of many whole numbers has, or 0 if they differ in that."""
    shortest, longest = (len(str(int(end))) for end in (values.min(), values.max()))
    return longest if shortest == longest and values.min() > 0 and len(values) >= _FEWEST_SERIALS else 0


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD_BREAK.split(name) if word] or [""]
