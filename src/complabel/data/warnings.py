"""Warnings about what is allowed in a user's data, but probably not meant."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from complabel.data.dataset import Dataset
from complabel.tables.ids import looks_like_id
from complabel.tables.labelling import NO_LABEL
from complabel.tables.table import listing

_LABEL_NAME = re.compile(
    r"(?<![a-z])(labels?|class(es)?|target|truth|complementary|candidates?|ruled.?out)(?![a-z])|^(y|not)$",
    re.IGNORECASE,
)
SAMPLE = 5_000  # rows that are compared with their labels
_FEW_ROWS = 10


def on_columns(names: Sequence[str], features: np.ndarray, truth: Sequence[str]) -> Iterator[str]:
    """Warn of features that give the class away: labels, and ids in a file that is sorted by class."""
    known = np.flatnonzero([name not in NO_LABEL for name in truth])
    rows = known[:: max(1, len(known) // SAMPLE)]
    classes, true = np.unique([truth[row] for row in rows], return_inverse=True)
    ruled_out = true[:, None] != np.arange(len(classes))
    suspects = {
        "ids": [
            name
            for name, values in zip(names, features.T, strict=True)
            if values.dtype.kind == "f" and looks_like_id(name, values)
        ],
        "labels": [
            name
            for name, values in zip(names, features[rows].T, strict=True)
            if looks_like_labels(name, values, ruled_out)
        ],
    }
    for kind, found in suspects.items():
        if found:
            yield (
                f"These columns look like {kind}, but are used as features: {listing(found)}. "
                "To leave one out, list it under `ignore`."
            )


def on_labels(dataset: Dataset) -> Iterator[str]:
    facts = dataset.facts()
    if not facts.unknown:
        usual = np.median(list(facts.train_counts.values()))
        rare = [
            f"{name} ({rows})"
            for name, rows in facts.train_counts.items()
            if rows < min(_FEW_ROWS, usual / 2)
        ]
        if rare:
            yield f"These classes have few or no rows, so a table says little about them: {listing(rare)}."
    if untested := [name for name, rows in (facts.test_counts or {}).items() if not rows]:
        yield f"These classes have no test row, so no accuracy counts them: {listing(untested)}."
    if dataset.ruled_out is None:
        return
    if never := [dataset.class_names[at] for at in np.flatnonzero(~dataset.ruled_out.any(axis=0))]:
        yield f"No row rules out these classes, so a model may predict them everywhere: {listing(never)}."
    known = np.flatnonzero(dataset.labels >= 0)
    if wrong := dataset.ruled_out[known, dataset.labels[known]].sum():
        yield f"{wrong:,} rows rule out their own true class. Their labels are used as they are."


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
