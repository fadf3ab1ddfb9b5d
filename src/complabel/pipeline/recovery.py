"""Starting again after a kill, without losing finished work and without `--unlock`."""

import fcntl
import os
import shutil
from pathlib import Path

from complabel.errors import ComplabelError
from complabel.util.files import PARTIAL_SUFFIX


def claim_folder(state: Path) -> None:
    """Hold a lock that ends with this process, and clear what a killed run left in Snakemake's `state`."""
    try:
        state.mkdir(exist_ok=True)
        descriptor = os.open(state / "alive", os.O_CREAT | os.O_RDWR, 0o666)  # open until the process ends
    except OSError as error:
        raise ComplabelError(f"cannot write in {state.resolve()}: {error.strerror}") from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ComplabelError(f"another run is using {Path.cwd()}; wait for it to end, or stop it") from None
    except OSError:
        return  # this file system has no such locks, so Snakemake's own must do
    for stale in ("locks", "incomplete"):  # every output is written atomically, so none is incomplete
        shutil.rmtree(state / stale, ignore_errors=True)
    # A cluster job starts only if its launcher's folder exists, so those still queued will now give up.
    for folder in state.glob("tmp.*"):
        shutil.rmtree(folder, ignore_errors=True)


def spare_of(record: Path) -> Path:
    """A second copy, kept until the run succeeds: Snakemake deletes all outputs of a group that fails."""
    return record.with_name(f".{record.name}.spare")


def remove_leftovers(results: Path) -> None:
    """After a run has succeeded: the temporary files of killed jobs, and spare copies."""
    for path in results.rglob(f".*{PARTIAL_SUFFIX}"):
        path.unlink(missing_ok=True)
    for record in results.glob("runs/*/*.jsonl"):
        spare_of(record).unlink(missing_ok=True)
