"""What the figures share: colours, safe labels, and saving."""

import textwrap
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font

from complabel.files import atomic_writer

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers repeat the distinction.
BLUE, VERMILION, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#666666"
_COLOURS = (BLUE, VERMILION, GREEN, "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DISTINCT_LOOKS = len(_COLOURS)
_MARKERS = "os^DvP<X"
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_FONT = "DejaVu Sans"
_SETTINGS: dict[Any, Any] = {
    "font.family": _FONT,
    "font.size": 10,
    "text.parse_math": False,  # a user's dollar sign is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,
}
WIDTH, COLUMN_WIDTH = 7.5, 3.25  # inches
_PIXELS_ACROSS, _MOST_PIXELS = 1200, 20_000
KINDS = ("png", "pdf")

Drawing = Callable[[], Figure]  # called by `write_figure`, once the style is set


def use_small_type() -> None:
    """Set the type for a figure that is printed at its own size. It holds until `write_figure` returns."""
    matplotlib.rcParams.update({"font.size": 8, "axes.titlesize": 8})


def look(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def line_look(index: int) -> dict[str, Any]:
    return look(index) | {"linestyle": _DASHES[index % len(_DASHES)], "linewidth": 1}


def ceiling_look(index: int) -> dict[str, Any]:
    return {"color": GREY, "marker": "", "linestyle": (0, (8, 2, *(1, 2) * index)), "linewidth": 1.2}


def label(text: str, width: int = 28, lines: int = 2) -> str:
    """Fit a user's text into a few short lines. A character that the font lacks becomes its code point."""
    shown = "".join(c if ord(c) in _glyphs() else f"[U+{ord(c):04X}]" for c in " ".join(text.split()))
    return textwrap.fill(shown, width, max_lines=lines, placeholder="…")


def name_rows(axes: Axes, names: list[str]) -> None:
    """Label the y axis with categories from the top down, on alternating bands."""
    axes.set_yticks(range(len(names)), list(map(label, names)))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", linewidth=0, zorder=0)


def legend(figure: Figure, entries: list[tuple[Any, str]], columns: int, **options: Any) -> None:
    handles, texts = zip(*entries, strict=True)
    made = figure.legend(handles, ["-"] * len(texts), loc="outside lower center", ncols=columns, **options)
    # Set afterwards, because matplotlib may drop a label that starts with an underscore.
    for item, text in zip(made.get_texts(), texts, strict=True):
        item.set_text(text)


def write_figure(
    draw: Drawing, folder: Path, name: str, kinds: Sequence[str] = KINDS, source: str = ""
) -> None:
    """Draw a figure and write a file of each kind, with no date in it. `source` is noted in the PNG."""
    notes: dict[str, dict[str, Any]] = {"png": {"Source": source}, "pdf": {"CreationDate": None}}
    with matplotlib.style.context(["default", _SETTINGS]):
        figure = draw()
        dpi = min(_PIXELS_ACROSS / figure.get_figwidth(), _MOST_PIXELS / figure.get_figheight())
        for kind in kinds:
            with atomic_writer(folder / f"{name}.{kind}") as file:
                figure.savefig(file, format=kind, dpi=dpi, metadata=notes[kind])
            figure.set_layout_engine(None)  # the layout is done, and costs as much as the drawing


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(get_font(findfont(_FONT)).get_charmap())
