"""Writing CSV in which users' text stays text: a spreadsheet runs none of it as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

_FORMULA_SIGNS = ("=", "+", "-", "@")
# A signed number, or an id such as -v0x. Neither can call a function or reach outside the sheet.
_HARMLESS = re.compile(r"[+-](\d[\d.,'’\s]*|[.,]\d+)([eE][+-]?\d+)?|-[\w-]+")


def guarded(field: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    field = field.replace("\r\n", "\n").replace("\r", "\n")  # the csv module would not quote a bare \r
    bare = field.strip()
    return "'" + field if bare.startswith(_FORMULA_SIGNS) and not _HARMLESS.fullmatch(bare) else field


def unguarded(field: str) -> str:
    """Without the apostrophe that `guarded` adds."""
    return field[1:] if field[:1] == "'" and field[1:].lstrip().startswith(_FORMULA_SIGNS) else field


def write_rows(file: TextIO, rows: Iterable[Sequence[str]], separator: str = ",") -> None:
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows(map(guarded, row) for row in rows)


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    write_rows(text, rows)
    return text.getvalue()
