"""Our own files: a crash leaves the old content or the new, and a damaged one is named."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from complabel.errors import ComplabelError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once the block has ended without an error."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise ComplabelError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if partial.exists():
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic_writer(path) as file:
        file.write(text.encode())


@contextmanager
def read_errors(what: str, fault: str, cure: str) -> Iterator[None]:
    """Turn a failure to read or parse one of our JSON files into a message that names `what`."""
    try:
        yield
    except OSError as error:
        raise ComplabelError(f"cannot read {what}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        cause = f"no field {error}" if isinstance(error, KeyError) else str(error)
        raise ComplabelError(f"{what} is {fault} ({cause}). {cure}") from error
