"""Taking in bytes whose number is not known beforehand: a download, or what an archive unpacks to."""

import io
import math
import tempfile
from collections.abc import Callable
from typing import IO, Any, Literal

from complabel.errors import ComplabelError
from complabel.util.limits import Limits

SizeLimit = Literal["download_mb", "unpacked_mb"]
_MB = 1_000_000


class _CappedFile(io.RawIOBase):
    def __init__(self, file: IO[bytes], limits: Limits, limit: SizeLimit) -> None:
        self._file, self._limits, self._limit = file, limits, limit

    def writable(self) -> bool:
        return True

    def write(self, chunk: Any) -> int:
        check_size(self._file.tell() + len(chunk), self._limits, self._limit)
        try:
            return self._file.write(chunk)
        except OSError as error:
            raise ComplabelError(f"cannot write to {tempfile.gettempdir()}: {error.strerror}") from error


def collect(fill: Callable[[IO[bytes]], object], limits: Limits, limit: SizeLimit) -> bytes:
    """All that `fill` writes, unless it is too much. It lies on disk first, so a refusal costs no memory."""
    with tempfile.TemporaryFile() as file:
        with io.BufferedWriter(_CappedFile(file, limits, limit), _MB) as out:
            fill(out)
        file.seek(0)
        return file.read()


def check_size(size: int, limits: Limits, limit: SizeLimit) -> None:
    what = "the download has" if limit == "download_mb" else "it unpacks to"
    limits.check(limit, size / _MB, f"{what} at least {math.ceil(size / _MB):,} MB")
