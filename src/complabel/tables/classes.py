"""Class names: which spellings are one class, and which classes a file has."""

import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from complabel import limits
from complabel.errors import ComplabelError, option
from complabel.files import unguarded
from complabel.tables import notation
from complabel.tables.table import fold, listing, tidy

_SEPARATOR = re.compile(r"[;|,]")
_LINE_BREAK = re.compile(r"[\r\n]")
_ANY_JOINER = re.compile(r"[;|,/+&\s]+")
_JOINER = re.compile(r"\s(?:and|or)\s|[^\w\s]+|_+")
# What may stand between two known names. A mark that leans on one of them is part of it, as in C# Java.
_BETWEEN = re.compile(r"\s*[;|,]\s*(?:(?:and|or)\s+)?|\s+(?:and|or|[^\w\s]+)\s+|([^\w\s]|_)\1*(?!\s)|\s+")
_WHOLE = re.compile(r"(-?\d+)\.0")  # how pandas writes whole numbers in a column with gaps


def key(name: str) -> str:
    """What the spellings of one class share: they differ only in case and spaces, or as 3 and 3.0 do."""
    spelt = fold(name).replace(" ", "")
    return whole[1] if (whole := _WHOLE.fullmatch(spelt)) else spelt


def merged(counts: Counter[str]) -> dict[str, str]:
    """The class of each spelling, named by its commonest spelling."""
    names: dict[str, str] = {}
    # 3.0 comes last, so that 3 names their class.
    for spelling, _ in sorted(counts.most_common(), key=lambda each: bool(_WHOLE.fullmatch(each[0]))):
        names.setdefault(key(spelling), unguarded(spelling))
    return {spelling: names[key(spelling)] for spelling in counts}


def merging_notes(names: Mapping[str, str]) -> list[str]:
    """What to tell the user, given the class of each spelling."""
    pairs = [f"{spelling!r} as {name!r}" for spelling, name in names.items() if tidy(spelling) != tidy(name)]
    return [f"Other spellings of a class, merged: {listing(pairs)}."] if pairs else []


class Classes:
    """Names in a fixed order, to be found by any spelling that fits only one of them."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        if not 2 <= len(names) <= limits.MAX_CLASSES:
            raise ComplabelError(
                f"expected from 2 classes to the limit of {limits.MAX_CLASSES:,}, found {len(names):,}"
                f" ({listing(names)}); {option('classes')} names them all"
            )
        self._exact: dict[str, int] = {}
        self._loose: dict[str, int | None] = {}
        for position, name in enumerate(names):
            if (first := self._exact.setdefault(tidy(name), position)) != position:
                raise ComplabelError(f"{names[first]!r} and {name!r} are the same class; name it once")
            self._loose[key(name)] = None if key(name) in self._loose else position

    def __len__(self) -> int:
        return len(self.names)

    def find(self, field: str) -> int | None:
        return self._exact.get(tidy(field), self._loose.get(key(field)))

    def spellings_in(self, field: str, several: bool) -> list[str]:
        """The one name in a field, or the several that it lists. A class's own name is never split."""
        lines = _parts(field, _LINE_BREAK)
        if several and len(lines) > 1 and None not in map(self.find, lines):
            return lines
        if self.find(field) is not None:
            return [field]
        listed = notation.entries(field)
        if listed is not None and (several or len(listed) < 2):
            return list(filter(None, listed))
        if not several:
            return [field]
        parts = _parts(field, _SEPARATOR)
        if parts and None not in map(self.find, parts):
            return parts
        return self._only_reading(field) or [field]

    def _only_reading(self, field: str) -> list[str]:
        """The fewest names that a field can be cut into, if there is one such way. A number is never cut."""
        if notation.number(field, ".") is not None:
            return []
        field = field[1:-1].strip() if field[0] + field[-1] in ("[]", "{}") else field
        cuts = [found.span() for at in range(len(field)) if (found := _BETWEEN.match(field, at))]
        readings: dict[int, set[tuple[str, ...]]] = {0: {()}}  # of the text before a position
        longest = 2 * max(map(len, self.names))  # leaves room for more spaces
        for end, after in [*cuts, (len(field), len(field) + 1)]:
            ways = readings.get(after, set()) | {
                (*names, field[start:end].strip())
                for start in range(max(0, end - longest), end)
                if start in readings and self.find(field[start:end]) is not None
                for names in readings[start]
            }
            fewest = min(map(len, ways), default=0)
            readings[after] = set(islice((way for way in ways if len(way) == fewest), 2))
        ways = readings[len(field) + 1]
        return list(ways.pop()) if len(ways) == 1 else []


