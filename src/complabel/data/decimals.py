"""Numbers as spreadsheets write them: with a decimal point or comma, and perhaps thousands separators."""

import math
import re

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
            if math.hypot(*values) <= _LARGEST:
                return list(values)
    return [parse(cell, mark) for cell in cells]
