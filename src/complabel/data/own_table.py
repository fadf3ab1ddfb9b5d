"""A user's table, in any format that `tabular` opens: label columns, and numbers in all the others."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from complabel.data.dataset import Dataset, number_name
from complabel.data.own_rows import OwnRows, to_dataset
from complabel.data.sources import Source
from complabel.errors import ComplabelError
from complabel.tables import decimals
from complabel.tables.columns import read_numbers
from complabel.tables.labelling import label_fields
from complabel.tables.reading import naming, open_table
from complabel.tables.table import TabularFile, as_text

_CURE = (
    "an experiment fills no gap and encodes no text, so save a copy with numbers in their place, "
    "or list the column under `ignore` if it is no feature"
)


def read(source: Source) -> Dataset:
    path = Path(source["path"]).expanduser()
    with naming(path):
        rows = rows_of(path, source)
    if "test_path" in source:
        test_path = Path(source["test_path"]).expanduser()
        with naming(test_path):
            rows = _with_test_file(rows, test_path, source)
    with naming(path):
        return to_dataset(rows, source)


def rows_of(path: Path, source: Source, unwanted: Collection[str] = ()) -> OwnRows:
    """Read a table's features and labels. The columns named in `unwanted` are left out if they are there."""
    given, target = source.get("complementary") or source.get("candidates") or [], source["target"]
    table = open_table(path, [*given, target][0])
    # Beside a test file, the training file need not have the true classes.
    has_truth = not (given and "test_path" in source) or target in table
    labels = [*given, target] if has_truth else given
    item = [source["item"]] if "item" in source else []
    left_out = {*table.ids, *map(table.index, [*labels, *item, *source.get("ignore", ())])}
    kept = [
        at for at, name in enumerate(table.header) if name and name not in unwanted and at not in left_out
    ]
    rows, fields = _read(table, kept, labels, source, may_lack_class=bool(given))
    truth = fields.pop() if has_truth else [""] * len(table)
    return replace(rows, truth=truth, named=fields or None, items=_items(table, source))


def _with_test_file(rows: OwnRows, path: Path, source: Source) -> OwnRows:
    table = open_table(path, source["target"])
    kept = list(map(table.index, dict.fromkeys(rows.columns)))
    test, [truth] = _read(table, kept, [source["target"]], source, may_lack_class=False)
    rows = replace(rows, notes=[*rows.notes, *(f"In {path}: {note}" for note in test.notes)])
    return rows.with_test_rows(
        test.features, truth, lambda row: f"{test.where(row)} of {path}", _items(table, source)
    )


def _items(table: TabularFile, source: Source) -> list[str]:
    """Each row's field in the column of items. A test file need not have that column."""
    if "item" not in source or source["item"] not in table:
        return [""] * len(table)
    return as_text(table.columns[table.index(source["item"])]).to_pylist()


def _read(
    table: TabularFile, kept: list[int], labels: list[str], source: Source, may_lack_class: bool
) -> tuple[OwnRows, list[list[str]]]:
    """The features as rows that have no labels yet, and the fields of each label column."""
    texts = []
    for name, fields in label_fields(table, labels, "classes" in source).items():
        if not may_lack_class and not fields.codes.all():
            raise ComplabelError(f"{fields.place('')}: the class is missing")
        is_numeric = table.index(name) in table.numeric
        spellings = list(map(_as_number, fields.spellings)) if is_numeric else fields.spellings
        texts.append([spellings[code] for code in fields.codes.tolist()])
    if not kept:
        raise ComplabelError("no column is left as a feature")
    columns, numbers = read_numbers(table, kept, _CURE), table.numbers
    features = np.column_stack([column.values for column in columns])
    names = [column.name for column in columns for _ in range(column.values[0].size)]  # a list is several
    return OwnRows(features, names, [], None, lambda row: f"row {numbers[row]}", notes=table.notes()), texts


def _as_number(field: str) -> str:
    """Spell a number one way, for a column that the file declares as numbers: 6.00 and 6 are one class."""
    return field if decimals.parse(field, ".") is None else number_name(float(field))
