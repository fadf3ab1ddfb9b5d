"""Filling the Markdown templates in templates/, and making a report of one.

Every value that a template prints is escaped as text. A report is one HTML page that asks the network for
nothing, with each figure as PDF and PNG beside it.
"""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from matplotlib.figure import Figure

from complabel.errors import listed, signed
from complabel.files import write_text
from complabel.reproduction import chance, claims, figures, gaps, studies, theory
from complabel.reproduction.evidence import NEAR_GUESSING, Evidence, environments
from complabel.results import caption, markdown
from complabel.results.compare import LEVEL, Interval
from complabel.results.figures import DISTINCT_LOOKS, Drawing, table_figure, write_figure

# Where a backslash keeps a text from opening a heading, a list or a rule at the start of a line.
_BLOCK_MARK = re.compile(r"^(?=#|[-+=](?!\d))|^\d+(?=[.)](?!\d))")


_MARKDOWN = MarkdownIt().enable("table")


@dataclass(frozen=True)
class Document:
    text: str  # Markdown
    figures: dict[str, Drawing]  # those that it shows, by the stem of their files


def fill(template: str, folder: str = "figures", evidence: Evidence | None = None, **values: Any) -> Document:
    """Fill templates/<template>.md.j2. `folder` is the path from the document to its figures."""
    shown: dict[str, Drawing] = {}

    def figure(name: str, draw: Callable[..., Figure], *arguments: Any) -> Markup:
        shown[name] = partial(draw, *arguments)
        return Markup(f"{folder}/{name}.png")

    if evidence:
        values |= {
            "evidence": evidence,
            "steps": studies.Steps(evidence),
            "rates": theory.rates(evidence.theory),
        }
    text = _TEMPLATES.get_template(f"{template}.md.j2").render(values, figure=figure)
    return Document(re.sub(r"\n{3,}", "\n\n", text).strip() + "\n", shown)


def write_report(folder: Path, template: str, **values: Any) -> None:
    document = fill(template, **values)
    for name, draw in document.figures.items():
        write_figure(draw, folder / "figures", name)
    write_text(folder / "index.html", _page(document.text, folder))
    print(f"wrote {folder / 'index.html'}")


def _page(text: str, folder: Path) -> str:
    """Render Markdown as a page, with its images embedded and a link to each section."""
    tokens = _MARKDOWN.parse(text)
    headings: list[str] = []
    for opening, content in pairwise(tokens):
        children = content.children or []
        if opening.type == "heading_open" and opening.tag in ("h1", "h2"):
            opening.attrSet("id", f"part{len(headings)}")
            headings.append("".join(child.content for child in children))
        elif opening.type == "table_open":
            opening.attrSet("tabindex", "0")  # so that a keyboard can scroll it
        for image in (child for child in children if child.type == "image"):
            png = b64encode((folder / str(image.attrs["src"])).read_bytes()).decode()
            image.attrSet("src", f"data:image/png;base64,{png}")
    title, *sections = headings
    body = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    html = Environment(loader=_TEMPLATES.loader, autoescape=True, undefined=StrictUndefined)
    return html.get_template("page.html.j2").render(title=title, sections=sections, body=body)


def _as_text(value: Any) -> Markup:
    """Escape a value, unless a macro or a filter below has made it Markdown already."""
    if isinstance(value, Markup):
        return value
    text = f"{value:g}" if isinstance(value, float) else markdown.escape(str(value))
    return Markup(_BLOCK_MARK.sub(r"\g<0>\\", text))


def _interval(interval: Interval) -> Markup:
    """Write a value with its interval, in bold if that excludes zero."""
    ends = interval.low, interval.high
    digits = 2 if interval.sign and min(map(abs, ends)) < 0.05 else 1  # or a bold interval would end at 0.0
    text = f"{signed(interval.value)} [{', '.join(signed(end, digits) for end in ends)}]"
    return Markup(f"**{text}**" if interval.sign else text)


def _texts(values: Iterable[Any]) -> list[str]:
    return [str(_as_text(value)) for value in values]


# Autoescaping is on so that macros return Markup. `finalize` runs first, and leaves it nothing to do.
_TEMPLATES = Environment(
    loader=PackageLoader("complabel.reproduction"),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(
    interval=_interval,
    table=lambda summary: Markup(markdown.render(summary)),
    signed=signed,
    fixed=lambda value, digits=1: f"{value:z,.{digits}f}".replace("-", "−"),
    quoted=lambda text: f"“{text}”",
    listed=lambda values: Markup(listed(_texts(values))),
    cells=lambda values: Markup(" | ".join(_texts(values))),
    rule=lambda columns: Markup(" | ".join("--:" for _ in columns)),
)
_TEMPLATES.globals.update(
    chance=chance,
    claims=claims,
    departures=caption,
    figures=figures,
    gaps=gaps,
    studies=studies,
    environments=environments,
    draw_table=table_figure,
    benchmarks={},  # only the committed records have any
    CONFIDENCE=f"{1 - LEVEL:.0%}",
    SIGNIFICANCE=f"{LEVEL:.0%}",
    DELTA=theory.DELTA,
    NEAR_GUESSING=NEAR_GUESSING,
    DISTINCT_LOOKS=DISTINCT_LOOKS,
)
