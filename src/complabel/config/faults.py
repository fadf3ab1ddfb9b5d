"""Faults of a configuration. Each has its key's path, and all are reported together."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from complabel.errors import ComplabelError, KeyFault

_MOST_SHOWN = 30


class ConfigError(ComplabelError):
    """One fault or several, each a key's path and what is wrong there."""

    def __init__(self, path: str, problem: str, *others: tuple[str, str]) -> None:
        self.faults = [(path, problem), *others]
        lines = [f"{path}: {problem}" for path, problem in self.faults[:_MOST_SHOWN]]
        several = "\n  ".join([f"the configuration has {len(self.faults)} faults:", *lines])
        super().__init__(several if others else f"configuration, {lines[0]}")


class Faults:
    """Gathers faults, each once, to raise them together."""

    def __init__(self) -> None:
        self.found: dict[tuple[str, str], None] = {}

    def add(self, error: ConfigError) -> None:
        self.found |= dict.fromkeys(error.faults)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            self.add(error)

    def raise_any(self) -> None:
        if self.found:
            first, *others = self.found
            raise ConfigError(*first, *others)


@contextmanager
def faults_under(path: str) -> Iterator[None]:
    """Report any error as a fault at this path, or at its key below this path."""
    try:
        yield
    except ConfigError:
        raise
    except KeyFault as error:
        raise ConfigError(f"{path}.{error.key}", error.problem) from error
    except ComplabelError as error:
        raise ConfigError(path, str(error)) from error


def require(path: str, kind: str, value: str | None, valid: Iterable[str]) -> None:
    valid = list(valid)
    if value is not None and value not in valid:
        close = difflib.get_close_matches(value, valid, n=1)
        hint = f" (did you mean {close[0]}?)" if close else ""
        raise ConfigError(path, f"unknown {kind} {value!r}{hint}; valid: {', '.join(valid)}")


def require_distinct(path: str, kind: str, values: Iterable[object]) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise ConfigError(path, f"{kind} {value} appears twice")
        seen.add(value)
