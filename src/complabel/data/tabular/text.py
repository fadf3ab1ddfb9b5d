"""From the bytes of a file, plain or packed by gzip, to lines of text."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, TextIOWrapper
from pathlib import Path
from typing import BinaryIO, cast

from charset_normalizer import from_bytes

from complabel.data.tabular import limits
from complabel.errors import ComplabelError

# In order of preference: nearly all UTF-8 is valid Windows-1252 too, which also covers Latin-1's letters.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_GZIP = b"\x1f\x8b"


class TextFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as file:
            file.seek(limits.MAX_TEXT_BYTES)  # unpacks without keeping anything
            if file.read(1):
                raise ComplabelError(f"it has more text than the limit of {limits.MAX_TEXT_BYTES:,} bytes")
            file.seek(0)
            content = file.read()
        matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
        match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
        if match is None or "\0" in str(match):
            raise ComplabelError("it is not a text file; save it as CSV in UTF-8")
        self._encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
        self.size, self.line_breaks = len(content), content.count(b"\n")

    def lines(self) -> Iterator[str]:
        with self._open() as file, TextIOWrapper(cast(BinaryIO, file), self._encoding, newline="") as text:
            yield from text

    @contextmanager
    def _open(self) -> Iterator[BufferedIOBase]:
        try:
            with self._path.open("rb") as file:
                yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
        except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeError) as error:
            raise ComplabelError(f"it is damaged or cut short ({error})") from error
        except OSError as error:
            raise ComplabelError(f"cannot read it: {error.strerror}") from error
