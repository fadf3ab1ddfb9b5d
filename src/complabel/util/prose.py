"""Lists and numbers as they are written in a sentence."""

from collections.abc import Iterable


def listed(items: Iterable[str], most: int | None = None) -> str:
    """Join items as "a, b and c". Those beyond the first `most` are counted: "a, b and 5 more"."""
    shown = list(items)
    if most is not None and len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def signed(value: float, digits: int = 1) -> str:
    """Round a number and write it with a plus or a true minus sign, unless it rounds to zero."""
    return f"{value:+.{digits}f}".replace("-", "−") if round(value, digits) else f"{0:.{digits}f}"
