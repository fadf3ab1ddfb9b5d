"""Naming an option in a message as its reader would type it: a flag, or else a key or an argument."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
