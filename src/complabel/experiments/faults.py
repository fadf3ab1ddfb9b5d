"""Faults of a configuration. Each has its key's path, and all are reported together."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from complabel.errors import ComplabelError

_MOST_SHOWN = 30


class ConfigError(ComplabelError):
    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"configuration, {path}: {problem}")
        self.path, self.problem = path, problem


class Faults:
    def __init__(self) -> None:
        self.found: list[ConfigError] = []
        self.set_aside: set[str] = set()  # paths and names whose own fault is known, and that explain others

    def add(self, fault: ConfigError) -> None:
        if fault.path not in self.set_aside and str(fault) not in map(str, self.found):
            self.found.append(fault)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as fault:
            self.add(fault)

    def raise_any(self) -> None:
        if len(self.found) == 1:
            raise self.found[0]
        if self.found:
            lines = [f"  {fault.path}: {fault.problem}" for fault in self.found[:_MOST_SHOWN]]
            raise ComplabelError("\n".join([f"the configuration has {len(self.found)} faults:", *lines]))


@contextmanager
def faults_under(path: str, keyed: bool = False) -> Iterator[None]:
    """Give any error this path. With `keyed`, its message starts with the path's last key and a colon."""
    try:
        yield
    except ConfigError:
        raise
    except ComplabelError as error:
        key, _, problem = str(error).partition(": ")
        raise ConfigError(*((f"{path}.{key}", problem) if keyed else (path, str(error)))) from error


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
