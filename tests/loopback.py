"""Loopback stand-ins for the publishers and for OpenML, with the faults that real servers have."""

import hashlib
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

Answer = Callable[["Handler"], None]
WEB_PAGE = b"<!DOCTYPE html>\n<html><body>Please sign in</body></html>\n"
OPENML_API = "/api/v1/xml"


class Server(ThreadingHTTPServer):
    """Answers GET and HEAD from a script for each path. Any other path is 404."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts: dict[str, list[Answer]] = {}
        self.requests: list[str] = []
        self.closing = threading.Event()

    def on(self, path: str, *answers: Answer) -> None:
        """Give these answers in turn, and the last one from then on."""
        self.scripts[path] = list(answers)

    def mirror(self, folder: Path) -> None:
        for file in folder.iterdir():
            self.on(f"/{file.name}", lambda handler, file=file: send(file.read_bytes())(handler))

    def openml(self, dataset_id: int, arff: bytes, **fields: str) -> tuple[str, str]:
        """Publish a data set as OpenML does. Returns the paths of its description and its ARFF file."""
        paths = f"{OPENML_API}/data/{dataset_id}", f"/data/v1/download/{dataset_id}/rows.arff"
        fields = {
            "id": str(dataset_id),
            "name": "rows",
            "version": "1",
            "description": "A stand-in.",
            "format": "ARFF",
            "url": self.url + paths[1],
            "default_target_attribute": "class",
            "md5_checksum": hashlib.md5(arff).hexdigest(),
            **fields,
        }
        self.on(paths[0], send(openml_xml("data_set_description", **fields)))
        self.on(paths[1], send(arff))
        return paths

    def bucket(self, name: str, content: bytes) -> str:
        """Publish a file as OpenML's object store does. Returns its address."""
        self.on("/datasets?location=", send(b"<LocationConstraint/>"))
        self.on(f"/datasets/{name}", send(content, ETag='"1"'))
        return f"{self.url}/datasets/{name}"


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        self.server.requests.append(self.path)
        script = self.server.scripts.get(self.path, [send(WEB_PAGE, 404)])
        with suppress(ConnectionError):  # the client has given up
            (script.pop(0) if len(script) > 1 else script[0])(self)

    def do_HEAD(self) -> None:
        if self.path == OPENML_API:  # the question whether OpenML can be reached
            self.begin(404, 0)
        else:
            self.do_GET()

    def begin(self, status: int, length: int, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(length), **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_arguments: object) -> None:
        pass


def send(body: bytes, status: int = 200, **headers: str) -> Answer:
    def answer(handler: Handler) -> None:
        handler.begin(status, len(body), **headers)
        if handler.command != "HEAD":
            handler.wfile.write(body)

    return answer


def redirect(location: str) -> Answer:
    return send(b"", 302, Location=location)


def cut(body: bytes) -> Answer:
    """Promise the whole body and hang up half way."""

    def answer(handler: Handler) -> None:
        handler.begin(200, len(body))
        handler.wfile.write(body[: len(body) // 2])

    return answer


def stall(body: bytes) -> Answer:
    """Fall silent half way, and keep the connection open."""

    def answer(handler: Handler) -> None:
        cut(body)(handler)
        handler.server.closing.wait()

    return answer


def hang_up(handler: Handler) -> None:
    """Close the connection without a word."""


def endless(handler: Handler) -> None:
    """State no length, and send until the client hangs up."""
    handler.send_response(200)
    handler.end_headers()
    while True:
        handler.wfile.write(bytes(1 << 20))


def openml_xml(root: str, **fields: str) -> bytes:
    inner = "".join(f"<oml:{name}>{value}</oml:{name}>" for name, value in fields.items() if value)
    return f'<oml:{root} xmlns:oml="http://openml.org/openml">{inner}</oml:{root}>'.encode()


@contextmanager
def serve() -> Iterator[Server]:
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@contextmanager
def dead_hosts(count: int, *, silent: bool) -> Iterator[list[str]]:
    """Addresses that never answer, as behind a firewall that drops packets, or that refuse at once."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for one in sockets:
            one.bind(("127.0.0.1", 0))
            if silent:
                one.listen()
        yield [f"http://127.0.0.1:{one.getsockname()[1]}" for one in sockets]
