"""Numbers as spreadsheets write them: with a decimal point or comma, and perhaps thousands separators."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from complabel.data.tabular.delimited import TabularFile
from complabel.data.tabular.plain_blocks import ArrowFields
from complabel.errors import ComplabelError

_NUMBER = {
    mark: re.compile(rf"[+-]?([1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?")
    for mark, other in (".,", ",.")
}
_LARGEST = 3.4e38  # features are stored as float32


def parse(field: str, mark: str) -> float | None:
    """The value of a field whose decimal mark is `mark`, or None if it is not a finite number."""
    field = field.replace("−", "-")
    if not _NUMBER[mark].fullmatch(field):
        return None
    try:
        value = float(re.sub(rf"[^\d{mark}eE+-]", "", field).replace(",", "."))
    except ValueError:
        return None
    return value if abs(value) <= _LARGEST else None


def parse_plain(fields: Sequence[str], mark: str) -> np.ndarray | None:
    """Many fields at once, or None unless they are all finite numbers with no thousands separator."""
    values = fields.numbers() if isinstance(fields, ArrowFields) and mark == "." else None
    if values is None and "_" not in (text := joined(fields)) and not (mark == "," and "." in text):
        spelt = fields if mark == "." else (field.replace(",", ".") for field in fields)
        with suppress(ValueError):
            values = np.fromiter(map(float, spelt), float, len(fields))
    return values if values is not None and np.abs(values).max(initial=0) <= _LARGEST else None


def joined(fields: Sequence[str]) -> str:
    """For looking for characters in all fields at once."""
    return fields.joined() if isinstance(fields, ArrowFields) else " ".join(fields)


def parse_all(fields: Sequence[str], mark: str) -> list[float | None]:
    values = parse_plain(fields, mark)
    return [parse(field, mark) for field in fields] if values is None else values.tolist()


def complaint(field: str, mark: str) -> str:
    """What to say of a field that `parse` has refused."""
    found = repr(field[:40]) if field else "an empty field"
    if parse(field, "," if mark == "." else ".") is not None:
        found += f" (this file is read with the decimal mark {mark!r})"
    return f"expected a finite number, found {found}"


def mark_of(table: TabularFile, kept: list[int]) -> str:
    """The first number that can be read in only one way decides for the whole file."""
    doubt = None
    for line, fields in table.rows():
        joined = "".join(fields)
        if "." not in joined and "," not in joined:
            continue
        for index in kept:
            field = fields[index] if index < len(fields) else ""
            point, comma = parse(field, "."), parse(field, ",")
            if (point is None) != (comma is None):
                return "," if point is None else "."
            if point != comma and "," not in field and table.separator != ";":
                return "."  # only in a file with semicolons is 1.234 likely to mean a thousand
            if point != comma and doubt is None:
                doubt = f"{table.where(line, index)}: {field!r} could be {point:g} or {comma:g}"
    if doubt:
        raise ComplabelError(f"{doubt}; save the file with commas between fields and numbers such as 1234.5")
    return "."
