"""Filling the Markdown templates in templates/. Every value that a template prints is escaped as text."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from complabel.errors import listed, signed
from complabel.reproduction import chance, claims, gaps, published, variants
from complabel.reproduction.evidence import Evidence, environments
from complabel.reproduction.steps import NOTABLE, Steps
from complabel.reproduction.theory import figures as theory_figures
from complabel.reproduction.theory import rates
from complabel.results import departures
from complabel.results.figures import accuracy, manuscript, style
from complabel.results.intervals import LEVEL, Interval
from complabel.results.tables import markdown

# Where a backslash keeps a text from opening a heading, a list or a rule at the start of a line.
_BLOCK_MARK = re.compile(r"^(?=#|[-+=](?!\d))|^\d+(?=[.)](?!\d))")


@dataclass(frozen=True)
class Document:
    text: str  # Markdown
    figures: dict[str, style.Drawing]  # those that it shows, by the stem of their files


def fill(template: str, folder: str = "figures", evidence: Evidence | None = None, **values: Any) -> Document:
    """Fill templates/<template>.md.j2. `folder` is the path from the document to its figures."""
    figures: dict[str, style.Drawing] = {}

    def figure(name: str, draw: Callable[..., Figure], *arguments: Any) -> Markup:
        figures[name] = partial(draw, *arguments)
        return Markup(f"{folder}/{name}.png")

    if evidence:
        values |= {"evidence": evidence, "steps": Steps(evidence), "rates": rates.rates(evidence.theory)}
    text = _TEMPLATES.get_template(f"{template}.md.j2").render(values, figure=figure)
    return Document(re.sub(r"\n{3,}", "\n\n", text).strip() + "\n", figures)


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
    beside_paper=published.beside_paper,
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
    accuracy=accuracy,
    manuscript=manuscript,
    theory_figures=theory_figures,
    chance=chance,
    claims=claims,
    departures=departures,
    gaps=gaps,
    published=published,
    variants=variants,
    environments=environments,
    CONFIDENCE=f"{1 - LEVEL:.0%}",
    SIGNIFICANCE=f"{LEVEL:.0%}",
    DELTA=rates.DELTA,
    NOTABLE=NOTABLE,
    DISTINCT_LOOKS=style.DISTINCT_LOOKS,
)
