"""The download code against stand-ins for the publishers and for a mirror."""

import email.utils
import gzip
import hashlib
import io
import struct
import sys
import tarfile
import time
import zipfile
from dataclasses import replace

import ncompress
import numpy as np
import pytest

from complabel.data import catalogue, download, store
from complabel.data.catalogue import File
from complabel.data.dataset import Dataset
from complabel.limits import Limits
from loopback import WEB_PAGE, cut, dead_hosts, endless, hang_up, redirect, send, stall

TEXT = b"1.5,2,10\n3,-4,2\n5,6,10\n"
COMPRESSED = bytes.fromhex("1f9d90315cd4602183450c180a66b0684183a08281360c2204")  # TEXT after `compress`
ROWS = [[1.5, 2], [3, -4], [5, 6]]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


PACKINGS = {
    "plain": TEXT,
    "gzip": gzip.compress(TEXT),
    "compress": COMPRESSED,
    "zip": zipped({"tiny.data.names": b"about", "tiny.data": TEXT}),
    "compress in zip": zipped({"folder/tiny.data.Z": COMPRESSED}),
    "windows line ends": TEXT.replace(b"\n", b"\r\n"),
}
PASSING_FAULTS = {
    "503": (send(WEB_PAGE, 503), "HTTP 503"),
    "cut": (cut(TEXT), "connection was cut"),
    "hang-up": (hang_up, "stopped answering"),
    "stall": (stall(TEXT), "stopped answering"),
}
FAULTS = {
    **PASSING_FAULTS,
    "404": (send(WEB_PAGE, 404), "HTTP 404"),
    "web page": (send(WEB_PAGE), "HTML page"),
    "empty": (send(b""), "expected 3 rows, found 0"),
    "row missing": (send(TEXT[:16]), "expected 3 rows, found 2"),
    "row cut": (send(TEXT[:19]), "row 3 is damaged"),
    "last byte cut": (send(TEXT[:-2]), "not the pinned data"),
    "other value": (send(TEXT.replace(b"1.5", b"1.6")), "not the pinned data"),
    "not a number": (send(TEXT.replace(b"1.5", b"\xff")), "row 1 is damaged"),
    "gzip cut": (send(PACKINGS["gzip"][:-9]), "truncated"),
    "zip cut": (send(PACKINGS["zip"][:-30]), "truncated"),
    "compress cut": (send(COMPRESSED[:12]), "truncated"),
    "other zip": (send(zipped({"other": TEXT})), "does not hold tiny.data"),
    "endless redirect": (redirect("/first/tiny.data"), "redirects"),
}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(download, "STALL_SECONDS", 0.4)


@pytest.mark.parametrize("packing", PACKINGS)
def test_every_packing_gives_the_same_rows(packing, server, tiny, fetched):
    server.on("/first/tiny.data", send(PACKINGS[packing]))
    dataset = fetched(tiny())
    assert dataset.features.tolist() == ROWS
    assert (dataset.labels.tolist(), dataset.class_names, dataset.n_train) == ([1, 0, 1], ("2", "10"), 2)


def test_a_zip_of_two_files_is_downloaded_once(server, tiny, fetched):
    server.on("/both.zip", send(zipped({"a.tes": TEXT[16:], "a.tra": TEXT[:16]})))
    files = (File("a.tra", 2, "label-last"), File("a.tes", 1, "label-last"))
    assert fetched(tiny(files=files, addresses=(f"{server.url}/both.zip",))).features.tolist() == ROWS
    assert server.requests == ["/both.zip"]


