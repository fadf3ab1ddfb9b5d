"""The report as a list of blocks of plain text, which each format escapes in its own way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure


class Strong(str):
    """A table entry in bold."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Points:
    items: Sequence[str]


@dataclass(frozen=True)
class Grid:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Picture:
    name: str  # the stem of its files
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Detail:
    """Blocks that the short form leaves out. With a title, the page folds them away."""

    blocks: Sequence["Block"]
    title: str = ""


Block = str | Heading | Points | Grid | Picture | Detail


def pictures(blocks: Sequence[Block]) -> list[Picture]:
    found = []
    for block in blocks:
        if isinstance(block, Picture):
            found.append(block)
        elif isinstance(block, Detail):
            found += pictures(block.blocks)
    return found
