"""Every cell as a LaTeX macro, so that a manuscript's prose cannot drift from its tables."""

import re
from collections.abc import Iterable
from typing import Any

from complabel.results.summary import Summary
from complabel.results.tables.latex import TEMPLATES, style_of
from complabel.results.tables.latex_grid import LatexGrid, joined, number_latex


def render(summaries: Iterable[Summary]) -> str:
    return TEMPLATES.get_template("cells.tex.j2").render(tables=map(_table, summaries))


def _table(summary: Summary) -> dict[str, Any]:
    table, grid = summary.table, LatexGrid(summary, style_of(summary))
    cells, totals = {}, {}
    for cell in summary.cells:
        mean, spread = grid.scores(cell.row, cell.column)
        key = _key(table.name, *table.place(cell.row, cell.column)[1:])
        cells[key] = number_latex(joined(grid.style, mean, spread)), mean, spread
    for kind, texts in grid.totals.items():
        for column, text in zip(table.columns, texts, strict=True):
            totals[_key(table.name, kind, column.label)] = number_latex(text)
    return {"name": _key(table.name), "reading": _key(table.reading), "cells": cells, "totals": totals}


def _key(*names: str) -> str:
    """Join names into the key that the macros look up, spelt so that TeX takes each character literally."""
    text = "|".join(" ".join(name.split()) for name in names)
    printable = "".join(c if c.isprintable() else f"[U+{ord(c):04X}]" for c in text)
    return re.sub(r"[\\%#{}^]", lambda m: r"\textbackslash " if m[0] == "\\" else "\\" + m[0], printable)
