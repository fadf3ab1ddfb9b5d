"""Identifies a source of data, fetches it into one checked file, and reads that file.

Planning and many short jobs import this module, so NumPy, pydantic and the network code are imported only
where they are needed.
"""

from __future__ import annotations

import hashlib
import json
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from complabel.data.catalogue import BUILTIN, Facts
from complabel.errors import ComplabelError

if TYPE_CHECKING:
    from complabel.data.dataset import Dataset
    from complabel.data.sources import Source
    from complabel.limits import Limits

_LOCAL = ("csv", "parquet", "npz", "mat")


def identity(source: Source, limits: Limits | None = None) -> str:
    """Return a hex digest that changes when the data does. It needs no network."""
    digest = origin(source)
    # A release's results on a file that it read wrongly are not ours.
    corrections: tuple[str, ...] = ("items", "ids") if source["source"] == "openml" else ()  # it may have any
    if source["source"] in _LOCAL:
        corrections = _survey(json.dumps(source), digest, limits)[1]
    return _digest([digest, *corrections]) if corrections else digest


def facts(source: Source, limits: Limits | None = None) -> Facts | None:
    """Return the size and the class counts, or None where only a download can tell."""
    if source["source"] == "builtin":
        return BUILTIN[source["name"]].facts
    return _survey(json.dumps(source), origin(source), limits)[0] if source["source"] in _LOCAL else None


def fetch(
    source: Source, path: Path, mirror: str | None, limits: Limits | None = None, planned: str | None = None
) -> None:
    """Obtain, parse and verify the data, then write it as one uncompressed .npz file.

    `planned` is the source's `origin` when the path was named after it.
    """
    from complabel.data.dataset import write

    dataset = _obtain(source, mirror, limits)
    if planned and planned != origin(source):
        raise ComplabelError(f"{source['path']} changed during this run; run the same command again")
    write(path, dataset)
    for note in dataset.notes:
        name = source.get("path") or f"OpenML data set {source['id']}"
        print(f"{name}: {note}", file=sys.stderr)


def read(path: Path) -> Dataset:
    """Read what `fetch` wrote, and check it against its own checksum. This never downloads."""
    from complabel.data import dataset

    try:
        return dataset.read(path)
    except ComplabelError as error:
        cure = "delete it and run the workflow again" if path.exists() else "run the workflow again"
        raise ComplabelError(f"{error}; {cure}, which fetches it anew") from error


def _obtain(source: Source, mirror: str | None, limits: Limits | None) -> Dataset:
    from complabel.limits import Limits

    limits = limits or Limits()
    match source["source"]:
        case "builtin":
            from complabel.data import builtin

            return replace(builtin.obtain(source["name"], mirror, limits), notes=())
        case "openml":
            from complabel.data import from_openml

            return from_openml.obtain(source, limits)
        case "csv" | "parquet":
            from complabel.data import own_table

            return own_table.read(source)
        case _:
            from complabel.data import own_arrays

            return own_arrays.read(source, limits)


@cache
def _survey(source: str, _origin: str, limits: Limits | None) -> tuple[Facts, tuple[str, ...]]:
    """Read a local file once for both its facts and its identity. An edit changes the origin."""
    dataset = _obtain(json.loads(source), None, limits)
    return dataset.facts(), dataset.corrections


def origin(source: Source) -> str:
    """Return a digest of all that the rows are made from, found without parsing them."""
    kind = source["source"]
    if kind == "builtin":
        entry = BUILTIN[source["name"]]
        return entry.sha256 or _digest([file.sha256 or file.sha1 for file in entry.files])
    content = [source["id"], source.get("sha256")] if kind == "openml" else _file_digest(source["path"])
    options = [
        [key, _file_digest(value) if key.endswith("_path") else value]
        for key, value in sorted(source.items())
        if key not in ("source", "id", "sha256", "path", "target")
    ]
    return _digest([kind, content, source.get("target"), *options])


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _file_digest(name: str) -> str:
    path = Path(name).expanduser()
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ComplabelError(f"cannot read {path}: {error.strerror}") from error
