"""Downloads one file over HTTP, with time-outs, retries, a limit on its size, and progress."""

import math
import re
import sys
import tempfile
from contextlib import suppress
from typing import Any, Literal

import requests
import tenacity
import urllib3
from tqdm import tqdm

from complabel.errors import ComplabelError
from complabel.limits import Limits

CONNECT_SECONDS, STALL_SECONDS = 10.0, 30.0
TRIES, PAUSE = 3, 1.0  # the pause grows by this many seconds with each try
LONGEST_PAUSE = 60.0  # that a server may ask for; beyond it, the next address is the quicker way
MB = 1_000_000
_BUSY = {408, 425, 429, 500, 502, 503, 504}
# Each fault in our words, since those of `requests` may quote a password. The first that matches counts.
_CAUSES = {
    requests.exceptions.ProxyError: "cannot connect through the proxy",
    requests.exceptions.SSLError: "no secure connection came about; is the server's certificate trusted?",
    requests.Timeout: "no answer in time",
    requests.ConnectionError: "the host cannot be reached, or has stopped answering",
    requests.exceptions.ChunkedEncodingError: "the connection was cut before the end of the file",
    requests.TooManyRedirects: "too many redirects",
    ValueError: "this is not a valid address",
}
SizeLimit = Literal["download_mb", "unpacked_mb"]


class TransferError(ComplabelError):
    """`status` is the server's answer, if it gave one. `pause` is infinite where no other try would help."""

    def __init__(self, message: str, status: int | None = None, pause: float = 0.0) -> None:
        super().__init__(message)
        self.status, self.pause = status, pause


class CappedBuffer(tempfile.SpooledTemporaryFile[bytes]):
    """Collects bytes whose number is not known beforehand, and refuses them once they pass the limit."""

    def __init__(self, limits: Limits, limit: SizeLimit) -> None:
        super().__init__(64 * MB)  # more lies on disk, so that a refusal costs little memory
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
    what = "the download has" if limit == "download_mb" else "it unpacks to"
    limits.check(limit, size / MB, f"{what} at least {math.ceil(size / MB):,} MB")


def get(url: str, limits: Limits) -> bytes:
    """Return the whole body. After a fault that may pass, the next try goes on from the bytes that came."""
    version = ""  # the server's name for this content, without which it cannot be resumed

    @tenacity.retry(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(TRIES),
        wait=_pause,
        before_sleep=_announce,
        reraise=True,
    )
    def transfer(body: CappedBuffer) -> None:
        nonlocal version
        resuming = {"Range": f"bytes={body.tell()}-", "If-Range": version} if version else {}
        timeouts = CONNECT_SECONDS, STALL_SECONDS
        try:
            with requests.get(url, headers=resuming, stream=True, timeout=timeouts) as response:
                headers, is_plain = response.headers, "Content-Encoding" not in response.headers
                if response.status_code == 200:
                    body.truncate(body.seek(0))
                    version = (headers.get("Last-Modified") or headers.get("ETag", "")) if is_plain else ""
                elif not headers.get("Content-Range", "").startswith(f"bytes {body.tell()}-"):
                    raise _refusal(response)
                # An encoded body's length is not that of the bytes counted here.
                total = response.raw.length_remaining if is_plain else None
                check_size(total or 0, limits, "download_mb")
                with _progress(url, total) as bar:
                    for chunk in response.iter_content(1 << 16):
                        bar.update(body.write(chunk))
        except (requests.RequestException, urllib3.exceptions.LocationValueError) as error:
            is_final = isinstance(error, requests.ConnectTimeout | ValueError)
            raise TransferError(cause(error), pause=math.inf if is_final else 0.0) from None

    with CappedBuffer(limits, "download_mb") as body:
        transfer(body)
        return body.content()


def shown(url: str) -> str:
    """Return the address without a password, whatever signs that has, for messages and logs."""
    return re.sub("://.*@", "://", url)


def cause(error: Exception) -> str:
    """Return a few words in place of the nested text of an error of `requests`."""
    causes = (words for kind, words in _CAUSES.items() if isinstance(error, kind))
    return next(causes, f"the request failed ({type(error).__name__})")


def _refusal(response: requests.Response) -> TransferError:
    status, pause = response.status_code, 0.0 if response.status_code in _BUSY else math.inf
    message = f"HTTP {status} {response.reason}".strip()
    with suppress(KeyError, urllib3.exceptions.InvalidHeader):
        pause = urllib3.Retry().parse_retry_after(response.headers["Retry-After"])
        if pause > LONGEST_PAUSE:
            message += f"; it asks for a pause of {pause:,.0f} s, and we wait {LONGEST_PAUSE:g} s at most"
    return TransferError(message, status, pause)


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, TransferError) and error.pause <= LONGEST_PAUSE


def _pause(state: Any) -> float:
    return max(PAUSE * state.attempt_number, state.outcome.exception().pause)


def _announce(state: Any) -> None:
    print(f"{state.outcome.exception()}; trying again in {state.upcoming_sleep:g} s", flush=True)


def _progress(url: str, total: int | None) -> tqdm:
    """Show a bar on a terminal, and one line elsewhere. Standard error is for faults, and goes to a log."""
    terminal, name = sys.stdout.isatty(), url.rpartition("/")[2]
    if not terminal:
        size = f" ({tqdm.format_sizeof(total, 'B')})" if total else ""
        print(f"downloading {shown(url)}{size}", flush=True)
    return tqdm(desc=name, total=total, unit="B", unit_scale=True, disable=not terminal, file=sys.stdout)
