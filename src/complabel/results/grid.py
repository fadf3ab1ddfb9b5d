"""What stands where in a table. LaTeX, Markdown and CSV each only write this grid down."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from math import sqrt
from statistics import fmean
from typing import Any, NamedTuple

from complabel.config.latex_style import DEFAULT_STYLE, LatexStyle
from complabel.results.compare import mean_ranks
from complabel.results.summary import CellSummary, Summary

NO_RESULT = "–"
SUMMARY_HEADINGS = {"mean": "Mean", "rank": "Mean rank", "record": "Win/tie/loss"}
PUBLISHED_HEADINGS = ["Published", "Reproduced", "Gap"]
_SIZE_HEADINGS = ["Dim", "# train", "# test"]
FIXED_HEADINGS = [
    *("Dataset", "Class", "Setting", "Method"),
    *_SIZE_HEADINGS,
    *SUMMARY_HEADINGS.values(),
    *PUBLISHED_HEADINGS,
]


class Arranged(NamedTuple):
    """Some settings and methods, turned the way that the table runs."""

    labels: list[str]  # the headings of the columns that name a line
    names: list[str]  # one for each setting or method across the top
    groups: list[list[list[Any]]]  # of lines; a rule may separate two groups


class Grid:
    """A table's headings in one format, which `escape` writes, and its numbers as plain text.

    `mark` is the pattern for a footnote's mark in that format.
    """

    def __init__(
        self,
        summary: Summary,
        style: LatexStyle = DEFAULT_STYLE,
        escape: Callable[[Any], str] = str,
        mark: str = "",
    ) -> None:
        self.summary, self.table, self.style, self.escape = summary, summary.table, style, escape
        rows, columns, sizes = self.table.rows, self.table.columns, summary.rows
        self.down = self.table.layout == "methods-down"
        self.one_data_set = len({row.dataset for row in rows}) == 1
        self.counts_all_classes = all(facts.train_rows for facts in sizes)
        # The labels take the paper's notation only if all of them describe the classes.
        self.names_classes = all(map(_names_classes, [r.classes for r in rows], [f.n_classes for f in sizes]))
        self.labels = [_in_notation(row.printed) if self.names_classes else row.printed for row in rows]
        # Marks run from a to z, then aa, bb and so on. Digits would read as powers.
        notes = enumerate(dict.fromkeys(row.note for row in rows if row.note))
        self.marks = {note: mark.format(chr(ord("a") + n % 26) * (1 + n // 26)) for n, note in notes}
        self.titles = [self.heading(row.dataset, row.title) for row in rows]
        self.settings = [
            self.heading(row.classes, label) + self.marks.get(row.note, "")
            for row, label in zip(rows, self.labels, strict=True)
        ]
        self.methods = [self.heading(column.method, column.heading) for column in columns]
        self.subheadings = [
            "" if each.method in style.headings else escape(each.subheading) for each in columns
        ]

    def heading(self, key: str, default: str = "") -> str:
        return self.escape(self.style.headings.get(key, default or key))

    @cached_property
    def shows_settings(self) -> bool:
        """Whether the settings' labels are printed. One that every row has is left to the caption."""
        rows, label = self.table.rows, self.table.rows[0].classes
        if any(row.classes != label for row in rows) or label in self.style.headings:
            return True
        # The tables with departures keep the paper's form.
        return label != "all" and (len(rows) == 1 or not self.table.protocol)

    @property
    def spans_data_sets(self) -> bool:
        """Whether a setting across the top needs its data set's name too."""
        return self.shows_settings and not self.one_data_set

    def row_name(self, row: int) -> str:
        """Without the settings' labels, the data sets name the rows, and take their footnotes' marks."""
        mark = self.marks.get(self.table.rows[row].note, "")
        return self.settings[row] if self.shows_settings else self.titles[row] + mark

    def cell(self, row: int, column: int) -> CellSummary:
        return self.summary.cells[self.table.index(row, column)]

    def numbers(self, mean: float, std: float | None, trials: int | None) -> tuple[str, str]:
        """Write a mean and its spread, which is empty if it is unwanted or unknown."""
        spreads = {"std": std, "se": std / sqrt(trials) if std is not None and trials else None, "none": None}
        spread, decimals = spreads[self.style.spread], self.style.decimals
        return f"{mean:.{decimals}f}", "" if spread is None else f"{spread:.{decimals}f}"

    def scores(self, row: int, column: int) -> tuple[str, str]:
        cell = self.cell(row, column)
        return self.numbers(cell.mean, cell.std, len(cell.accuracies))

    def emphasis(self, row: int, column: int) -> str:
        """Return "bold", "underline" or nothing."""
        cell, contenders = self.cell(row, column), self.table.contenders
        if (
            self.style.emphasis == "best"
            and column in contenders
            and len(contenders) >= self.table.fewest_methods
        ):
            better = {mean for mean in self.summary.means[row] if mean > self.table.measure.sign * cell.mean}
            return {0: "bold", 1: "underline"}.get(len(better), "")
        return "bold" if cell.bold and self.style.emphasis == "t-test" else ""

    @cached_property
    def rival(self) -> int:
        """The column that wins and losses are counted against."""
        return [column.method for column in self.table.columns].index(self.style.against or "")

    @cached_property
    def totals(self) -> dict[str, list[str]]:
        """The summary rows that the style asks for, each with an entry for every method."""
        summary, table, found = self.summary, self.table, dict[str, dict[int, str]]()
        for kind in self.style.summary:
            if kind == "mean":  # settings count equally, whatever their number of trials
                means = (fmean(cell.mean for cell in summary.column(column)) for column in table.methods)
                found[kind] = dict(enumerate(f"{mean:.{self.style.decimals}f}" for mean in means))
            else:
                ranks = zip(table.contenders, mean_ranks(summary.means), strict=True)
                found[kind] = {column: f"{rank:.2f}" for column, rank in ranks}
        if self.style.against:
            others = (column for column in table.contenders if column != self.rival)
            found["record"] = {c: "/".join(map(str, summary.wins_ties_losses(c, self.rival))) for c in others}
        return {kind: [texts.get(each, NO_RESULT) for each in table.methods] for kind, texts in found.items()}

    def groups(self, rows: Sequence[int]) -> list[list[int]]:
        """Cut the rows wherever the data set or its dimension changes."""
        runs = groupby(rows, lambda row: (self.table.rows[row].dataset, self.summary.rows[row].dim))
        return [list(group) for _, group in runs]

    def arranged(
        self, rows: range, columns: range, entries: Callable[[int, int], list[Any]], sizes: bool
    ) -> Arranged:
        """Lay out the `entries` of each cell, with a line for each method or for each setting."""
        methods = {each: f"{self.methods[each]} {self.subheadings[each]}".strip() for each in columns}
        if self.down:
            names = [f"{self.titles[row]} " * self.spans_data_sets + self.row_name(row) for row in rows]
            lines = [[methods[each], *(e for row in rows for e in entries(row, each))] for each in columns]
            return Arranged([self.heading("Method")], names, [lines])

        def shown(dataset: str, setting: str, *counts: str) -> list[str]:
            return [dataset, *([setting] if self.shows_settings else []), *(counts if sizes else [])]

        def line(row: int, opens_group: bool) -> list[Any]:
            title = self.titles[row] if self.shows_settings else self.row_name(row)
            title, dim = (title, str(self.summary.rows[row].dim)) if opens_group else ("", "")
            results = (entry for column in columns for entry in entries(row, column))
            return [*shown(title, self.settings[row], dim, *self._sizes(row)), *results]

        labels = shown("Dataset", "Class" if self.names_classes else "Setting", *_SIZE_HEADINGS)
        groups = [[line(row, row == group[0]) for row in group] for group in self.groups(rows)]
        return Arranged(list(map(self.heading, labels)), list(methods.values()), groups)

    def listed(self) -> Iterator[tuple[CellSummary, dict[str, str]]]:
        """Give each cell with its line in the CSV files, by column."""
        for cell in self.summary.cells:
            yield (
                cell,
                {
                    **self.table.place(cell.row, cell.column)._asdict(),
                    "reading": self.table.reading,
                    "metric": self.table.metric,
                    "mean": f"{cell.mean:.6f}",
                    "std": "" if cell.std is None else f"{cell.std:.6f}",
                    "trials": str(len(cell.accuracies)),
                    "bold": "true" if cell.bold else "false",
                    "p_value": "" if cell.p_value is None else f"{cell.p_value:.6g}",
                    "holm_p_value": "" if cell.holm_p_value is None else f"{cell.holm_p_value:.6g}",
                    "diverged": str(cell.diverged),
                },
            )

    def _sizes(self, row: int) -> list[str]:
        """Count the training and test rows of one class, or all those of a split that ignores the classes."""
        facts = self.summary.rows[row]
        train, test, ordinary = facts.train_per_class, facts.test_per_class, facts.ordinary_per_class
        if facts.train_rows:
            train, test, ordinary = facts.train_rows, facts.test_rows, ordinary * facts.n_classes
        whose = " in all" if facts.train_rows and not self.counts_all_classes else ""
        return [f"{ordinary}/{train - ordinary}{whose}" if ordinary else f"{train}{whose}", f"{test}{whose}"]


def _names_classes(label: str, n_classes: int) -> bool:
    """Whether a label is the classes' count, range (SATIMAGE's skips a number), list or a word for them."""
    if span := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", label):
        return int(span[2]) - int(span[1]) + 1 in (n_classes, n_classes + 1)
    is_list = "," not in label and len(label.split()) == n_classes
    return is_list or label in (str(n_classes), "even", "odd", "all")


def _in_notation(label: str) -> str:
    if label.isdigit():
        return f"{label} cls"
    return f"{label} #" if label in ("even", "odd") else re.sub(r"^([0-9]+)-([0-9]+)$", r"\1 ∼ \2", label)
