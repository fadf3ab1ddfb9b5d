"""The report as blocks of plain text, which each format escapes in its own way, and how it words numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from complabel.report.gaps import Interval
from complabel.report.scores import Score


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


def signed(value: float, digits: int = 1) -> str:
    return f"{value:+.{digits}f}".replace("-", "−") if round(value, digits) else f"{0:.{digits}f}"


def interval_text(interval: Interval) -> str:
    """Bold if it excludes zero."""
    ends = interval.low, interval.high
    digits = 2 if interval.sign and min(map(abs, ends)) < 0.05 else 1  # or a bold interval would end at 0.0
    text = f"{signed(interval.value)} [{', '.join(signed(end, digits) for end in ends)}]"
    return Strong(text) if interval.sign else text


def score_text(score: Score) -> str:
    return f"{score.mean:.1f} ({score.std:.1f})"


def quoted(text: str) -> str:
    return f"“{text}”"
