"""Numbers as spreadsheets write them: with a decimal point or comma, and perhaps thousands separators."""

import math
import re

from complabel.data.tabular.delimited import TabularFile
from complabel.errors import ComplabelError

_NUMBER = {
    mark: re.compile(rf"[+-]?([1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?")
    for mark, other in (".,", ",.")
}
_LARGEST = 3.4e38  # features are stored as float32


def parse(cell: str, mark: str) -> float | None:
    """The value of a cell whose decimal mark is `mark`, or None if it is not a finite number."""
    cell = cell.replace("−", "-")
    if not _NUMBER[mark].fullmatch(cell):
        return None
    try:
        value = float(re.sub(rf"[^\d{mark}eE+-]", "", cell).replace(",", "."))
    except ValueError:
        return None
    return value if abs(value) <= _LARGEST else None


def parse_all(cells: list[str], mark: str) -> list[float | None]:
    """`parse` for a whole row, much faster where all its cells are plain."""
    joined = "\0".join(cells)
    if "_" not in joined and (mark == "." or "." not in joined):
        try:
            values = list(map(float, joined.replace(mark, ".").split("\0")))
        except ValueError:
            pass
        else:
            if len(values) == len(cells) and math.hypot(*values) <= _LARGEST:
                return list(values)
    return [parse(cell, mark) for cell in cells]


def complaint(cell: str, mark: str) -> str:
    """What to say of a cell that `parse` has refused."""
    found = repr(cell[:40]) if cell else "an empty cell"
    if parse(cell, "," if mark == "." else ".") is not None:
        found += f" (this file is read with the decimal mark {mark!r})"
    return f"expected a finite number, found {found}"


def mark_of(table: TabularFile, kept: list[int]) -> str:
    """The first number that can be read in only one way decides for the whole file."""
    doubt = None
    for line, cells in table.rows():
        joined = "".join(cells)
        if "." not in joined and "," not in joined:
            continue
        for index in kept:
            cell = cells[index] if index < len(cells) else ""
            point, comma = parse(cell, "."), parse(cell, ",")
            if (point is None) != (comma is None):
                return "," if point is None else "."
            if point != comma and "," not in cell and table.separator != ";":
                return "."  # only in a file with semicolons is 1.234 likely to mean a thousand
            if point != comma and doubt is None:
                doubt = f"{table.where(line, index)}: {cell!r} could be {point:g} or {comma:g}"
    if doubt:
        raise ComplabelError(f"{doubt}; save the file with commas between cells and numbers such as 1234.5")
    return "."
