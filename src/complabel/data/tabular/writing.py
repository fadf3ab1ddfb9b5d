"""Writing results: never over an input, never in part, and never as spreadsheet formulas."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from complabel.data.tabular import decimals
from complabel.errors import ComplabelError
from complabel.util.files import atomic_writer


def output_path(path: Path, *inputs: Path | None) -> Path:
    """The file to replace, with links followed. Asked before the work, so that none is wasted."""
    target = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise ComplabelError(f"--out {path} is a folder or a device; give the name of a file")
    if any(each and each.exists() and target.exists() and target.samefile(each) for each in inputs):
        raise ComplabelError(f"--out {path} is also an input; choose another name")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ComplabelError(f"cannot write {path}: {folder} is not a folder that you may write to")
    return target


def csv_path(path: Path, *inputs: Path) -> Path:
    if path.suffix.lower() in (".xlsx", ".xls", ".parquet"):
        raise ComplabelError(f"--out {path}: the output is CSV, so give it a name that ends in .csv or .tsv")
    return output_path(path, *inputs)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]], separator: str = ",") -> None:
    with atomic_writer(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", errors="replace", newline="")
        try:
            delimiter = "\t" if path.suffix.lower() == ".tsv" else separator
            writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
            writer.writerow(map(guarded, header))
            writer.writerows(map(guarded, row) for row in rows)
        finally:
            text.detach()  # or it would close the file before that is synced


def guarded(cell: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula. Plain numbers stay as they are."""
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # the csv module would not quote a bare \r
    if cell.startswith(("=", "+", "-", "@")) and all(decimals.parse(cell, mark) is None for mark in ".,"):
        return "'" + cell
    return cell
