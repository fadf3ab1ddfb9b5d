"""The way in to the data: identify a source, fetch it into one checked file, and load that file.

A source is a plain dict, one of:
    {"source": "builtin", "name": "mnist"}
    {"source": "openml", "id": 40996, "target": None, "sha256": None}
    {"source": "csv", "path": "data/mine.csv", "target": "label"}
    {"source": "npz", "path": "data/mine.npz"}

Planning imports this module, so NumPy and the network code are imported only where they are needed.
"""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from complabel.data.catalogue import BUILTIN, Builtin, Facts
from complabel.errors import ComplabelError
from complabel.util.limits import Limits

if TYPE_CHECKING:
    from complabel.data.dataset import Dataset

Source = Mapping[str, Any]
_KINDS = ("builtin", "openml", "csv", "npz")
_USUAL_LIMITS = Limits()
_LOCAL = ("csv", "npz")


def identity(source: Source) -> str:
    """A hex digest that changes when the data does. It needs no network."""
    kind = _kind(source)
    if kind == "builtin":
        entry = _entry(source)
        return (
            entry.sha256
            or hashlib.sha256(json.dumps([file.sha256 for file in entry.files]).encode()).hexdigest()
        )
    content = [int(source["id"]), _pin(source)] if kind == "openml" else _file_digest(_path(source))
    return hashlib.sha256(json.dumps([kind, content, source.get("target")]).encode()).hexdigest()


def facts(source: Source) -> Facts | None:
    """The size and the class counts, or None where only a download can tell."""
    kind = _kind(source)
    if kind == "builtin":
        return _entry(source).facts
    return _obtain(source, None, _USUAL_LIMITS).facts() if kind in _LOCAL else None


def fetch(
    source: Source,
    destination: Path,
    mirror: str | None,
    limits: Limits = _USUAL_LIMITS,
    others: Iterable[tuple[Source, Path]] = (),
) -> None:
    """Obtain, parse and verify the data, then write it as one uncompressed .npz file.

    If that fails, the missing ones among `others` are tried too, so that one message lists every file.
    """
    try:
        _fetch(source, destination, mirror, limits)
    except ComplabelError as error:
        missing = [(other, path) for other, path in others if path != destination and not path.exists()]
        with ThreadPoolExecutor(
            len(missing) + 1
        ) as pool:  # a dead network then costs one more wait, not many
            tries = [pool.submit(_fetch, other, path, mirror, limits) for other, path in missing]
        failures = [error, *filter(None, (each.exception() for each in tries))]
        raise ComplabelError(_one_message(failures)) from error


def load(source: Source, path: Path, mirror: str | None, limits: Limits = _USUAL_LIMITS) -> Dataset:
    """Read what `fetch` wrote. A file that is missing, damaged or holds other data is fetched again."""
    from complabel.data import stored

    try:
        dataset, origin = stored.read(path, _pin(source))
    except ComplabelError as error:
        problem = str(error)
    else:
        if origin == identity(source):
            return dataset
        if _kind(source) in _LOCAL:
            # Reading it anew would file results on the new rows under the old rows' key.
            raise ComplabelError(f"{source['path']} has changed since {path} was made from it; run again")
        problem = f"{path} holds another data set"
    print(f"{problem}; fetching it again", file=sys.stderr)
    try:
        return _fetch(source, path, mirror, limits)
    except ComplabelError as error:
        raise ComplabelError(f"{problem}, and fetching it again failed: {error}") from error


def _one_message(failures: list[BaseException]) -> str:
    from complabel.data.download import UnobtainableError

    problems = [each.problem if isinstance(each, UnobtainableError) else str(each) for each in failures]
    advice = dict.fromkeys(each.advice for each in failures if isinstance(each, UnobtainableError))
    return "\n".join([*problems, *advice])


def _fetch(source: Source, destination: Path, mirror: str | None, limits: Limits) -> Dataset:
    from complabel.data import stored

    origin = identity(source)
    dataset = _obtain(source, mirror, limits)
    stored.write(destination, dataset, origin)
    if source["source"] == "openml" and not _pin(source):
        print(f"to pin OpenML data set {source['id']}, add `sha256: {dataset.sha256()}`", file=sys.stderr)
    return dataset


def _obtain(source: Source, mirror: str | None, limits: Limits) -> Dataset:
    match _kind(source):
        case "builtin":
            from complabel.data import builtin

            return builtin.obtain(source["name"], mirror, limits)
        case "openml":
            from complabel.data import from_openml

            return from_openml.obtain(int(source["id"]), source.get("target"), _pin(source), limits)
        case "csv":
            from complabel.data import csv_file

            return csv_file.read(_path(source), source["target"])
        case _:
            from complabel.data import npz_file

            return npz_file.read(_path(source))


def _kind(source: Source) -> str:
    if source.get("source") not in _KINDS:
        raise ComplabelError(f"unknown source {source.get('source')!r}; choose from: {', '.join(_KINDS)}")
    return source["source"]


def _entry(source: Source) -> Builtin:
    if source["name"] not in BUILTIN:
        raise ComplabelError(f"unknown data set {source['name']!r}; choose from: {', '.join(BUILTIN)}")
    return BUILTIN[source["name"]]


def _pin(source: Source) -> str | None:
    if _kind(source) == "builtin":
        return _entry(source).sha256
    return source["sha256"].lower() if source.get("sha256") else None


def _path(source: Source) -> Path:
    return Path(source["path"]).expanduser()


def _file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ComplabelError(f"cannot read {path}: {error.strerror}") from error
