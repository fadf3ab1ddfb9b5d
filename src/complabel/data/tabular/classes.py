"""Class names: which spellings are one class, and which classes a file has."""

import re
import statistics
from collections import Counter
from collections.abc import Callable, Sequence

from complabel.data.tabular import decimals, limits
from complabel.data.tabular.delimited import fold, listing, unguarded
from complabel.errors import ComplabelError

_SEPARATOR = re.compile(r"[;|,]")
_ANY_JOINER = re.compile(r"[;|,/+&\s]+")
_WHOLE = re.compile(r"(-?\d+)\.0")  # how pandas writes whole numbers in a column with gaps


def key(name: str) -> str:
    return fold(name).replace(" ", "")


class Classes:
    """Names in a fixed order, to be found by any of their spellings."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        if not 2 <= len(names) <= limits.MAX_CLASSES:
            raise ComplabelError(
                f"expected from 2 classes to the limit of {limits.MAX_CLASSES:,}, found {len(names):,}"
                f" ({listing(names)}); --classes names them all"
            )
        self._positions: dict[str, int] = {}
        for position, name in enumerate(names):
            first = self._positions.setdefault(key(name), position)
            if first != position:
                raise ComplabelError(f"{names[first]!r} and {name!r} are the same class; name it once")

    def __len__(self) -> int:
        return len(self.names)

    def find(self, cell: str) -> int | None:
        spelt = key(cell)
        twin = whole[1] if (whole := _WHOLE.fullmatch(spelt)) else f"{spelt}.0"
        return self._positions.get(spelt, self._positions.get(twin))

    def named_in(self, cell: str, several: bool) -> list[int]:
        """The positions of the classes in a cell. A class's own name is never split."""
        parts = _parts(cell, _SEPARATOR) if several and self.find(cell) is None else []
        positions = [self.find(part) for part in parts or [cell]]
        if None in positions:
            raise ComplabelError(f"{cell[:40]!r} is not one of the classes ({listing(self.names)})")
        return [position for position in positions if position is not None]


def infer(counts: Counter[str], where: Callable[[str], str], evenly_drawn: bool) -> Classes:
    """The classes of a file, from how often each spelling occurs. Each takes its commonest spelling."""
    spellings: dict[str, str] = {}
    totals: Counter[str] = Counter()
    keys = set(map(key, counts))
    for spelling, count in counts.most_common():
        spelt = key(spelling)
        if (whole := _WHOLE.fullmatch(spelt)) and whole[1] in keys:
            totals[whole[1]] += count
        else:
            spellings.setdefault(spelt, spelling)
            totals[spelt] += count
    shared = Counter(part for name in spellings.values() for part in set(map(key, _parts(name, _SEPARATOR))))
    usual = statistics.median_high(totals.values()) if totals else 0
    for spelt, name in spellings.items():
        listed, joined = _parts(name, _SEPARATOR), _parts(name, _ANY_JOINER)
        if (len(listed) > 1 and any(shared[key(part)] > 1 for part in listed)) or (
            len(joined) > 1 and all(key(part) in spellings for part in joined)
        ):
            raise ComplabelError(
                f"{where(name)}: {name[:40]!r} could be one class or several; list the classes with --classes"
            )
        # One slip would add a class, and the estimate depends on the number of classes.
        if evenly_drawn and totals[spelt] <= min(2, usual / 15):
            raise ComplabelError(
                f"{where(name)}: {name[:40]!r} occurs {'once' if totals[spelt] == 1 else 'twice'} and other "
                f"classes about {usual:,} times; correct it, or confirm it by listing all with --classes"
            )
    return Classes([unguarded(spellings[spelt]) for spelt in sorted(spellings, key=_order)])


def _parts(cell: str, separator: re.Pattern[str]) -> list[str]:
    return [part for part in separator.split(cell) if part.strip()]


def _order(spelt: str) -> tuple[bool, float, str]:
    """Numbers by value, so that 10 follows 9, and then text."""
    value = decimals.parse(spelt, ".")
    return value is None, value or 0.0, spelt
