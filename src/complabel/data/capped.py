"""Holds a download, or what an archive unpacks to, within its size limit."""

import math
import tempfile
from typing import Any, Literal

from complabel.errors import ComplabelError
from complabel.limits import Limits

SizeLimit = Literal["download_mb", "unpacked_mb"]
_MB = 1_000_000
_IN_MEMORY = 64 * _MB  # more lies on disk, so that a refusal costs little memory


class CappedBuffer(tempfile.SpooledTemporaryFile[bytes]):
    """Collects bytes whose number is not known beforehand, and refuses them once they pass the limit."""

    def __init__(self, limits: Limits, limit: SizeLimit) -> None:
        super().__init__(_IN_MEMORY)
        self._limits, self._limit = limits, limit

    def write(self, chunk: Any) -> int:
        check_size(self.tell() + len(chunk), self._limits, self._limit)
        try:
            return super().write(chunk)
        except OSError as error:
            raise ComplabelError(f"cannot write to {tempfile.gettempdir()}: {error.strerror}") from error

    def content(self) -> bytes:
        self.seek(0)
        return self.read()


def check_size(size: int, limits: Limits, limit: SizeLimit) -> None:
    """Refuse a number of bytes that lies beyond the limit."""
    what = "the download has" if limit == "download_mb" else "it unpacks to"
    limits.check(limit, size / _MB, f"{what} at least {math.ceil(size / _MB):,} MB")
