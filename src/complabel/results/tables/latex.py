"""A summary as LaTeX, through the template in templates/ or a user's own. docs/tables.md lists the fields."""

import re
import traceback
from math import sqrt
from typing import Any

from jinja2 import PackageLoader, StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from complabel.config.latex_style import LatexStyle
from complabel.errors import ComplabelError
from complabel.results.summary import Summary
from complabel.results.tables import wording
from complabel.results.tables.latex_grid import LatexGrid, as_latex
from complabel.results.tables.latex_text import escape

FIELDS = ("name", "number", "label", "title", "caption", "notes", "style", "methods", "settings", "parts")
_BUILT_IN = "table.tex.j2"


def _line(entries: list[str]) -> str:
    line = " & ".join(entries).strip() + r" \\"
    return "{}" + line if line[0] in "([*" else line  # the rule or line end before it would take an argument


# Every field is LaTeX already, so a template cannot let a user's text through unescaped.
# A supplement brings its authors' template, which must not be able to run code.
TEMPLATES = SandboxedEnvironment(
    loader=PackageLoader("complabel.results.tables"),
    block_start_string=r"\BLOCK{",
    block_end_string="}",
    variable_start_string=r"\VAR{",
    variable_end_string="}",
    comment_start_string=r"\COMMENT{",
    comment_end_string="}",
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    undefined=StrictUndefined,
)
TEMPLATES.filters["line"] = _line


def style_of(summary: Summary) -> LatexStyle:
    return LatexStyle(**summary.table.presentation.style)


def render(summary: Summary) -> str:
    style, template = style_of(summary), summary.table.presentation.template
    grid = LatexGrid(summary, style)
    fields = _fields(grid, wording.caption(summary, style)) | {"parts": grid.parts()}
    if style.caption is not None:
        sentences = style.caption, *summary.table.disclosures
        fields |= {"title": "", "caption": " ".join(map(as_latex, sentences))}
    if not template:
        return TEMPLATES.get_template(_BUILT_IN).render(fields)
    try:
        return TEMPLATES.from_string(template).render(fields)
    except Exception as error:  # a template can fail as any Python expression can
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"
        ]
        where = f", line {frames[-1].lineno}" if frames else ""
        raise ComplabelError(f"the template {style.template}{where}: {error}") from error


def render_notes(summary: Summary) -> str:
    """What the generated caption says after its title. A bare tabular's footnotes are here too."""
    style = style_of(summary)
    lines = _sentences(wording.caption(summary, style)[1:])
    if style.float == "none":
        lines += LatexGrid(summary, style).footnotes(range(len(summary.rows)))
    return "% Written by complabel.\n" + "\n".join(lines) + "%\n"


def render_published(summary: Summary) -> str:
    style = style_of(summary)
    grid = LatexGrid(summary, style)
    fields = _fields(grid, wording.published_caption(summary, style))
    fields |= {"number": "", "label": fields["label"] + "-published", "parts": grid.published_parts()}
    return TEMPLATES.get_template(_BUILT_IN).render(fields)


def check_template(text: str, path: str) -> None:
    """Refuse a user's template for the faults that show before there are any numbers."""
    try:
        used = meta.find_undeclared_variables(TEMPLATES.parse(text))
    except TemplateSyntaxError as error:
        raise ComplabelError(f"{path}, line {error.lineno}: {error.message}") from error
    if unknown := sorted(used - {*FIELDS, "part", "loop"}):  # the built-in blocks pass on these two
        raise ComplabelError(f"{path} uses the unknown field {unknown[0]!r}; valid: {', '.join(FIELDS)}")


def _sentences(sentences: list[str]) -> list[str]:
    return [escape(sentence).replace(r"\# ", r"\#~") for sentence in sentences]


def _fields(grid: LatexGrid, caption: list[str]) -> dict[str, Any]:
    table = grid.table
    title, *notes = _sentences(caption)
    return {
        "name": escape(table.name),
        "number": escape(table.number),
        "label": grid.style.label.replace("{name}", re.sub(r"[^A-Za-z0-9-]", "-", table.name)),
        "title": title,
        "caption": "\n".join([title, *notes]),
        "notes": notes,
        "style": grid.style.model_dump(exclude={"caption", "label", "headings", "against", "template"}),
        "methods": [_method(grid, column) for column in range(len(table.columns))],
        "settings": [_setting(grid, row) for row in range(len(table.rows))],
    }


def _method(grid: LatexGrid, column: int) -> dict[str, Any]:
    totals = {kind: escape(texts[column]) for kind, texts in grid.totals.items()}
    return {
        "heading": grid.methods[column],
        "subheading": grid.subheadings[column],
        "ceiling": grid.table.columns[column].ceiling,
        **totals,
    }


def _setting(grid: LatexGrid, row: int) -> dict[str, Any]:
    facts = grid.summary.rows[row]
    return {
        "dataset": grid.titles[row],
        "heading": grid.settings[row],
        "footnote": "".join(grid.footnotes([row])),
        "dim": facts.dim,
        "classes": facts.n_classes,
        "train": facts.train_per_class,
        "ordinary": facts.ordinary_per_class,
        "test": facts.test_per_class,
        "cells": [_cell(grid, row, column) for column in range(len(grid.methods))],
    }


def _cell(grid: LatexGrid, row: int, column: int) -> dict[str, Any]:
    result, cell = grid.result(row, column), grid.cells.get((row, column))
    shown = {"text": grid.emphasised(result), "emphasis": result.emphasis}
    if cell is None:
        return shown
    trials = len(cell.accuracies)
    se = None if cell.std is None else cell.std / sqrt(trials)
    return shown | {"mean": cell.mean, "std": cell.std, "se": se, "trials": trials, "p_value": cell.p_value}
