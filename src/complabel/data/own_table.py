"""A user's table, in any format that `tabular` opens: label columns, and numbers in all the others."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from complabel.data.dataset import Dataset, number_name
from complabel.data.own_rows import OwnRows, to_dataset
from complabel.data.sources import Source
from complabel.data.tabular import decimals
from complabel.data.tabular.columns import ColumnReader
from complabel.data.tabular.delimited import TabularFile, fold, listing
from complabel.data.tabular.reading import blocks, naming, open_table
from complabel.errors import ComplabelError

_ONLY_NUMBERS = "expected a finite number"


def read(source: Source) -> Dataset:
    path = Path(source["path"]).expanduser()
    with naming(path):
        rows = rows_of(path, source)
    if "test_path" in source:
        test_path = Path(source["test_path"]).expanduser()
        with naming(test_path):
            rows = _with_test_file(rows, test_path, source["target"])
    with naming(path):
        return to_dataset(rows, source)


def rows_of(path: Path, source: Source, unwanted: Collection[str] = ()) -> OwnRows:
    """The columns named in `unwanted` are left out if they are there."""
    given = source.get("complementary") or source.get("candidates") or []
    table = open_table(path, [*given, source["target"]][0])
    # Beside a test file, the training file need not have the true classes.
    has_truth = not (given and "test_path" in source) or _has(table, source["target"])
    labels = [table.index(name) for name in [*given, *[source["target"]] * has_truth]]
    if len(set(labels)) < len(labels):
        raise ComplabelError(f"one column is named twice among {listing([*given, source['target']])}")
    left_out = {*labels, *table.ids, *map(table.index, source.get("ignore", ()))}
    kept = [
        at for at, name in enumerate(table.header) if name and name not in unwanted and at not in left_out
    ]
    rows, fields = _read(table, kept, labels, may_lack_class=bool(given))
    truth = fields.pop() if has_truth else [""] * len(rows.features)
    return replace(rows, truth=truth, named=fields or None)


def _with_test_file(rows: OwnRows, path: Path, target: str) -> OwnRows:
    table = open_table(path, target)
    kept = list(map(table.index, dict.fromkeys(rows.columns)))
    test, [truth] = _read(table, kept, [table.index(target)], may_lack_class=False)
    rows = replace(rows, notes=[*rows.notes, *(f"In {path}: {note}" for note in test.notes)])
    return rows.with_test_rows(test.features, truth, lambda row: f"{test.where(row)} of {path}")


def _read(
    table: TabularFile, kept: list[int], labels: list[int], may_lack_class: bool
) -> tuple[OwnRows, list[list[str]]]:
    """The features as rows that have no labels yet, and the fields of each label column."""
    if not kept:
        raise ComplabelError("no column is left as a feature")
    reader, numbers = ColumnReader(table, kept, strict=True), list[int]()
    fields: list[list[str]] = [[] for _ in labels]
    for block in blocks(table):
        for column, at in zip(fields, labels, strict=True):
            for field in dict.fromkeys(block.columns[at]):
                if fault := _fault(field, may_lack_class):
                    raise ComplabelError(
                        f"{table.where(block.rows[block.columns[at].index(field)], at)}: {fault}"
                    )
            column += map(_as_number, block.columns[at]) if at in table.numeric else block.columns[at]
        try:
            reader.add(block)
        except ComplabelError as error:
            cure = "; a column that is no feature goes under `ignore`" * (_ONLY_NUMBERS in str(error))
            raise ComplabelError(f"{error}{cure}") from error
        numbers += block.rows
    columns = reader.finish()
    features = np.column_stack([column.values for column in columns])
    names = [column.name for column in columns for _ in range(column.values[0].size)]  # a list is several
    return OwnRows(features, names, [], None, lambda row: f"row {numbers[row]}", notes=table.notes), fields


def _fault(label: str, may_be_empty: bool) -> str | None:
    if "\n" in label or "\r" in label:  # it would swallow the following rows in silence
        return "the class spans lines; is a quotation mark left open?"
    return None if label or may_be_empty else "the class is missing"


def _as_number(field: str) -> str:
    """Where the file declares a column as numbers, 6.00 and 6 are the same value."""
    return field if decimals.parse(field, ".") is None else number_name(float(field))


def _has(table: TabularFile, column: str) -> bool:
    return fold(column) in map(fold, table.header)
