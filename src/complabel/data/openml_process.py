"""Downloads one data set with the `openml` package, in a process of its own.

The package has neither a time-out nor a size limit, and it takes its settings from the environment when it
is imported. In its own process it can be given a scratch folder and be interrupted by a timer, and neither
disturbs the caller.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import requests

from complabel.data import download
from complabel.data.capped import check_size
from complabel.errors import ComplabelError
from complabel.keys import PACKAGE
from complabel.limits import Limits

if TYPE_CHECKING:
    from openml import OpenMLDataset

TRIES = 3
_PROGRESS_BYTES = 100_000  # put the deadline off; fewer may be noise in Python's own memory
_COPIES = 4  # of an ARFF file, that the package may hold in memory while it checks the md5
_TICK_SECONDS = 0.1


@dataclass(frozen=True)
class OpenMLFile:
    path: Path  # ARFF or Parquet
    target: str | None
    ignored: list[str]  # the columns that OpenML marks as row ids or as ignored
    notes: list[str]


def fetch(server: str, dataset_id: int, folder: Path, limits: Limits) -> OpenMLFile:
    """Download a data set into an empty folder, by way of a child process."""
    environment = os.environ | {
        "OPENML_CACHE_DIR": str(folder),
        "XDG_CONFIG_HOME": str(folder),
        # In a conda job, complabel lies outside the environment.
        "PYTHONPATH": os.pathsep.join([*sys.path, str(PACKAGE.parent)]),
    }
    child = subprocess.run(
        [sys.executable, "-P", "-c", f"from {__name__} import main; main()"],
        input=pickle.dumps((server, dataset_id, folder, limits)),
        stdout=subprocess.PIPE,
        env=environment,
    )
    if child.returncode:
        raise ComplabelError(f"the process of the openml package ended with status {child.returncode}")
    outcome = pickle.loads(child.stdout)
    if isinstance(outcome, ComplabelError):
        raise outcome
    return outcome


def main() -> None:
    """Run as the child: read the arguments from standard input, and write the file or the error back."""
    # The package warns the root logger of every answer that is not gzipped.
    logging.basicConfig(level=logging.ERROR, format="%(message)s")
    logging.getLogger("openml").setLevel(logging.WARNING)
    outcome: OpenMLFile | ComplabelError
    try:
        outcome = fetch_here(*pickle.load(sys.stdin.buffer))
    except ComplabelError as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


def fetch_here(server: str, dataset_id: int, folder: Path, limits: Limits) -> OpenMLFile:
    """Do the work of `fetch` in this process: get the description, and then the rows."""
    import openml

    openml.config.server, openml.config.apikey = server, ""
    openml.config.set_root_cache_directory(folder)
    openml.config.set_retry_policy("human", TRIES)

    def get(download_data: bool) -> "OpenMLDataset":
        with _our_errors(), _bounded(folder, limits):
            return openml.datasets.get_dataset(dataset_id, download_data=download_data)

    get(download_data=False)
    # The package's objects leave out a data set's state, so that is read from the description it has saved.
    description = ElementTree.parse(next(folder.rglob("description.xml")))
    notes = _notes_on_state(description)
    try:
        os.environ["OPENML_SKIP_PARQUET"] = "true"  # only the ARFF file has a checksum
        dataset = get(download_data=True)
    except ComplabelError as error:
        problem = f"its ARFF file: {error}"
        if not description.findtext("{*}parquet_url"):
            raise ComplabelError(problem) from error
        os.environ["OPENML_SKIP_PARQUET"] = "false"
        try:
            dataset = get(download_data=True)
        except ComplabelError as second:
            raise ComplabelError(f"{problem}; a second attempt, with Parquet first: {second}") from second
        if dataset.parquet_file:
            notes.append(f"The rows came as Parquet, which has no checksum, after a fault of {problem}")
    ignored = [*(dataset.ignore_attribute or []), *filter(None, [dataset.row_id_attribute])]
    path = Path(str(dataset.parquet_file or dataset.data_file))
    return OpenMLFile(path, dataset.default_target_attribute, ignored, notes)


def _notes_on_state(description: "ElementTree.ElementTree[ElementTree.Element]") -> list[str]:
    """Say if OpenML has withdrawn the data set, has not yet accepted it, or has found fault with it."""
    notes = []
    if (status := description.findtext("{*}status", "active")) != "active":
        notes.append(f"Its status on OpenML is {status!r}, not 'active'; look for a newer version there.")
    for kind in ("error", "warning"):
        if text := description.findtext("{*}" + kind):
            notes.append(f"OpenML has recorded this {kind} about it: {text}")
    return notes


@contextmanager
def _bounded(folder: Path, limits: Limits) -> Iterator[None]:
    """Interrupt the block once its download has stalled, or has passed the size limit.

    The package reports no progress. It gathers ARFF in memory and Parquet on disk, so those two are watched.
    """
    last_size, last_progress = 0, time.monotonic()

    def check(*_signal: object) -> None:
        nonlocal last_size, last_progress
        on_disk = max((path.stat().st_size for path in folder.rglob("dataset*") if path.is_file()), default=0)
        in_memory = tracemalloc.get_traced_memory()[0]
        check_size(max(in_memory // _COPIES, on_disk), limits, "download_mb")
        if abs(in_memory + on_disk - last_size) > _PROGRESS_BYTES:
            last_size, last_progress = in_memory + on_disk, time.monotonic()
        elif time.monotonic() - last_progress > download.STALL_SECONDS:
            raise ComplabelError(f"no answer, or next to none, for {download.STALL_SECONDS:g} s")

    tracemalloc.start()
    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        tracemalloc.stop()
    check()


@contextmanager
def _our_errors() -> Iterator[None]:
    """Turn whatever the package raises into a short message."""
    from openml import exceptions

    try:
        yield
    except ComplabelError:
        raise
    except requests.RequestException as error:
        raise ComplabelError(download.cause(error)) from error
    except exceptions.OpenMLHashException as error:
        raise ComplabelError("its md5 is not OpenML's: it is damaged, or was not read as UTF-8") from error
    except exceptions.OpenMLServerException as error:
        raise ComplabelError(f"OpenML says: {error.message} (its error {error.code})") from error
    except exceptions.PyOpenMLError as error:
        # From its third line on, the message quotes a whole web page.
        start = " ".join(error.message.splitlines()[:2])
        raise ComplabelError(f"the openml package says: {start}") from error
    except OSError as error:
        raise ComplabelError(f"cannot write the download: {error}") from error
    except Exception as error:  # such as a KeyError, where the answer is XML but not OpenML's
        problem = f"the openml package cannot read the answer; is it an error page? ({error!r})"
        raise ComplabelError(problem) from error
