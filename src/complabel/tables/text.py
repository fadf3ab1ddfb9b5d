"""Reading a text file, plain or packed by gzip, as UTF-8."""

import gzip
import io
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from complabel import limits
from complabel.errors import ComplabelError

# In order of preference, since the detector's own choice takes some UTF-8 for Windows-1252.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_GZIP = b"\x1f\x8b"


def read_utf8(path: Path) -> bytes:
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
            file.seek(limits.MAX_TEXT_BYTES)  # unpacks without keeping anything
            if file.read(1):
                raise ComplabelError(f"it has more text than the limit of {limits.MAX_TEXT_BYTES:,} bytes")
            file.seek(0)
            content = file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ComplabelError(f"it is damaged or cut short ({error})") from error
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or "\0" in str(match):
        raise ComplabelError(
            "its encoding is not UTF-8, UTF-16 or Windows-1252, or it is not a text file; "
            "save it as CSV in UTF-8"
        )
    return content.removeprefix(BOM_UTF8) if match.encoding == "utf_8" else str(match).encode()


def lines_of(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
