"""Obtains a data set from OpenML: the `openml` package downloads it, and our table reader parses it."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from complabel.data import catalogue, download, openml_process, own_rows, own_table
from complabel.data.dataset import Dataset
from complabel.data.sources import Source
from complabel.errors import ComplabelError
from complabel.limits import Limits
from complabel.tables.table import listing


def address(dataset_id: int) -> str:
    return f"{catalogue.OPENML_SERVER}/data/{dataset_id}"


def obtain(source: Source, limits: Limits) -> Dataset:
    """Get a data set that the user has named by id."""
    url = address(source["id"])
    subject = f"cannot get OpenML data set {source['id']} from {url}"
    try:
        download.Contact([url]).require(url)
    except ComplabelError as error:
        raise ComplabelError(
            f"{subject}: {error}\n"
            "A `mirror` serves only the built-in data sets: without a network, save OpenML's as CSV "
            "and use `source: csv`. `make demo` needs no download."
        ) from error
    try:
        rows = _read(source, limits)
        published = _as_published(rows, source).verified(source.get("sha256"))
        if not source.get("sha256"):
            print(
                f"to pin OpenML data set {source['id']}, add `sha256: {published.sha256()}`", file=sys.stderr
            )
        return own_rows.to_dataset(rows, source)
    except ComplabelError as error:
        raise ComplabelError(f"{subject}: {error}") from error


def edition_of(entry: catalogue.Builtin, limits: Limits) -> Dataset:
    """Get OpenML's edition of a built-in data set, with the official split."""
    source = {"source": "openml", "id": entry.openml_id}
    return replace(_as_published(_read(source, limits), source), n_train=entry.facts.n_train)


def _as_published(rows: own_rows.OwnRows, source: Source) -> Dataset:
    """With any ids, and with no rows joined into items. This is what a pin is of."""
    return own_rows.to_dataset(replace(rows, items=None), source)


def _read(source: Source, limits: Limits) -> own_rows.OwnRows:
    dataset_id = source["id"]
    print(f"downloading {address(dataset_id)}", flush=True)
    with tempfile.TemporaryDirectory(prefix="complabel-openml-") as scratch:
        file = openml_process.fetch(catalogue.OPENML_SERVER, dataset_id, Path(scratch), limits)
        if not (target := source.get("target") or file.target):
            raise ComplabelError("it has no default target; set `target` to the column of its classes")
        try:
            rows = own_table.rows_of(file.path, {**source, "target": target}, file.ignored)
        except ComplabelError as error:
            if source.get("target") or "," not in target:
                raise
            raise ComplabelError(
                f"it has several default targets ({listing(target.split(','))}); "
                "set `target` to one of them, and list the others under `ignore`"
            ) from error
    return replace(rows, notes=[*file.notes, *rows.notes])
