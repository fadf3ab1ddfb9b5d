"""A table's entries as LaTeX, arranged in lines and cut into parts that fit a page."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil

from complabel.config.latex_style import LatexStyle, RawLatex
from complabel.results.summary import CellSummary, Summary
from complabel.results.tables import wording
from complabel.results.tables.latex_text import escape

# The most lines and columns of results in one part, and the columns of a longtable, which cannot be scaled.
_ACROSS_LIMITS = (30, 6, 4)
_DOWN_LIMITS = (12, 10, 6)
_PUBLISHED_LIMITS = (30, 3, 2)


@dataclass(frozen=True)
class Digits:
    """A numeric entry, still plain text so that it can be padded."""

    text: str
    emphasis: str = ""  # "bold" or "underline"


Entries = list[str | Digits]  # the strings are LaTeX


@dataclass(frozen=True)
class Part:
    """One tabular, as templates see it. A line is a list of entries."""

    columns: str
    spans: list[str]  # a line of headings over several columns each, or nothing
    span_rules: str
    head: list[list[str]]
    groups: list[list[list[str]]]  # a rule separates two groups of lines
    footnotes: list[str]


def as_latex(text: str | RawLatex) -> str:
    return " ".join(text.raw.split()) if isinstance(text, RawLatex) else escape(text)


def number_latex(text: str) -> str:
    return escape(text).replace(r"$\pm$", r"\,$\pm$\,")


def joined(style: LatexStyle, mean: str, spread: str) -> str:
    if not spread:
        return mean
    return f"{mean}±{spread}" if style.cell == "plus-minus" else f"{mean}({spread})"


class LatexGrid:
    def __init__(self, summary: Summary, style: LatexStyle) -> None:
        self.summary, self.table, self.style = summary, summary.table, style
        self.down = wording.methods_down(self.table)
        self.cells = {(cell.row, cell.column): cell for cell in summary.cells}
        self.totals = wording.summary_texts(summary, style)
        self.marks = {
            note: rf"\textsuperscript{{{mark}}}" for note, mark in wording.footnotes(self.table).items()
        }
        rows, columns = self.table.rows, self.table.columns
        self.titles = [self._heading(row.dataset, row.title) for row in rows]
        self.settings = [
            self._heading(row.classes, text) + self.marks.get(row.note, "")
            for row, text in zip(rows, wording.setting_texts(summary), strict=True)
        ]
        self.shows_settings = wording.shows_settings(self.table, style)
        # Without the settings' labels, the data sets name the rows, and take their footnotes' marks.
        self.row_names = self.settings
        if not self.shows_settings:
            self.row_names = [
                title + self.marks.get(row.note, "") for row, title in zip(rows, self.titles, strict=True)
            ]
        self.spans_data_sets = self.shows_settings and not wording.one_data_set(self.table)
        self.methods = [self._heading(column.method, column.heading) for column in columns]
        self.subheadings = [
            "" if each.method in style.headings else escape(each.subheading) for each in columns
        ]

    def parts(self) -> list[Part]:
        settings, methods = self._limits(*(_DOWN_LIMITS if self.down else _ACROSS_LIMITS))
        build = self._methods_down if self.down else self._methods_across
        return self._cut(build, self.style.max_settings or settings, self.style.max_methods or methods)

    def published_parts(self) -> list[Part]:
        """Here a result takes three columns, so the style's limits can only lower the usual ones."""
        settings, methods = self._limits(*_PUBLISHED_LIMITS)
        return self._cut(
            self._beside_published,
            min(settings, self.style.max_settings or settings),
            min(methods, self.style.max_methods or methods),
        )

    def scores(self, row: int, column: int) -> tuple[str, str]:
        if (cell := self.cells.get((row, column))) is None:
            return wording.NO_RESULT, ""
        return wording.score_texts(self.style, cell.mean, cell.std, len(cell.accuracies))

    def result(self, row: int, column: int) -> Digits:
        cell = self.cells.get((row, column))
        return Digits(joined(self.style, *self.scores(row, column)), self._emphasis(cell) if cell else "")

    def emphasised(self, digits: Digits) -> str:
        text = number_latex(digits.text)
        if not text or not digits.emphasis:
            return text
        if digits.emphasis == "underline":
            return rf"\underline{{\smash{{{text}}}\vphantom{{0}}}}"  # at one height, with brackets or without
        # The usual bold digits are wider than plain ones, and would push the point aside.
        return (
            rf"{{\fontseries{{b}}\selectfont {text}}}"
            if self.style.align == "point"
            else rf"\textbf{{{text}}}"
        )

    def footnotes(self, rows: Sequence[int]) -> list[str]:
        notes = dict.fromkeys(self.table.rows[row].note for row in rows)
        return [rf"{self.marks[note]}\,{escape(note)}" for note in notes if note]

    def _heading(self, key: str, default: str = "") -> str:
        return as_latex(self.style.headings.get(key, default or key))

    def _emphasis(self, cell: CellSummary) -> str:
        contenders = self.table.contenders
        if (
            self.style.emphasis == "best"
            and cell.column in contenders
            and len(contenders) >= self.table.fewest_methods
        ):
            rivals = (
                each for each in self.summary.cells if each.row == cell.row and each.column in contenders
            )
            better = {rival.mean for rival in rivals if rival.mean > cell.mean}
            return {0: "bold", 1: "underline"}.get(len(better), "")
        return "bold" if cell.bold and self.style.emphasis == "t-test" else ""

    def _limits(self, lines: int, columns: int, unscaled: int) -> tuple[int, int]:
        """The most settings and methods in one part, unless the style says otherwise."""
        if self.style.float == "longtable":
            lines, columns = max(len(self.table.rows), len(self.table.columns)), unscaled
        return (columns, lines) if self.down else (lines, columns)

    def _cut(self, build: Callable[[range, range], Part], settings: int, methods: int) -> list[Part]:
        counts = len(self.table.rows), len(self.table.columns)
        most = counts if self.style.float == "none" else (settings, methods)
        return [
            build(rows, columns)
            for rows in _blocks(counts[0], most[0])
            for columns in _blocks(counts[1], most[1])
        ]

    def _methods_across(self, rows: range, columns: range) -> Part:
        facts = list(map(self._heading, self._shown(wording.fact_headings(self.summary), self.style.sizes)))
        width = len(facts)
        head = [[*facts, *(self.methods[column] for column in columns)]]
        if any(self.subheadings[column] for column in columns):
            head.append([""] * width + [self.subheadings[column] for column in columns])
        groups: list[list[Entries]] = [
            [
                [
                    *self._facts(row, row == group[0], self.style.sizes),
                    *(self.result(row, c) for c in columns),
                ]
                for row in group
            ]
            for group in wording.groups(self.summary, rows)
        ]
        if totals := self._totals(rows):
            label = rf"\multicolumn{{{width}}}{{l}}{{%s}}"
            groups.append([[label % name, *(texts[c] for c in columns)] for name, texts in totals.items()])
        return self._part(rows, head, groups)

    def _methods_down(self, rows: range, columns: range) -> Part:
        totals = self._totals(rows)
        head = [[self._heading("Method"), *(self.row_names[row] for row in rows), *totals]]
        groups: list[list[Entries]] = []
        for column in columns:
            results, ends = [self.result(row, column) for row in rows], [t[column] for t in totals.values()]
            if self.style.cell == "plus-minus" or self.style.spread == "none":
                groups = groups or [[]]
                groups[0].append([self._full_name(column), *results, *ends])
                continue
            pairs = [(result, *self.scores(row, column)) for row, result in zip(rows, results, strict=True)]
            means = [replace(result, text=mean) for result, mean, _ in pairs]
            spreads = [replace(result, text=spread and f"({spread})") for result, _, spread in pairs]
            groups.append([[self.methods[column], *means, *ends]])
            if self.subheadings[column] or any(spread.text for spread in spreads):
                groups[-1].append([self.subheadings[column], *spreads, *[""] * len(ends)])
        data_sets = wording.groups(self.summary, rows) if self.spans_data_sets else []
        return self._part(rows, head, groups, [(self.titles[group[0]], len(group)) for group in data_sets])

    def _beside_published(self, rows: range, columns: range) -> Part:
        groups: list[list[Entries]]
        if self.down:
            labels, names = ["Method"], [self.row_names[row] for row in rows]
            if self.spans_data_sets:
                names = [f"{self.titles[row]} {self.settings[row]}" for row in rows]
            groups = [
                [
                    [self._full_name(c), *(each for row in rows for each in self._compared(row, c))]
                    for c in columns
                ]
            ]
        else:
            labels = self._shown(wording.fact_headings(self.summary), sizes=False)
            names = list(map(self._full_name, columns))
            groups = [
                [
                    [
                        *self._facts(row, row == group[0], sizes=False),
                        *(e for c in columns for e in self._compared(row, c)),
                    ]
                    for row in group
                ]
                for group in wording.groups(self.summary, rows)
            ]
        head = [list(map(self._heading, labels + wording.PUBLISHED_HEADINGS * len(names)))]
        return self._part(
            rows, head, groups, [(name, len(wording.PUBLISHED_HEADINGS)) for name in names], len(labels)
        )

    def _compared(self, row: int, column: int) -> list[Digits]:
        places = [(cell.row, cell.column) for cell in self.table.cells]
        theirs = self.table.presentation.published[places.index((row, column))]
        gap = f"{self.cells[row, column].mean - theirs['mean']:+z.{self.style.decimals}f}".replace("-", "−")
        scores = wording.score_texts(self.style, **theirs), self.scores(row, column)
        return [*(Digits(joined(self.style, *texts)) for texts in scores), Digits(gap)]

    def _facts(self, row: int, opens_group: bool, sizes: bool) -> list[str]:
        title = self.titles[row] if self.shows_settings else self.row_names[row]
        counts = wording.fact_texts(self.summary, row, opens_group)[2:]
        return self._shown([title if opens_group else "", self.settings[row], *counts], sizes)

    def _shown(self, facts: list[str], sizes: bool) -> list[str]:
        """Choose from what stands under the fact headings."""
        dataset, setting, *counts = facts
        return [dataset, *([setting] if self.shows_settings else []), *(counts if sizes else [])]

    def _full_name(self, column: int) -> str:
        return f"{self.methods[column]} {self.subheadings[column]}".strip()

    def _totals(self, rows: range) -> dict[str, Entries]:
        """The summary rows by heading, for the part that holds the last setting."""
        if rows.stop < len(self.table.rows):
            return {}
        return {
            self._heading(wording.SUMMARY_HEADINGS[kind]): [
                escape(text) if kind == "record" else Digits(text) for text in texts
            ]
            for kind, texts in self.totals.items()
        }

    def _part(
        self,
        rows: range,
        head: list[list[str]],
        groups: list[list[Entries]],
        spans: Sequence[tuple[str, int]] = (),
        before_spans: int = 1,
    ) -> Part:
        """Assemble one tabular. `spans` are headings with the number of columns under each."""
        width, first, rules = len(head[0]), before_spans + 1, ""
        for _, count in spans:
            rules += rf"\cmidrule(lr){{{first}-{first + count - 1}}}"
            first += count
        over = [rf"\multicolumn{{{count}}}{{c}}{{{name}}}" for name, count in spans]
        lines = [line for group in groups for line in group]
        return Part(
            columns="l" + "c" * (width - 1),
            spans=[""] * before_spans + over + [""] * (width + 1 - first) if spans else [],
            span_rules=rules,
            head=head,
            groups=[[self._finished(line, lines) for line in group] for group in groups],
            footnotes=self.footnotes(rows),
        )

    def _finished(self, line: Entries, lines: list[Entries]) -> list[str]:
        """Pad and emphasise a line. Columns count from the right, since a summary's label spans several."""
        entries = []
        for index, entry in enumerate(line, -len(line)):
            if isinstance(entry, str):
                entries.append(entry)
            elif self.style.align == "point" and entry.text:
                column = [other[index] for other in lines if len(other) >= -index]
                left, right = _padding(entry.text, [each.text for each in column if isinstance(each, Digits)])
                entries.append(left + self.emphasised(entry) + right)
            else:
                entries.append(self.emphasised(entry))
        return entries


def _blocks(count: int, most: int) -> list[range]:
    """As few blocks as the limit allows, of about equal size."""
    size = ceil(count / ceil(count / most))
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _padding(text: str, column: list[str]) -> list[str]:
    """Invisible characters for each side of the point, which make all entries of a column equally wide."""
    pads = []
    for side, own in enumerate(_sides(text)):
        widest: Counter[str] = Counter()
        for other in column:
            widest |= _sides(other)[side]
        missing = "".join(sorted((widest - own).elements()))
        pads.append(rf"\phantom{{{number_latex(missing)}}}" if missing else "")
    return pads


def _sides(text: str) -> tuple[Counter[str], Counter[str]]:
    """The characters up to the end of the whole number, and the rest. Digits are alike, and so are signs."""
    alike = re.sub(r"[0-9]", "0", text).replace("−", "+")
    whole = re.match(r"[^0]*0*", alike)
    assert whole
    return Counter(whole[0]), Counter(alike[whole.end() :])