def infer(counts: Counter[str], where: Callable[[str], str], evenly_drawn: bool) -> Classes:
    """The classes of a file, from how often each spelling occurs."""
    totals: Counter[str] = Counter()
    for spelling, name in merged(counts).items():
        totals[name] += counts[spelling]
    keys = set(map(key, totals))
    shared = Counter(part for name in totals for part in set(map(key, _parts(name, _SEPARATOR))))
    combined = _combinations(totals)
    usual = statistics.median_high(totals.values()) if totals else 0
    twins: dict[str, str] = {}
    for name, total in totals.most_common():
        listed, joined = _parts(name, _SEPARATOR), _parts(name, _ANY_JOINER)
        if (
            name in combined
            or (len(listed) > 1 and any(shared[key(part)] > 1 for part in listed))
            or any(len(parts) > 1 and keys.issuperset(map(key, parts)) for parts in (joined, *_splits(name)))
        ):
            raise ComplabelError(
                f"{where(name)}: {name[:40]!r} could be one class or several; "
                f"list the classes with {option('classes')}"
            )
        # One slip would add a class, and the estimate depends on the number of classes.
        if evenly_drawn and total <= min(2, usual / 15):
            raise ComplabelError(
                f"{where(name)}: {name[:40]!r} occurs {'once' if total == 1 else 'twice'} and other "
                f"classes about {usual:,} times; correct it, or confirm it by listing all with "
                f"{option('classes')}"
            )
        if (twin := twins.setdefault(bare(name), name)) != name:
            raise ComplabelError(
                f"{where(name)}: {name[:40]!r} could be another spelling of {twin[:40]!r}; "
                f"correct it, or confirm it by listing all classes with {option('classes')}"
            )
    return Classes(sorted(totals, key=_order))


def _parts(field: str, separator: re.Pattern[str]) -> list[str]:
    return [part.strip() for part in separator.split(field) if part.strip()]


def _splits(name: str) -> list[list[str]]:
    """The parts of a name, for each mark in it that might join classes. A number is never split."""
    marks = [] if notation.number(name, ".") is not None else dict.fromkeys(_JOINER.findall(name))
    splits = (_parts(name, re.compile(re.escape(mark))) for mark in marks)
    return [parts for parts in splits if len(parts) > 1]


def _combinations(names: Collection[str]) -> Collection[str]:
    """The names that are made of fewer parts than they are names, some of which stand first and last."""
    splits = {name: found[0] for name in names if (found := _splits(name))}
    firsts, lasts = ({parts[end] for parts in splits.values()} for end in (0, -1))
    is_few = len({part for parts in splits.values() for part in parts}) < len(splits)
    return splits if is_few and 2 * len(firsts & lasts) >= len(firsts) else ()


def bare(name: str) -> str:
    """A `key` apart from accents, a wrong encoding, a dash between letters and a closing full stop."""
    with suppress(UnicodeError):  # UTF-8 that was read as Windows-1252
        name = name.encode("cp1252").decode()
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", key(name)))
    return re.sub(r"(?<=[^\W\d])[_-](?=[^\W\d])", "", letters).removesuffix(".")


def _order(name: str) -> tuple[bool, float, str]:
    """Numbers by value, so that 10 follows 9, and then text."""
    value = notation.number(key(name), ".")
    return value is None, value or 0.0, key(name)
