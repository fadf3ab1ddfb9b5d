"""A report's files: one HTML page that asks the network for nothing, and each figure as PDF and PNG."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from complabel.report.blocks import Block, Picture, pictures
from complabel.report.figures.style import save
from complabel.util.files import atomic_writer, write_text

PAGE = "index.html"
_KINDS = ("png", "pdf")
_TEMPLATES = Environment(
    loader=PackageLoader("complabel.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.tests["a"] = lambda block, kind: type(block).__name__ == kind


def remove_report(folder: Path) -> None:
    """Called before anything is read, so that a failed build leaves no old report to pass for new."""
    for path in [folder / PAGE, *(path for kind in _KINDS for path in folder.glob(f"figures/*.{kind}"))]:
        path.unlink(missing_ok=True)


def write_report(title: str, blocks: Sequence[Block], folder: Path) -> None:
    images = {
        item.name: b64encode(write_picture(item, folder / "figures")).decode() for item in pictures(blocks)
    }
    page = _TEMPLATES.get_template("page.html.j2").render(title=title, blocks=blocks, images=images)
    write_text(folder / PAGE, page)


def write_picture(picture: Picture, folder: Path) -> bytes:
    """Returns the PNG."""
    files = save(picture.draw, _KINDS)
    for kind, content in files.items():
        with atomic_writer(folder / f"{picture.name}.{kind}") as file:
            file.write(content)
    return files["png"]
