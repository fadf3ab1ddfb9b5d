"""Columns inside lists of JSON objects, named by a path such as annotations[].result[].value.choices."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from complabel.errors import ComplabelError
from complabel.tables.table import Heading, fields_of, find, has, spelt

_EACH = "[]"


def root(path: str) -> str:
    """The column that a path starts in. Any other name is its own root."""
    return path.partition(f"{_EACH}.")[0]


def add_column(table: pd.DataFrame, path: str) -> None:
    """Give the table a column of what the path finds in each row: nothing, one value or a list."""
    if root(path) == path or has(table, path):
        return
    fields = fields_of(table, find(table, root(path)))
    keys = path.removeprefix(root(path)).replace(_EACH, "").split(".")
    texts = []
    for field in fields.spellings:
        try:
            found = list(dict.fromkeys(map(spelt, _values(json.loads(field or "[]"), keys[1:]))))
        except (ValueError, RecursionError) as error:
            raise ComplabelError(f"{fields.place(field)}: expected JSON, found {field[:40]!r}") from error
        texts.append(spelt(found) if len(found) > 1 else "".join(found))
    if not any(texts):
        raise ComplabelError(f"no row has a value at {path!r}{hint(root(path), fields.spellings[-1])}")
    column = pa.array(texts, pa.string()).take(fields.codes)
    table[Heading(table.columns[-1].number + 1, path)] = pd.arrays.ArrowExtensionArray(column)


def hint(name: str, field: str) -> str:
    """The end of a message, if a field of the column `name` is a list of objects."""
    try:
        found = list(dict.fromkeys(_paths(json.loads(field), name))) if field.startswith("[{") else []
    except (ValueError, RecursionError):
        found = []
    found.sort(key=lambda path: -path.count("."))
    return f"; name a path into its objects, such as {' or '.join(found[:3])}" if found else ""


def _values(value: Any, keys: list[str]) -> Iterator[Any]:
    if isinstance(value, list):
        for each in value:
            yield from _values(each, keys)
    elif not keys:
        yield from () if value is None else (value,)
    elif isinstance(value, dict):
        yield from _values(value.get(keys[0]), keys[1:])


def _paths(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _paths(each, f"{path}.{key}")
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield from _paths(value[0], path + _EACH)
    else:
        yield path
