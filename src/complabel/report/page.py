"""Blocks as one HTML page that asks the network for nothing."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from complabel.report.blocks import Block, Detail, Grid, Heading, Picture, Points, Strong

_PROSE = 28  # an entry longer than this may wrap


def render_page(title: str, blocks: Sequence[Block], images: Mapping[str, bytes]) -> str:
    """`images` holds each picture as PNG."""
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    links = [
        f'<a href="#part{index}">{escape(block.text)}</a>'
        for index, block in enumerate(blocks)
        if isinstance(block, Heading)
    ]
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<link rel="icon" href="data:,">',  # or browsers would ask for one
        f"<title>{escape(title)}</title>\n<style>\n{style}</style>\n</head>\n<body>",
        f"<h1>{escape(title)}</h1>\n<nav>{' '.join(links)}</nav>\n<main>",
        *(_block(block, images, index) for index, block in enumerate(blocks)),
        "</main>\n</body>\n</html>\n",
    ]
    return "\n".join(lines)


def _block(block: Block, images: Mapping[str, bytes], index: int) -> str:
    match block:
        case Heading(text):
            return f'<h2 id="part{index}">{escape(text)}</h2>'
        case Points(items):
            return "<ul>" + "".join(f"<li>{escape(item)}</li>" for item in items) + "</ul>"
        case Grid(headings, rows):
            head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
            body = "\n".join(f"<tr>{''.join(map(_entry, row))}</tr>" for row in rows)
            return _scrolling(f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table>")
        case Picture(name, caption):
            content = b64encode(images[name]).decode()
            image = f'<img alt="{escape(caption)}" src="data:image/png;base64,{content}">'
            return f"<figure>{_scrolling(image)}<figcaption>{escape(caption)}</figcaption></figure>"
        case Detail(blocks, title):
            inner = "\n".join(_block(item, images, index) for item in blocks)
            return f"<details><summary>{escape(title)}</summary>\n{inner}\n</details>" if title else inner
    return f"<p>{escape(block)}</p>"


def _entry(text: str) -> str:
    content = f"<strong>{escape(text)}</strong>" if isinstance(text, Strong) else escape(text)
    return f'<td class="prose">{content}</td>' if len(text) > _PROSE else f"<td>{content}</td>"


def _scrolling(content: str) -> str:
    return f'<div class="scroll" tabindex="0">{content}</div>'