def test_cifars_files_come_from_one_tar_and_each_has_a_pin(server, tiny, fetched, refusal, kept):
    batches, packed = {"a.bin": bytes([1, 9, 8, 7, 0, 6, 5, 4]), "b.bin": bytes([1, 3, 2, 1])}, io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in {"._a.bin": b"a Mac's notes", **batches}.items():
            member = tarfile.TarInfo(f"batches/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    server.on("/all.tar.gz", send(packed.getvalue()))
    files = [
        File(name, len(each) // 4, "cifar", sha1=hashlib.sha1(each).hexdigest())
        for name, each in batches.items()
    ]
    facts = catalogue.Facts(3, {"cat": 1, "dog": 1}, {"cat": 0, "dog": 1})
    entry = {"facts": facts, "sha256": None, "addresses": (f"{server.url}/all.tar.gz",)}
    dataset = fetched(tiny(files=files, **entry))
    assert dataset.features.tolist() == [[9, 8, 7], [6, 5, 4], [3, 2, 1]] and dataset.facts() == facts
    assert dataset.labels.tolist() == [1, 0, 1] and server.requests == ["/all.tar.gz"]
    kept.unlink()
    assert "does not hold the pinned a.bin" in refusal(tiny(files=[replace(files[0], sha1="0")], **entry))
    assert "does not hold c.bin" in refusal(tiny(files=[replace(files[0], name="c.bin")], **entry))


def test_idx_files(server, tiny, fetched, refusal, kept):
    dataset = Dataset(np.arange(8, dtype=np.uint8).reshape(2, 4), np.array([1, 0]), ("3", "7"), None)
    files = (File("images", 2, "idx-images"), File("labels", 2, "idx-labels"))
    source = tiny(files=files, facts=dataset.facts(), sha256=dataset.sha256())
    images = struct.pack(">4I", 2051, 2, 2, 2) + bytes(range(8))
    server.on("/first/images", send(images[:-1]), send(images[1:]), send(images))
    server.on("/first/labels", send(struct.pack(">2I", 2049, 2) + bytes([7, 3])))
    assert "images: truncated" in refusal(source)
    assert "images: not an IDX file" in refusal(source)
    assert fetched(source).features.tolist() == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_a_redirect_is_followed(server, tiny, fetched):
    server.on("/first/tiny.data", redirect("/moved"))
    server.on("/moved", send(TEXT))
    assert fetched(tiny()).features.tolist() == ROWS


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_passing_fault_is_retried(fault, server, tiny, fetched, impatient):
    server.on("/first/tiny.data", FAULTS[fault][0], send(TEXT))
    assert fetched(tiny()).features.tolist() == ROWS


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_is_named_and_nothing_is_kept(fault, server, tiny, refusal, impatient):
    answer, cause = FAULTS[fault]
    server.on("/first/tiny.data", answer)
    message = refusal(tiny())
    assert cause in message
    assert "tiny.data" in message and f"{server.url}/first/" in message


@pytest.mark.parametrize("fault", ["404", "503", "web page", "other value"])
def test_the_next_address_is_tried(fault, server, tiny, fetched):
    server.on("/first/tiny.data", FAULTS[fault][0])
    server.on("/second/tiny.data", send(TEXT))
    source = tiny(addresses=(f"{server.url}/first/", f"{server.url}/second/"))
    assert fetched(source).features.tolist() == ROWS


@pytest.mark.parametrize(("silent", "cause"), [(True, "no answer in time"), (False, "cannot be reached")])
def test_without_a_network_every_host_is_named(silent, cause, tiny, refusal, monkeypatch):
    monkeypatch.setattr(download, "STALL_SECONDS", 0.05)
    with dead_hosts(3, silent=silent) as hosts:
        monkeypatch.setattr(catalogue, "OPENML_SERVER", hosts[0])
        message = refusal(tiny(addresses=tuple(f"{host}/" for host in hosts[1:]), openml_id=7))
    for expected in (*hosts, cause, "tiny.data", "`mirror`", "make demo"):
        assert expected in message


def test_a_dead_proxy_is_named(tiny, refusal, monkeypatch):
    with dead_hosts(1, silent=False) as [proxy]:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        assert "cannot connect through the proxy" in refusal(tiny())


def test_a_silent_host_does_not_hide_the_next(server, tiny, fetched, impatient):
    server.on("/second/tiny.data", send(TEXT))
    with dead_hosts(1, silent=True) as [host]:
        assert fetched(tiny(addresses=(f"{host}/", f"{server.url}/second/"))).features.tolist() == ROWS


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_a_bar_only_on_a_terminal(terminal, server, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    server.on("/tiny.data", send(TEXT))
    download.get(f"{server.url}/tiny.data", Limits())
    out, err = capsys.readouterr()
    assert (err, "tiny.data" in out, "100%" in out, "\r" in out) == ("", True, terminal, terminal)


@pytest.mark.parametrize("form", ["folder", "file", "http"])
@pytest.mark.parametrize(
    ("name", "packing"),
    [("tiny.data", "plain"), ("tiny.data.gz", "gzip"), ("tiny.data.Z", "compress"), ("all.zip", "zip")],
)
def test_a_mirror_may_hold_any_packing(form, name, packing, server, tiny, fetched, tmp_path):
    folder = tmp_path / "données à moi"
    folder.mkdir()
    (folder / name).write_bytes(PACKINGS[packing])
    server.mirror(folder)
    mirror = {"folder": str(folder), "file": folder.as_uri(), "http": server.url}[form]
    assert fetched(tiny(addresses=(f"{server.url}/first/all.zip",)), mirror).features.tolist() == ROWS


def test_with_a_mirror_no_publisher_is_asked(server, tiny, refusal, tmp_path):
    server.on("/first/tiny.data", send(TEXT))
    source = tiny(openml_id=7)
    assert "tiny.data: no such file" in refusal(source, str(tmp_path))
    assert "no such folder" in refusal(source, str(tmp_path / "misspelt"))
    (tmp_path / "tiny.data.gz").write_bytes(WEB_PAGE)
    assert "tiny.data.gz: an HTML page" in refusal(source, str(tmp_path))
    assert server.requests == []


def test_a_mirrors_password_is_not_shown(server, tiny, refusal, capsys):
    server.on("/tiny.data", cut(TEXT))
    message = refusal(tiny(), server.url.replace("//", "//me:secret@"))
    assert server.url in message
    assert "secret" not in message + "".join(capsys.readouterr())


@pytest.mark.parametrize("password", ["secret/word", "secret#word", "[secret"])
def test_nor_is_one_whose_signs_spoil_the_address(password, server, tiny, refusal):
    message = refusal(tiny(), server.url.replace("//", f"//127.0.0.1:{password}@"))
    assert server.url in message and "secret" not in message


def test_a_mirror_that_hangs_up_is_not_asked_for_every_packing(server, tiny, refusal):
    server.on("/tiny/tiny.data", hang_up)
    assert "stopped answering" in refusal(tiny(), server.url)
    assert set(server.requests) == {"/tiny/tiny.data"}


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that retries wait, without waiting."""
    taken = []
    monkeypatch.setattr(download.tenacity.nap, "time", type("Clock", (), {"sleep": taken.append}))
    return taken


@pytest.mark.parametrize(
    ("status", "header", "seconds"),
    [(429, "10", 10), (503, "60", 60), (413, "2", 2), (429, "date", 30), (429, "soon", 0)],
)
def test_retry_after_is_obeyed(status, header, seconds, server, tiny, fetched, pauses):
    if header == "date":
        header = email.utils.formatdate(time.time() + seconds, usegmt=True)
    server.on("/first/tiny.data", send(b"", status, **{"Retry-After": header}), send(TEXT))
    assert fetched(tiny()).features.tolist() == ROWS
    assert pauses == [pytest.approx(seconds, rel=0.3)]


def test_a_pause_beyond_the_cap_is_neither_taken_nor_cut_short(server, tiny, refusal, pauses):
    server.on("/first/tiny.data", send(b"", 429, **{"Retry-After": "3600"}), send(TEXT))
    assert "a pause of 3,600 s, and we wait 60 s at most" in refusal(tiny())
    assert (pauses, server.requests) == ([], ["/first/tiny.data"])


def test_a_failure_lists_every_file_and_address(refusal):
    message, entry = refusal({"source": "builtin", "name": "usps"}), catalogue.BUILTIN["usps"]
    assert all(file.name in message for file in entry.files)
    assert all(f"{address}: " in message for address in entry.addresses)
    assert message.count("as the `mirror`") == 1


TOO_MUCH = {
    "stated length": (lambda handler: handler.begin(200, 10**12), "download_mb"),
    "no stated length": (endless, "download_mb"),
    "packed by the server": (
        send(gzip.compress(bytes(3 << 20)), **{"Content-Encoding": "gzip"}),
        "download_mb",
    ),
    "gzip": (send(gzip.compress(bytes(3 << 20))), "unpacked_mb"),
    "zip": (send(zipped({"tiny.data": bytes(3 << 20)})), "unpacked_mb"),
    "compress": (send(ncompress.compress(bytes(3 << 20))), "unpacked_mb"),
    "gzip in zip": (send(zipped({"tiny.data.gz": gzip.compress(bytes(3 << 20))})), "unpacked_mb"),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_too_many_bytes_are_refused_with_the_limits_name(case, server, tiny, refusal):
    answer, limit = TOO_MUCH[case]
    server.on("/first/tiny.data", answer)
    assert f"the limit is 2, and the key limits.{limit} raises it" in refusal(tiny(), **{limit: 2})
    assert server.requests == ["/first/tiny.data"]


def test_a_mirrors_folder_of_the_data_sets_name_comes_first(tiny, fetched, tmp_path):
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny" / "tiny.data").write_bytes(TEXT)
    (tmp_path / "tiny.data").write_bytes(TEXT.replace(b"1.5", b"1.6"))
    assert fetched(tiny(), str(tmp_path)).features.tolist() == ROWS


def test_rows_without_a_pin_are_pinned_by_their_files(server, tiny, fetched, refusal):
    def pinned_to(content):
        return tiny(
            sha256=None, files=(File("tiny.data", 3, "label-last", "", hashlib.sha256(content).hexdigest()),)
        )

    server.on("/first/tiny.data", send(TEXT))
    assert "not the pinned file" in refusal(pinned_to(b"other"))
    assert store.identity(pinned_to(b"other")) != store.identity(pinned_to(TEXT))
    assert fetched(pinned_to(TEXT)).features.tolist() == ROWS


def test_every_built_in_data_set_has_one_kind_of_pin():
    for entry in catalogue.BUILTIN.values():
        assert all((entry.sha256 is None) != ((file.sha256 or file.sha1) is None) for file in entry.files)


def test_a_cut_download_goes_on_from_where_it_stopped(server, pauses):
    body, asked = bytes(range(256)) * 2048, []

    def half(request):
        request.begin(200, len(body), ETag='"1"')
        request.wfile.write(body[: len(body) // 2])

    def rest(request):
        asked.append(start := int(request.headers["Range"].removeprefix("bytes=").rstrip("-")))
        assert request.headers["If-Range"] == '"1"'
        send(body[start:], 206, **{"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"})(request)

    server.on("/resumed", half, rest)
    server.on("/afresh", half, send(body[::-1]))  # the file has changed, or the server takes no range
    assert download.get(f"{server.url}/resumed", Limits()) == body and asked == [len(body) // 2]
    assert download.get(f"{server.url}/afresh", Limits()) == body[::-1]
