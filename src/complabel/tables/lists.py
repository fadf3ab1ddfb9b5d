"""Lists inside one field, as JSON, Python and NumPy print them: ["cat", "dog"] or [0.1 0.2]."""

import ast
import json
import re

_ENTRY = (
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[+-]?(?:\.?\d[\d.]*+(?:[eE][+-]?\d++)?|nan|NaN)|null|None"""
)
_ENTRIES = rf"\s*+(?:(?:{_ENTRY})(?:\s*+,\s*+|\s++|(?=[\]}})])))*+"
# A tuple or a set must start with a quoted name, since (0, 5) may well be the name of a class.
_LIST = re.compile(rf"""\[{_ENTRIES}\]|[({{](?=['"]){_ENTRIES}[)}}]""")
_CHOICES = re.compile(r'\{\s*"choices":\s*(\[.*\])\s*\}')  # how Label Studio writes several


def entries(field: str) -> list[str] | None:
    """The entries as text, or None if the field is not a list."""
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
