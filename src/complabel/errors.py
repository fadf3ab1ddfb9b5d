"""The error that commands show without a traceback, and the wording that messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class ComplabelError(ValueError):
    """Bad input or a failed resource. The message names the cause and, if there is one, the cure."""


class KeyFault(ComplabelError):
    """A fault in one key of a section. Whoever knows the section's path can put it in front."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")
        self.key, self.problem = key, problem


def listed(items: Iterable[str], most: int | None = None) -> str:
    """Join items as "a, b and c". Those beyond the first `most` are counted: "a, b and 5 more"."""
    shown = list(items)
    if most is not None and len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def signed(value: float, digits: int = 1) -> str:
    """Round a number and write it with a plus or a true minus sign, unless it rounds to zero."""
    return f"{value:+.{digits}f}".replace("-", "−") if round(value, digits) else f"{0:.{digits}f}"


_IN_COMMAND = ContextVar("in_command", default=False)
_OTHER_FLAGS = {"ruled_out": "not", "true": "is"}


def option(name: str) -> str:
    return f"--{_OTHER_FLAGS.get(name, name).replace('_', '-')}" if _IN_COMMAND.get() else f"`{name}`"


@contextmanager
def as_flags() -> Iterator[None]:
    token = _IN_COMMAND.set(True)
    try:
        yield
    finally:
        _IN_COMMAND.reset(token)
