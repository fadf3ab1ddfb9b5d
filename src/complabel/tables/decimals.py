"""Numbers as spreadsheets write them: with a decimal point or comma, and perhaps thousands separators."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyarrow import compute

from complabel.errors import ComplabelError
from complabel.tables.table import Fields, TabularFile, as_text, is_gap

_NUMBER = {
    mark: re.compile(rf"[+-]?([1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?")
    for mark, other in (".,", ",.")
}
_UNIT = re.compile(r"(?:US|[AC])?[$€£¥₹]|%")
_AMOUNT = re.compile(rf"([+−-]?)(?:({_UNIT.pattern})\s?(.+)|(.+?)\s?({_UNIT.pattern}))")
_BRACKETED = re.compile(rf"({_UNIT.pattern}|)\s?\(([^()+−-]+)\)")  # as accountants write a loss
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


def amount(field: str, mark: str) -> float | None:
    """As `parse`, but also money, a per cent, which is a hundredth, and brackets, which are a minus."""
    if (value := parse(field, mark)) is not None:
        return value
    if bracketed := _BRACKETED.fullmatch(field):
        return amount(f"-{bracketed[1]}{bracketed[2]}", mark)
    if not (found := _AMOUNT.fullmatch(field)):
        return None
    value = parse(found[1] + (found[3] or found[4]), mark)
    return value / 100 if value and "%" in field else value


def parse_column(column: pa.ChunkedArray, mark: str) -> np.ndarray:
    """A column of text or of numbers as float32, with NaN for all but finite numbers."""
    return amounts(column, mark)[0]


def amounts(column: pa.ChunkedArray, mark: str) -> tuple[np.ndarray, dict[str, int]]:
    """As `parse_column`, and the first row with each unit. Plain numbers have the unit "", and 0 has none."""
    values, units, codes = _plain_numbers(column, mark), [""], np.zeros(len(column), np.int8)
    if values is None:
        column = compute.if_else(is_gap(column), None, as_text(column))
        values = _plain_numbers(column, mark)
    if values is None:  # thousands separators, units or words
        fields = Fields.of(as_text(column), str)
        values = np.array([amount(field, mark) for field in fields.spellings], float)[fields.codes]
        found = [
            unit[0].removeprefix("US") if (unit := _UNIT.search(each)) else "" for each in fields.spellings
        ]
        units = sorted(set(found))
        codes = np.searchsorted(units, found)[fields.codes]
    sizes = np.abs(values)
    rows = {unit: (codes == code) & (sizes > 0) for code, unit in enumerate(units)}
    firsts = {unit: int(has_it.argmax()) for unit, has_it in rows.items() if has_it.any()}
    return np.where(sizes <= _LARGEST, values, np.nan).astype(np.float32), firsts


def _plain_numbers(column: pa.ChunkedArray, mark: str) -> np.ndarray | None:
    """The values, if Arrow can read every field as it stands."""
    if mark == ",":  # the point of a thousand must not pass for a decimal one
        column = compute.replace_substring(compute.replace_substring(column, ".", "_"), ",", ".")
    try:
        return column.cast("float64", safe=False).to_numpy()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # other text, or lists
        return None


def complaint(field: str, mark: str) -> str:
    """What to say of a field that `amount` has refused."""
    found = repr(field[:40]) if field else "an empty field"
    if amount(field, "," if mark == "." else ".") is not None:
        found += f" (this file is read with the decimal mark {mark!r})"
    return f"expected a finite number, found {found}"


def mark_of(table: TabularFile, indices: Sequence[int]) -> str:
    """The decimal mark of some columns. The first number that can be read in only one way decides."""
    end, mark, doubt = len(table), "", ""
    for index in indices if table.separator else ():
        column = table.columns[index][:end]
        marked = compute.or_(compute.match_substring(column, "."), compute.match_substring(column, ","))
        for row in np.flatnonzero(marked.to_numpy()).tolist():
            field = column[row].as_py().strip()
            point, comma = amount(field, "."), amount(field, ",")
            # Only in a file with semicolons is 1.234 likely to mean a thousand.
            if point != comma and (None in (point, comma) or ("," not in field and table.separator != ";")):
                end, mark = row, "," if point is None else "."
                break
            if point != comma and not doubt:
                doubt = f"{table.where(row, index)}: {field!r} could be {point:g} or {comma:g}"
    if doubt and not mark:
        raise ComplabelError(f"{doubt}; save the file with commas between fields and numbers such as 1234.5")
    return mark or "."
