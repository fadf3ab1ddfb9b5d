"""Starting again after a kill, without losing finished work and without `--unlock`."""

import fcntl
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake.persistence.file import FilePersistence

from complabel.errors import ComplabelError
from complabel.pipeline.paths import ORDER, PREPARED, RESULTS, STATE
from complabel.util.files import PARTIAL_SUFFIX

_SIGNATURE = "locked by complabel"  # a line of our locks; other workflows may share the folder
_write_locks, _delete_locks = FilePersistence._write_locks, FilePersistence._delete_locks
_params_changed = FilePersistence.params_changed


def claim_folder() -> bool:
    """Hold a lock that ends with this process, and clear what a killed run left. False if one lives."""
    state = Path(STATE)
    try:
        state.mkdir(exist_ok=True)
        descriptor = os.open(state / "alive", os.O_CREAT | os.O_RDWR, 0o666)  # open until the process ends
    except OSError as error:
        raise ComplabelError(f"cannot write in {state.resolve()}: {error.strerror}") from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        return True  # this file system has no such locks, so Snakemake's own must do
    for lock in state.glob("locks/*.lock"):
        with suppress(FileNotFoundError):
            if _SIGNATURE.encode() in lock.read_bytes().splitlines():
                lock.unlink()
    for order in Path().glob(ORDER.format(batch="*")):  # a submission that is still queued will now give up
        order.unlink()
    return True


def keep_locks_apart() -> None:
    """Snakemake's locks do not say whose they are, and at a run's end it removes all in the folder."""
    FilePersistence._write_locks = _write_signed_locks
    FilePersistence._delete_locks = _delete_own_locks


def _write_signed_locks(persistence: FilePersistence, kind: str, files: Iterable[str]) -> None:
    _write_locks(persistence, kind, [_SIGNATURE, *files])


def _delete_own_locks(persistence: FilePersistence) -> None:
    if not persistence._lockfile:  # this is --unlock
        _delete_locks(persistence)
    for path in persistence._lockfile.values():
        Path(path).unlink(missing_ok=True)


def keep_downloads() -> None:
    """In older results folders a download's parameters hold paths, so Snakemake would fetch it anew."""
    FilePersistence.params_changed = _params_changed_unless_downloaded


def _params_changed_unless_downloaded(persistence: FilePersistence, job: Any, file: Any = None) -> Any:
    return job.rule.name != "download" and _params_changed(persistence, job, file)


def remove_leftovers() -> None:
    """Once all is trained: the prepared rows and labels, and the temporary files of killed jobs."""
    shutil.rmtree(PREPARED, ignore_errors=True)
    for path in Path(RESULTS).rglob(f".*{PARTIAL_SUFFIX}"):
        path.unlink(missing_ok=True)
