"""Yes and no: in a column of answers, and in columns that each stand for one ruled-out class."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from complabel.errors import ComplabelError, option
from complabel.tables import notation
from complabel.tables.classes import Classes
from complabel.tables.table import MISSING, Fields, fold

_USUAL = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "1.0", "accept"], 1),
    **dict.fromkeys(["no", "n", "false", "f", "0", "0.0", "reject"], -1),
    **dict.fromkeys(["ignore", "skip", "skipped"], 0),
}
MOST_CONFLICTS = 0.1  # of the labelled rows; beyond that, a class is missing or the column is the wrong one


def meanings_of(yes: Sequence[str], no: Sequence[str], skip: Sequence[str]) -> dict[str, int]:
    """The usual words, and the user's own, which overrule them."""
    own: dict[str, int] = {}
    for meaning, words in ((1, yes), (-1, no), (0, skip)):
        for word in words:
            if own.setdefault(fold(word), meaning) != meaning:
                raise ComplabelError(f"the answer {word!r} is given two meanings")
    return _USUAL | own


def usual_meaning(word: str) -> int:
    """1 for a word such as yes or TRUE, -1 for its opposite, and 0 for any other."""
    return _USUAL.get(fold(word), 0)


def read_answers(fields: Fields, meanings: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's 1 for yes, -1 for no or 0, and whether it has a word such as "skip"."""
    said = list(map(_word, fields.spellings))
    for field, word in zip(fields.spellings, said, strict=True):
        if word not in MISSING and word not in meanings:
            raise ComplabelError(
                f"{fields.place(field)}: expected yes or no, found {field[:40]!r}; "
                f"name other words with {option('yes')}, {option('no')} and {option('skip')}"
            )
    answers = np.array([meanings.get(word, 0) for word in said], np.int8)
    return answers[fields.codes], np.array([meanings.get(word) == 0 for word in said])[fields.codes]


def as_class_names(
    columns: Mapping[str, Fields], stated: Classes | None, meanings: dict[str, int]
) -> dict[str, Fields]:
    """If each column marks the rows that rule out the class in its name: columns with that name instead."""
    meanings = {"x": 1} | meanings
    said = {name: list(map(_word, each.spellings)) for name, each in columns.items()}
    found = [meanings.get(word) for word in set().union(*said.values()) - MISSING]
    if len(columns) < 2 or None in found or found.count(1) != 1:
        return {}
    signs = {name: np.array([meanings.get(word, 0) for word in each]) for name, each in said.items()}
    marks = np.column_stack([signs[name][each.codes] for name, each in columns.items()])
    has_yes, has_no = (marks > 0).any(1), (marks < 0).any(1)
    # The columns could also be several people's labels, of two classes that are named like answers.
    if has_no.any() and (has_yes & has_no).sum() <= MOST_CONFLICTS * (has_yes | has_no).sum():
        return {}
    names = list(columns)
    if not stated or None in map(stated.find, names):
        names = _without_affixes(names)
    if stated and None in map(stated.find, names):
        return {}
    return {
        column: Fields(["", name], (marked > 0).astype(np.int8), columns[column].where)
        for column, name, marked in zip(columns, names, marks.T, strict=True)
    }


def _word(field: str) -> str:
    """A list of one answer, as Argilla writes it, is that answer."""
    listed = notation.entries(field)
    return fold("".join(listed) if listed is not None and len(listed) < 2 else field)


def _without_affixes(names: list[str]) -> list[str]:
    """not_cat and not_cow give cat and cow: only whole words go."""
    split = [re.split(r"([\W_]+)", name) for name in names]
    for end in (0, -1):
        while min(map(len, split)) > 1 and len({parts[end] for parts in split}) == 1:
            for parts in split:
                parts.pop(end)
    return list(map("".join, split))
