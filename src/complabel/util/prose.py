"""Wording that captions and reports share."""

from collections.abc import Iterable


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
