"""A summary as a Markdown table, padded so that it also reads well in a terminal."""

import re
import unicodedata

from complabel.results.layout import Column, Row, Table
from complabel.results.summary import CellSummary, Summary
from complabel.results.tables import wording

# An underscore within a word and an ampersand that opens no entity are plain already, and read better so.
_MARKUP = re.compile(r"[\\|*`\[\]<>~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")


def render(summary: Summary) -> str:
    table = summary.table
    title, *rest = map(escape, wording.caption(summary))
    cells = {(cell.row, cell.column): cell for cell in summary.cells}
    results = [
        [_result(cells.get((row, column))) for column in range(len(table.columns))]
        for row in range(len(table.rows))
    ]
    grid = (_methods_down if wording.methods_down(table) else _methods_across)(summary, results)
    paragraphs = [
        "\n".join([f"**Table {escape(table.number)}.** {title}", *rest]),
        _aligned(grid),
        *(f"({mark}) {escape(note)}" for note, mark in wording.footnotes(table).items()),
    ]
    return "\n\n".join(paragraphs) + "\n"


def escape(text: str) -> str:
    """Write text as one line with no markup, and no control character that a terminal would obey."""
    printable = "".join(c if c.isprintable() else f"[U+{ord(c):04X}]" for c in " ".join(text.split()))
    return _MARKUP.sub(lambda match: "&lt;" if match[0] == "<" else "\\" + match[0], printable)


def _methods_across(summary: Summary, results: list[list[str]]) -> list[list[str]]:
    table = summary.table
    grid = [[*wording.fact_headings(summary), *map(_heading, table.columns)]]
    is_shown = wording.shows_settings(table)
    for group in wording.groups(summary, range(len(table.rows))):
        for row in group:
            title, classes, *sizes = map(escape, wording.fact_texts(summary, row, row == group[0]))
            mark = _mark(table, table.rows[row])
            grid.append([title if is_shown else title + mark, classes + mark, *sizes, *results[row]])
    return grid if is_shown else [[line[0], *line[2:]] for line in grid]


def _methods_down(summary: Summary, results: list[list[str]]) -> list[list[str]]:
    table, labels = summary.table, wording.setting_texts(summary)
    settings = [escape(label) + _mark(table, row) for row, label in zip(table.rows, labels, strict=True)]
    if not wording.shows_settings(table):
        settings = [escape(row.title) + _mark(table, row) for row in table.rows]
    elif not wording.one_data_set(table):
        settings = [f"{escape(row.title)} {text}" for row, text in zip(table.rows, settings, strict=True)]
    body = [
        [_heading(method), *(row[index] for row in results)] for index, method in enumerate(table.columns)
    ]
    return [["Method", *settings], *body]


def _heading(column: Column) -> str:
    return escape(f"{column.heading} {column.subheading}")


def _mark(table: Table, row: Row) -> str:
    return f" ({wording.footnotes(table)[row.note]})" if row.note else ""


def _result(cell: CellSummary | None) -> str:
    text = wording.NO_RESULT
    if cell:
        text = f"{cell.mean:.1f}" if cell.std is None else f"{cell.mean:.1f} ({cell.std:.1f})"
    # The trailing spaces keep plain digits in line with bold ones.
    return f"**{text}**" if cell and cell.bold else f"{text}  "


def _aligned(grid: list[list[str]]) -> str:
    """Write a table with its first column aligned left, and the others right."""
    widths = [max(3, *map(_width, column)) for column in zip(*grid, strict=True)]
    lines = []
    for entries in grid:
        pads = [" " * (width - _width(entry)) for entry, width in zip(entries, widths, strict=True)]
        lines.append([entries[0] + pads[0], *map(str.__add__, pads[1:], entries[1:])])
    lines.insert(1, [":" + "-" * (widths[0] - 1), *("-" * (width - 1) + ":" for width in widths[1:])])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _width(text: str) -> int:
    """How many columns the text takes in a terminal."""
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text if not unicodedata.combining(c)
    )
