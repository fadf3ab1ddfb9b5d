"""Numbers and lists as the report words them."""

from collections.abc import Iterable

from complabel.report.blocks import Strong
from complabel.report.intervals import Interval
from complabel.report.scores import Score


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


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def quoted(text: str) -> str:
    return f"“{text}”"
