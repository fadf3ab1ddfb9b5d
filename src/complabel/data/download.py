"""Downloads one file over HTTP, with time-outs, retries, a limit on its size, and progress."""

import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import cast
from urllib.parse import urlsplit

import requests
import tenacity
import urllib3
from tqdm import tqdm

from complabel.data.capped import CappedBuffer, check_size
from complabel.errors import ComplabelError
from complabel.limits import Limits

CONTACT_SECONDS = 14.0  # for all hosts together to show that they can be reached
STALL_SECONDS = 30.0  # of silence from a host that can
PAUSES = (1.0, 3.0)  # before the second and the third try
LONGEST_PAUSE = 60.0  # that a server may ask for; beyond it, the next address is the quicker way
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_CHUNK = 1 << 16


class TransferError(ComplabelError):
    """A download has failed in a way that another try may cure, unless `passing` says otherwise."""

    passing = True
    pause = 0.0  # seconds, as asked for by the server


class StatusError(TransferError):
    """The server answered, but not with the file."""

    def __init__(self, response: requests.Response) -> None:
        self.status = response.status_code
        with suppress(KeyError, urllib3.exceptions.InvalidHeader):
            self.pause = urllib3.Retry().parse_retry_after(response.headers["Retry-After"])
        self.passing = self.status in _PASSING_STATUSES or (self.status == 413 and self.pause > 0)
        message = f"HTTP {self.status} {response.reason}".strip()
        if self.pause > LONGEST_PAUSE:
            self.passing = False
            message += (
                f"; it asks for a pause of {self.pause:,.0f} s, and we wait {LONGEST_PAUSE:g} s at most"
            )
        super().__init__(message)


class Contact:
    """Asks all hosts at once whether they can be reached, so that a dead network costs one wait.

    A socket's time-out would not bound that wait: it starts anew for each of a host's IP addresses,
    and the name look-up has none. Daemon threads can be left behind.
    """

    def __init__(self, urls: Iterable[str]) -> None:
        self._deadline = time.monotonic() + CONTACT_SECONDS
        roots = {_root(url) for url in urls}
        self._problems: dict[str, str | None] = dict.fromkeys(roots, f"no answer in {CONTACT_SECONDS:g} s")
        self._threads = {root: threading.Thread(target=self._ask, args=[root], daemon=True) for root in roots}
        for thread in self._threads.values():
            thread.start()

    def require(self, url: str) -> None:
        """Return as soon as the host has answered, with any status."""
        root = _root(url)
        self._threads[root].join(max(0.0, self._deadline - time.monotonic()))
        if problem := self._problems[root]:
            raise ComplabelError(problem)

    def _ask(self, root: str) -> None:
        with suppress(TransferError):
            _retrying(lambda _state: None)(self._ask_once, root)

    def _ask_once(self, root: str) -> None:
        try:
            # Shorter than the whole wait, so that a host with one dead IP address is still found.
            requests.head(root, timeout=(CONTACT_SECONDS / 3, CONTACT_SECONDS), allow_redirects=False)
        except (requests.RequestException, ValueError) as error:
            if not isinstance(error, requests.Timeout):
                self._problems[root] = cause(error)
            if time.monotonic() < self._deadline:
                raise TransferError from error
        else:
            self._problems[root] = None


def get(url: str, limits: Limits) -> bytes:
    """Return the whole body, trying again after failures that may pass."""

    def report(state: tenacity.RetryCallState) -> None:
        print(f"{shown(url)}: {_failure(state)}; trying again in {_pause(state):.0f} s", file=sys.stderr)

    transfer = _Transfer(url, limits)
    with transfer.body:
        return _retrying(report)(transfer.attempt)


def shown(url: str) -> str:
    """Return the address without a password, for messages and logs."""
    host = urlsplit(url).netloc
    return url.replace(host, host.rpartition("@")[2], 1)


def cause(error: Exception) -> str:
    """Return a few words in place of the nested text of an error of `requests`."""
    # requests passes urllib3's error as the first argument. Its own context is lost if it is raised anew.
    wrapped = error.args[0] if error.args and isinstance(error.args[0], BaseException) else error
    origin = wrapped
    while not isinstance(origin, OSError) and (inner := origin.__cause__ or origin.__context__):
        origin = inner
    if isinstance(wrapped, urllib3.exceptions.MaxRetryError):  # no connection came about
        through = " through the proxy" if isinstance(error, requests.exceptions.ProxyError) else ""
        return f"cannot connect{through} ({getattr(origin, 'strerror', None) or origin})"
    if isinstance(origin, TimeoutError):
        return "timed out: the server stopped sending"
    if isinstance(error, requests.ConnectionError | requests.exceptions.ChunkedEncodingError):
        return "the connection was cut before the end of the file"
    return f"the request failed ({error})"


def _retrying(report: Callable[[tenacity.RetryCallState], None]) -> tenacity.Retrying:
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, TransferError) and error.passing),
        stop=tenacity.stop_after_attempt(1 + len(PAUSES)),
        wait=_pause,
        before_sleep=report,
        reraise=True,
    )


def _failure(state: tenacity.RetryCallState) -> TransferError:
    return cast(TransferError, state.outcome and state.outcome.exception())


def _pause(state: tenacity.RetryCallState) -> float:
    return max(PAUSES[min(state.attempt_number, len(PAUSES)) - 1], _failure(state).pause)


class _Transfer:
    """One file's download. A try that is cut short leaves its bytes for the next to carry on from."""

    def __init__(self, url: str, limits: Limits) -> None:
        self.url, self.limits, self.body = url, limits, CappedBuffer(limits, "download_mb")
        self.version = ""  # the server's name for this content, without which it cannot be resumed

    def attempt(self) -> bytes:
        resuming = {"Range": f"bytes={self.body.tell()}-", "If-Range": self.version} if self.version else {}
        timeouts = CONTACT_SECONDS, STALL_SECONDS
        try:
            with requests.get(self.url, headers=resuming, stream=True, timeout=timeouts) as response:
                return self._read(response)
        except ComplabelError:
            raise
        except (requests.RequestException, ValueError) as error:
            raise TransferError(cause(error)) from error

    def _read(self, response: requests.Response) -> bytes:
        headers, is_plain = response.headers, "Content-Encoding" not in response.headers
        if response.status_code == 200:
            self.body.truncate(self.body.seek(0))
            self.version = (headers.get("Last-Modified") or headers.get("ETag", "")) if is_plain else ""
        elif not headers.get("Content-Range", "").startswith(f"bytes {self.body.tell()}-"):
            raise StatusError(response)
        length = headers.get("Content-Length", "")
        # An encoded body's length is not that of the bytes counted here.
        total = int(length) if length.isdigit() and is_plain else None
        check_size(total or 0, self.limits, "download_mb")
        with _progress(self.url, total) as bar:
            for chunk in response.iter_content(_CHUNK):
                bar.update(self.body.write(chunk))
        return self.body.content()


def _progress(url: str, total: int | None) -> tqdm:
    """Show a bar on a terminal, and one line elsewhere. Standard error is for faults, and goes to a log."""
    terminal, name = sys.stdout.isatty(), url.rpartition("/")[2]
    if not terminal:
        size = f" ({tqdm.format_sizeof(total, 'B')})" if total else ""
        print(f"downloading {shown(url)}{size}", flush=True)
    return tqdm(desc=name, total=total, unit="B", unit_scale=True, disable=not terminal, file=sys.stdout)


def _root(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/"
