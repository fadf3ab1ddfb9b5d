"""A report's files: one HTML page that asks the network for nothing, and each figure as PDF and PNG."""

from base64 import b64encode
from itertools import pairwise
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt

from complabel.files import write_text
from complabel.reproduction.templating import fill
from complabel.results.figures.style import write_figure

PAGE = "index.html"
_HTML = Environment(
    loader=PackageLoader("complabel.reproduction"), autoescape=True, undefined=StrictUndefined
)
_MARKDOWN = MarkdownIt().enable("table")


def write_report(folder: Path, template: str, **values: Any) -> None:
    document = fill(template, **values)
    for name, draw in document.figures.items():
        write_figure(draw, folder / "figures", name)
    write_text(folder / PAGE, _page(document.text, folder))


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
    return _HTML.get_template("page.html.j2").render(title=title, sections=sections, body=body)
