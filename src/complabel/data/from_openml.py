"""Obtains a data set from OpenML: the `openml` package downloads it, and our table reader parses it.

The package has neither a time-out nor a size limit, and takes its settings from the environment when it is
imported. So it runs in a process of its own, which gets a scratch folder, a deadline and limits.
"""

import errno
import logging
import os
import pickle
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import requests

from complabel.data import catalogue, download, own_rows, own_table
from complabel.data.dataset import Dataset
from complabel.data.sources import Source
from complabel.errors import ComplabelError
from complabel.keys import PACKAGE
from complabel.limits import Limits
from complabel.tables.table import listing

MOST_SECONDS = 3600
_COPIES = 4  # of an ARFF file, that the package may hold in memory while it checks the md5
_LIBRARIES_MB = 1000  # of memory, that the child may take besides


@dataclass(frozen=True)
class OpenMLFile:
    path: Path  # ARFF or Parquet
    target: str | None
    ignored: list[str]  # the columns that OpenML marks as row ids or as ignored
    notes: list[str]


def address(dataset_id: int) -> str:
    return f"{catalogue.OPENML_SERVER}/data/{dataset_id}"


def obtain(source: Source, limits: Limits) -> Dataset:
    """Get a data set that the user has named by id."""
    name = f"OpenML data set {source['id']}"
    try:
        rows = _read(source, limits)
        published = _as_published(rows, source).verified(source.get("sha256"))
        if not source.get("sha256"):
            print(f"to pin {name}, add `sha256: {published.sha256()}`", file=sys.stderr)
        return own_rows.to_dataset(rows, source)
    except ComplabelError as error:
        message = f"cannot get {name} from {address(source['id'])}: {error}"
        if isinstance(error, download.TransferError):
            message += (
                "\nA `mirror` serves only the built-in data sets: without a network, save OpenML's as CSV "
                "and use `source: csv`. `make demo` needs no download."
            )
        raise ComplabelError(message) from error


def edition_of(entry: catalogue.Builtin, limits: Limits) -> Dataset:
    """Get OpenML's edition of a built-in data set, with the official split."""
    source = {"source": "openml", "id": entry.openml_id}
    return replace(_as_published(_read(source, limits), source), n_train=entry.facts.n_train)


def _as_published(rows: own_rows.OwnRows, source: Source) -> Dataset:
    """With any ids, and with no rows joined into items. This is what a pin is of."""
    return own_rows.to_dataset(replace(rows, items=None), source)


def _read(source: Source, limits: Limits) -> own_rows.OwnRows:
    print(f"downloading {address(source['id'])}", flush=True)
    try:  # or a silent host would take the whole deadline
        requests.head(catalogue.OPENML_SERVER, timeout=(download.CONNECT_SECONDS, download.STALL_SECONDS))
    except requests.RequestException as error:
        raise download.TransferError(download.cause(error)) from error
    with tempfile.TemporaryDirectory(prefix="complabel-openml-") as scratch:
        file = fetch_in_child(catalogue.OPENML_SERVER, source["id"], Path(scratch), limits)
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


def fetch_in_child(server: str, dataset_id: int, folder: Path, limits: Limits) -> OpenMLFile:
    environment = os.environ | {
        **dict.fromkeys(["OPENML_CACHE_DIR", "XDG_CONFIG_HOME"], str(folder)),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),  # each thread reserves memory
        # In a conda job, complabel lies outside the environment.
        "PYTHONPATH": os.pathsep.join([*sys.path, str(PACKAGE.parent)]),
    }
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", f"from {__name__} import as_child; as_child()"],
            input=pickle.dumps((server, dataset_id, folder, limits)),
            stdout=subprocess.PIPE,
            env=environment,
            timeout=MOST_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise download.TransferError(f"it was not complete after {MOST_SECONDS:,} s") from error
    if child.returncode:
        raise ComplabelError(f"the process of the openml package ended with status {child.returncode}")
    if isinstance(outcome := pickle.loads(child.stdout), ComplabelError):
        raise outcome
    return outcome


