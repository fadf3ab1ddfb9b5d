"""What the figures share: colours, safe labels, and saving."""

import io
import textwrap
from collections.abc import Callable
from functools import cache
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers repeat the distinction.
BLUE, VERMILION, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#666666"
_COLOURS = (BLUE, VERMILION, GREEN, "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DISTINCT_LOOKS = len(_COLOURS)
_MARKERS = "os^DvP<X"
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


def in_small_type(draw: Callable[..., Figure], *arguments: Any) -> Figure:
    """For a figure that is printed at its own size. It holds until `save` has finished."""
    matplotlib.rcParams.update({"font.size": 8, "axes.titlesize": 8})
    return draw(*arguments)


def look(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def label(text: str, width: int = 28, lines: int = 2) -> str:
    """A user's text in a few short lines. A character that the font lacks becomes its code point."""
    shown = "".join(c if ord(c) in _glyphs() else f"[U+{ord(c):04X}]" for c in " ".join(text.split()))
    return textwrap.fill(shown, width, max_lines=lines, placeholder="…")


def name_rows(axes: Axes, names: list[str]) -> None:
    """Categories from the top down, on alternating bands."""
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


def save(draw: Callable[[], Figure], kinds: tuple[str, ...], source: str = "") -> dict[str, bytes]:
    """File suffix -> bytes, with no date in them. `source` is noted in the PNG."""
    notes: dict[str, dict[str, Any]] = {"png": {"Source": source}, "pdf": {"CreationDate": None}}
    files = {}
    with matplotlib.style.context(["default", _SETTINGS]):
        figure = draw()
        for kind in kinds:
            buffer = io.BytesIO()
            dpi = min(_PIXELS_ACROSS / figure.get_figwidth(), _MOST_PIXELS / figure.get_figheight())
            figure.savefig(buffer, format=kind, dpi=dpi, metadata=notes[kind])
            files[kind] = buffer.getvalue()
            figure.set_layout_engine(None)  # the layout is done, and costs as much as the drawing
    return files


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(get_font(findfont(_FONT)).get_charmap())
