"""Numbers as spreadsheets write them, with either decimal mark, and lists as JSON, Python and NumPy do."""

import ast
import json
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from complabel.errors import ComplabelError
from complabel.tables.table import Fields, Heading, array_of, as_text, is_gap, places

_NUMBER = {
    mark: re.compile(rf"[+-]?([1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?")
    for mark, other in (".,", ",.")
}
_UNIT = re.compile(r"(?:US|[AC])?[$€£¥₹]|%")
_AMOUNT = re.compile(rf"([+−-]?)(?:({_UNIT.pattern})\s?(.+)|(.+?)\s?({_UNIT.pattern}))")
_BRACKETED = re.compile(rf"({_UNIT.pattern}|)\s?\(([^()+−-]+)\)")  # as accountants write a loss
_LARGEST = 3.4e38  # features are stored as float32


def number(field: str, mark: str) -> float | None:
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
    """As `number`, but also money, a per cent, which is a hundredth, and brackets, which are a minus."""
    if (value := number(field, mark)) is not None:
        return value
    if bracketed := _BRACKETED.fullmatch(field):
        return amount(f"-{bracketed[1]}{bracketed[2]}", mark)
    if not (found := _AMOUNT.fullmatch(field)):
        return None
    value = number(found[1] + (found[3] or found[4]), mark)
    return value / 100 if value and "%" in field else value


def amounts(column: pa.ChunkedArray, mark: str) -> tuple[np.ndarray, dict[str, int]]:
    """A column as float32, with NaN for all but finite numbers; and the first row with each unit.

    Plain numbers have the unit "", and 0 has none.
    """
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


def mark_of(table: pd.DataFrame, headings: Sequence[Heading]) -> str:
    """The decimal mark of some columns. The first number that can be read in only one way decides."""
    end, mark, doubt, separator = len(table), "", "", table.attrs["separator"]
    for heading in headings if separator else ():
        column = array_of(table, heading)[:end]
        marked = compute.or_(compute.match_substring(column, "."), compute.match_substring(column, ","))
        for row in np.flatnonzero(marked.to_numpy()).tolist():
            field = column[row].as_py().strip()
            point, comma = amount(field, "."), amount(field, ",")
            # Only in a file with semicolons is 1.234 likely to mean a thousand.
            if point != comma and (None in (point, comma) or ("," not in field and separator != ";")):
                end, mark = row, "," if point is None else "."
                break
            if point != comma and not doubt:
                doubt = f"{places(table, heading)(row)}: {field!r} could be {point:g} or {comma:g}"
    if doubt and not mark:
        raise ComplabelError(f"{doubt}; save the file with commas between fields and numbers such as 1234.5")
    return mark or "."


_ENTRY = (
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[+-]?(?:\.?\d[\d.]*+(?:[eE][+-]?\d++)?|nan|NaN)|null|None"""
)
_ENTRIES = rf"\s*+(?:(?:{_ENTRY})(?:\s*+,\s*+|\s++|(?=[\]}})])))*+"
# A tuple or a set must start with a quoted name, since (0, 5) may well be the name of a class.
_LIST = re.compile(rf"""\[{_ENTRIES}\]|[({{](?=['"]){_ENTRIES}[)}}]""")
_CHOICES = re.compile(r'\{\s*"choices":\s*(\[.*\])\s*\}')  # how Label Studio writes several


def entries(field: str) -> list[str] | None:
    """The entries of a field such as ["cat", "dog"] or [0.1 0.2], or None if it is not a list."""
    if wrapped := _CHOICES.fullmatch(field):
        field = wrapped[1]
    if not _LIST.fullmatch(field):
        return None
    if "'" not in field and '"' not in field:
        return field[1:-1].replace(",", " ").split()
    try:
        return [_unquoted(entry).strip() for entry in re.findall(_ENTRY, field)]
    except (ValueError, SyntaxError):
        return None


def _unquoted(entry: str) -> str:
    if entry[0] == '"':
        return json.loads(entry)
    return ast.literal_eval(entry) if entry[0] == "'" else entry