def as_child() -> None:
    """Read the arguments of `fetch` from standard input, and write its result or its error back."""
    server, dataset_id, folder, limits = pickle.load(sys.stdin.buffer)
    _limit(resource.RLIMIT_FSIZE, limits.download_mb)
    if sys.platform == "linux":  # macOS has no such limit
        _limit(resource.RLIMIT_DATA, _COPIES * limits.download_mb + _LIBRARIES_MB)
    # The package warns the root logger of every answer that is not gzipped.
    logging.basicConfig(level=logging.ERROR, format="%(message)s")
    logging.getLogger("openml").setLevel(logging.WARNING)
    try:
        pickle.dump(fetch(server, dataset_id, folder, limits), sys.stdout.buffer)
    except ComplabelError as error:
        pickle.dump(error, sys.stdout.buffer)


def _limit(kind: int, megabytes: int) -> None:
    soft, hard = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or soft > megabytes * download.MB:
        resource.setrlimit(kind, (megabytes * download.MB, hard))


def fetch(server: str, dataset_id: int, folder: Path, limits: Limits) -> OpenMLFile:
    """Download the description and then the rows, into an empty folder."""
    import openml

    openml.config.server, openml.config.apikey = server, ""
    openml.config.set_root_cache_directory(folder)
    openml.config.set_retry_policy("human", download.TRIES)

    def get(download_data: bool = True, skip_parquet: bool = True) -> Any:
        os.environ["OPENML_SKIP_PARQUET"] = str(skip_parquet).lower()
        try:
            return openml.datasets.get_dataset(dataset_id, download_data=download_data)
        except Exception as error:
            problem = _problem(error, limits)
        raise ComplabelError(problem)  # with no traceback that would hold on to the download

    get(download_data=False)
    # The package's objects leave out a data set's state, so that is read from the description it has saved.
    description, notes = ElementTree.parse(next(folder.rglob("description.xml"))), []
    if (status := description.findtext("{*}status", "active")) != "active":
        notes.append(f"Its status on OpenML is {status!r}, not 'active'; look for a newer version there.")
    for kind in ("error", "warning"):
        if text := description.findtext("{*}" + kind):
            notes.append(f"OpenML has recorded this {kind} about it: {text}")
    try:
        dataset = get()  # only the ARFF file has a checksum
    except ComplabelError as error:
        problem = f"its ARFF file: {error}"
        if not description.findtext("{*}parquet_url"):
            raise ComplabelError(problem) from error
        try:
            dataset = get(skip_parquet=False)
        except ComplabelError as second:
            raise ComplabelError(f"{problem}; a second attempt, with Parquet first: {second}") from second
        if dataset.parquet_file:
            notes.append(f"The rows came as Parquet, which has no checksum, after a fault of {problem}")
    ignored = [*(dataset.ignore_attribute or []), *filter(None, [dataset.row_id_attribute])]
    path = Path(str(dataset.parquet_file or dataset.data_file))
    return OpenMLFile(path, dataset.default_target_attribute, ignored, notes)


def _problem(error: Exception, limits: Limits) -> str:
    """Put whatever the package raises into a few words."""
    from openml import exceptions

    match error:
        case MemoryError() | OSError(errno=errno.EFBIG):
            limit = f"the limit is {limits.download_mb:,}, and the key limits.download_mb raises it"
            return f"the download has too many MB; {limit}"
        case requests.RequestException():
            return download.cause(error)
        case exceptions.OpenMLHashException():
            return "its md5 is not OpenML's: it is damaged, or was not read as UTF-8"
        case exceptions.OpenMLServerException():
            return f"OpenML says: {error.message} (its error {error.code})"
        case exceptions.PyOpenMLError():  # from its third line on, the message quotes a whole web page
            return f"the openml package says: {' '.join(error.message.splitlines()[:2])}"
        case OSError():
            return f"cannot write the download: {error}"
    return f"the openml package cannot read the answer; is it an error page? ({error!r})"
