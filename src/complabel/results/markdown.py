"""A summary as a Markdown table, padded so that it also reads well in a terminal."""

import re
import unicodedata

from complabel.results.caption import caption
from complabel.results.grid import Grid
from complabel.results.summary import Summary

# An underscore within a word and an ampersand that opens no entity are plain already, and read better so.
_MARKUP = re.compile(r"[\\|*`\[\]<>~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")


def render(summary: Summary) -> str:
    table, grid = summary.table, Grid(summary, escape=escape, mark=" ({})")

    def result(row: int, column: int) -> list[str]:
        mean, spread = grid.scores(row, column)
        text = f"{mean} ({spread})" if spread else mean
        return [f"**{text}**" if grid.emphasis(row, column) else f"{text}  "]  # so the digits stay in line

    title, *notes = map(escape, caption(grid))
    labels, names, groups = grid.arranged(table.settings, table.methods, result, sizes=True)
    paragraphs = [
        "\n".join([f"**Table {escape(table.number)}.** {title}", *notes]),
        _aligned([labels + names, *(line for group in groups for line in group)]),
        *(f"{mark.strip()} {escape(note)}" for note, mark in grid.marks.items()),
    ]
    return "\n\n".join(paragraphs) + "\n"


def escape(text: str) -> str:
    """Write text as one line with no markup, and no control character that a terminal would obey."""
    printable = "".join(c if c.isprintable() else f"[U+{ord(c):04X}]" for c in " ".join(text.split()))
    return _MARKUP.sub(lambda match: "&lt;" if match[0] == "<" else "\\" + match[0], printable)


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
