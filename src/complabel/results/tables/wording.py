"""The words that the LaTeX and Markdown tables share, as plain text for each to escape."""

import re
from collections.abc import Iterable
from itertools import groupby

from complabel.results.layout import Row, Table
from complabel.results.summary import CellSummary, RowFacts, Summary

FACT_HEADINGS = ["Dataset", "Class", "Dim", "# train", "# test"]
NO_RESULT = "–"
TEST_NAMES = {"paired": "paired t-test", "welch": "Welch t-test"}


def methods_down(table: Table) -> bool:
    return table.layout == "methods-down"


def one_data_set(table: Table) -> bool:
    return len({row.dataset for row in table.rows}) == 1


def caption(summary: Summary) -> list[str]:
    """The caption's sentences. Only the first begins with a user's text."""
    table = summary.table
    title = table.title.strip() or table.name
    sentences = [
        title if title.endswith((".", "?", "!")) else f"{title}.",
        *_statistics(table),
        *_key(summary),
    ]
    if table.departures:
        sentences.append(
            f"The “{table.reading}” reading departs from the paper's text: {'; '.join(table.departures)}."
        )
    else:
        sentences.append(f"The “{table.reading}” reading follows the paper's text.")
    diverged = sum(cell.diverged for cell in summary.cells)
    if diverged:
        runs = "run" if diverged == 1 else "runs"
        sentences.append(f"Selection left out {diverged} diverged {runs}.")
    return sentences


def classes_text(row: Row) -> str:
    if re.fullmatch(r"[0-9]+", row.classes):
        return f"{row.classes} cls"
    if re.fullmatch(r"[0-9]+-[0-9]+", row.classes):
        return row.classes.replace("-", " ∼ ")
    return f"{row.classes} #" if row.classes in ("even", "odd") else row.classes


def fact_texts(summary: Summary, index: int, opens_group: bool) -> list[str]:
    """A row's entries under FACT_HEADINGS."""
    row, facts = summary.table.rows[index], summary.rows[index]
    title, dim = (row.title, str(facts.dim)) if opens_group else ("", "")
    return [title, classes_text(row), dim, _train_text(facts), str(facts.test_per_class)]


def number_texts(cell: CellSummary | None) -> tuple[str, str]:
    """The mean, and the standard deviation in brackets if there is one."""
    if cell is None:
        return NO_RESULT, ""
    return f"{cell.mean:.1f}", "" if cell.std is None else f"({cell.std:.1f})"


def groups(summary: Summary, indices: Iterable[int]) -> list[list[int]]:
    """The rows, cut wherever the data set or its dimension changes."""
    runs = groupby(indices, lambda index: (summary.table.rows[index].dataset, summary.rows[index].dim))
    return [list(group) for _, group in runs]


def footnotes(table: Table) -> dict[str, str]:
    """Each distinct note with its mark: a to z, then aa, bb and so on. Digits would read as powers."""
    notes = dict.fromkeys(row.note for row in table.rows if row.note)
    return {note: chr(ord("a") + index % 26) * (1 + index // 26) for index, note in enumerate(notes)}


def _statistics(table: Table) -> list[str]:
    if table.trial_counts == [1]:
        return [
            "Test accuracy in per cent, from 1 trial.",
            "Bold marks the highest accuracy; one trial allows no t-test.",
        ]
    others = [f"{row.trials} for {row.classes}" for row in table.rows if row.trials not in (0, table.trials)]
    exceptions = f" ({'; '.join(dict.fromkeys(others))})" if others else ""
    return [
        f"Test accuracy in per cent: mean (standard deviation) of {table.trials} trials{exceptions}.",
        "Bold marks the best mean, and those that a two-sided "
        f"{TEST_NAMES[table.test]} at the {100 * table.level:g}% level does not separate from it.",
    ]


def _key(summary: Summary) -> list[str]:
    table = summary.table
    sentences = []
    if not methods_down(table):
        mixed = any(facts.ordinary_per_class for facts in summary.rows)
        kinds = " (with ordinary/complementary labels)" if mixed else ""
        sentences.append(
            f"“Dim” counts features, “# train” a class's training and validation rows{kinds}, "
            "and “# test” its test rows."
        )
    elif one_data_set(table) and table.rows[0].title not in table.title:
        sentences.append(f"The data set is {table.rows[0].title}.")
    if any(classes_text(row) == f"{row.classes} cls" for row in table.rows):
        sentences.append("“cls” gives the number of classes.")
    return sentences


def _train_text(facts: RowFacts) -> str:
    if facts.ordinary_per_class:
        return f"{facts.ordinary_per_class}/{facts.train_per_class - facts.ordinary_per_class}"
    return str(facts.train_per_class)
