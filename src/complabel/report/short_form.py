"""Blocks as Markdown, without their details."""

import textwrap
from collections.abc import Sequence

from complabel.report.blocks import Block, Detail, Grid, Heading, Picture, Points, Strong
from complabel.results.tables.markdown import escape


def render_markdown(blocks: Sequence[Block], figures: str) -> str:
    """`figures` is the path from the document to its PNG files."""
    return "\n\n".join(_block(block, figures) for block in blocks if not isinstance(block, Detail)) + "\n"


def _block(block: str | Heading | Points | Grid | Picture, figures: str) -> str:
    match block:
        case Heading(text):
            return f"## {escape(text)}"
        case Points(items):
            return "\n".join(_wrapped(item, "- ") for item in items)
        case Grid(headings, rows):
            lines = [map(escape, headings), ["---"] * len(headings), *(map(_entry, row) for row in rows)]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case Picture(name, caption):
            return f"![{escape(caption.partition('. ')[0])}]({figures}/{name}.png)\n\n{_wrapped(caption)}"
    return _wrapped(block)


def _entry(text: str) -> str:
    # Brackets around an interval open no link, and read better unescaped.
    plain = escape(text) if "](" in text else escape(text).replace("\\[", "[").replace("\\]", "]")
    return f"**{plain}**" if isinstance(text, Strong) else plain


def _wrapped(text: str, mark: str = "") -> str:
    return textwrap.fill(
        escape(text), 120, initial_indent=mark, subsequent_indent=" " * len(mark), break_on_hyphens=False
    )
