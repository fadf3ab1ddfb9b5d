"""A report's files: the page, and each figure as PDF and PNG."""

from collections.abc import Sequence
from pathlib import Path

from complabel.report.blocks import Block, Picture, pictures
from complabel.report.figures.style import save
from complabel.report.page import render_page
from complabel.util.files import atomic_writer, write_text

PAGE = "index.html"
_KINDS = ("png", "pdf")


def remove_report(folder: Path) -> None:
    """Called before anything is read, so that a failed build leaves no old report to pass for new."""
    for path in [folder / PAGE, *(path for kind in _KINDS for path in folder.glob(f"figures/*.{kind}"))]:
        path.unlink(missing_ok=True)


def write_report(title: str, blocks: Sequence[Block], folder: Path) -> None:
    images = {picture.name: write_picture(picture, folder / "figures") for picture in pictures(blocks)}
    write_text(folder / PAGE, render_page(title, blocks, images))


def write_picture(picture: Picture, folder: Path) -> bytes:
    """Returns the PNG."""
    files = save(picture.draw, _KINDS)
    for kind, content in files.items():
        with atomic_writer(folder / f"{picture.name}.{kind}") as file:
            file.write(content)
    return files["png"]
