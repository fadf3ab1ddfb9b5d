"""HTTP with time-outs, retries and progress."""

import io
import sys
import threading
import time
from collections.abc import Iterable
from urllib.parse import urlsplit

import requests
from tqdm import tqdm

from complabel.errors import ComplabelError

CONTACT_SECONDS = 14.0  # for all hosts together to show that they can be reached
STALL_SECONDS = 30.0  # of silence from a host that can
PAUSES = (1.0, 3.0)  # before the second and the third try
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}


class StatusError(ComplabelError):
    """The server answered, but not with the file."""

    def __init__(self, response: requests.Response) -> None:
        super().__init__(f"HTTP {response.status_code} {response.reason}".strip())
        self.status = response.status_code
        self.body = response.content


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
        for pause in (0.0, *PAUSES):
            time.sleep(pause)
            try:
                # Shorter than the whole wait, so that a host with one dead IP address is still found.
                requests.head(root, timeout=(CONTACT_SECONDS / 3, CONTACT_SECONDS), allow_redirects=False)
            except requests.Timeout:
                if time.monotonic() > self._deadline:
                    return
            except (requests.RequestException, ValueError) as error:
                self._problems[root] = _cause(error)
            else:
                self._problems[root] = None
                return


def get(url: str) -> bytes:
    """Return the whole body, trying again after failures that may pass."""
    pauses = list(PAUSES)
    while True:
        try:
            return _get_once(url)
        except StatusError as error:
            if error.status not in _PASSING_STATUSES or not pauses:
                raise
            cause = str(error)
        except (requests.RequestException, ValueError) as error:
            cause = _cause(error)
            if not pauses:
                raise ComplabelError(cause) from error
        print(f"{shown(url)}: {cause}; trying again", file=sys.stderr)
        time.sleep(pauses.pop(0))


def shown(url: str) -> str:
    """The address without a password, for messages and logs."""
    host = urlsplit(url).netloc
    return url.replace(host, host.rpartition("@")[2], 1)


def _get_once(url: str) -> bytes:
    with requests.get(url, stream=True, timeout=(CONTACT_SECONDS, STALL_SECONDS)) as response:
        if response.status_code != 200:
            raise StatusError(response)
        length = response.headers.get("Content-Length", "")
        # An encoded body's length is not that of the bytes counted here.
        total = int(length) if length.isdigit() and "Content-Encoding" not in response.headers else None
        terminal = sys.stderr.isatty()
        if not terminal:
            size = f" ({tqdm.format_sizeof(total, 'B')})" if total else ""
            print(f"downloading {shown(url)}{size}", file=sys.stderr)
        body = io.BytesIO()
        name = url.rpartition("/")[2]
        with tqdm(desc=name, total=total, unit="B", unit_scale=True, disable=not terminal) as bar:
            for chunk in response.iter_content(1 << 16):
                bar.update(body.write(chunk))
        return body.getvalue()


def _root(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/"


def _cause(error: BaseException) -> str:
    """A few words in place of the nested text of a requests error."""
    innermost = error
    while inner := innermost.__cause__ or innermost.__context__:
        innermost = inner
    if isinstance(innermost, TimeoutError):
        return "timed out: the server stopped sending"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection was cut before the end of the file"
    detail = getattr(innermost, "strerror", None) or innermost
    through = " through the proxy" if isinstance(error, requests.exceptions.ProxyError) else ""
    return f"cannot connect{through} ({detail})"
