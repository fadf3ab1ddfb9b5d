"""Taking in bytes whose number is not known beforehand: a download, or what an archive unpacks to."""

import tempfile
from collections.abc import Callable
from typing import IO, Literal

from complabel.errors import ComplabelError
from complabel.util.limits import Limits

SizeLimit = Literal["download_mb", "unpacked_mb"]
_MB = 1_000_000


class CappedFile:
    """A temporary file that refuses to grow past a limit. It lies on disk, so a refusal costs no memory."""

    def __init__(self, file: IO[bytes], limits: Limits, limit: SizeLimit) -> None:
        self._file, self._limits, self._limit, self._size = file, limits, limit, 0

    def write(self, chunk: bytes) -> int:
        self._size += len(chunk)
        check_size(self._size, self._limits, self._limit)
        try:
            return self._file.write(chunk)
        except OSError as error:
            raise ComplabelError(f"cannot write to {tempfile.gettempdir()}: {error.strerror}") from error


def collect(fill: Callable[[CappedFile], object], limits: Limits, limit: SizeLimit) -> bytes:
    """All that `fill` writes, unless it is too much."""
    with tempfile.TemporaryFile() as file:
        fill(CappedFile(file, limits, limit))
        file.seek(0)
        return file.read()


def check_size(size: int, limits: Limits, limit: SizeLimit) -> None:
    what = "the download has" if limit == "download_mb" else "it unpacks to"
    limits.check(limit, size / _MB, f"{what} at least {size / _MB:,.1f} MB")
