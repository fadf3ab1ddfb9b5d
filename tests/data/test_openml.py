"""Fetching from a stand-in for OpenML."""

import os
import re
import tempfile

import pandas as pd
import pytest
import requests

from complabel.data import catalogue, download
from loopback import WEB_PAGE, cut, dead_hosts, openml_xml, redirect, send, stall

ARFF = b"""@relation tiny
@attribute a numeric
@attribute b real
@attribute class {10,2}
@data
1.5,2,10
3,-4,2
5,6,10
"""
ROWS = [[1.5, 2], [3, -4], [5, 6]]
SOURCE = {"source": "openml", "id": 7, "target": None, "sha256": None}
DESCRIPTION, FILE = 0, 1
FAULTS = {
    "unknown id": (
        DESCRIPTION,
        send(openml_xml("error", code="111", message="Unknown dataset"), 412),
        "Unknown dataset",
    ),
    "503": (DESCRIPTION, send(b"<html>Busy</html>", 503), "HTTP 503"),
    "web page": (DESCRIPTION, send(WEB_PAGE), "HTML page"),
    "other xml": (DESCRIPTION, send(b"<other/>"), "not a data set's description"),
    "404": (FILE, send(WEB_PAGE, 404), "rows.arff: HTTP 404"),
    "cut": (FILE, cut(ARFF), "rows.arff: the connection was cut"),
    "stall": (FILE, stall(ARFF), "rows.arff: timed out"),
    "web page as file": (FILE, send(WEB_PAGE), "HTML page"),
    "wrong bytes": (FILE, send(ARFF.replace(b"1.5", b"1.6")), "md5"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_does_not_spoil_the_next_try(fault, server, refusal, fetched, monkeypatch):
    monkeypatch.setattr(download, "STALL_SECONDS", 0.4)
    which, answer, cause = FAULTS[fault]
    server.on(server.openml(7, ARFF)[which], answer)
    message = refusal(SOURCE)
    assert cause in message and "OpenML data set 7" in message
    server.openml(7, ARFF)
    dataset = fetched(SOURCE)
    assert dataset.features.tolist() == ROWS
    assert (dataset.labels.tolist(), dataset.class_names, dataset.n_train) == ([1, 0, 1], ("2", "10"), None)


def test_passing_faults_and_a_redirect(server, fetched):
    _, file = server.openml(7, ARFF)
    server.on(file, send(WEB_PAGE, 503), cut(ARFF), redirect("/moved"))
    server.on("/moved", send(ARFF))
    assert fetched(SOURCE).features.tolist() == ROWS


def test_a_pin_refuses_other_rows_and_no_cache_brings_them_back(server, refusal, fetched, kept, capsys):
    server.openml(7, ARFF)
    pin = fetched(SOURCE).sha256()
    assert f"sha256: {pin}" in capsys.readouterr().err
    kept.unlink()
    server.openml(7, ARFF.replace(b"1.5", b"1.6"))
    assert "not the pinned data" in refusal({**SOURCE, "sha256": pin})
    server.openml(7, ARFF)
    assert fetched({**SOURCE, "sha256": pin.upper()}).features.tolist() == ROWS


def test_it_is_the_last_resort_for_a_builtin_and_must_match_its_pin(server, tiny, refusal, fetched):
    server.openml(7, ARFF.replace(b"1.5", b"1.6"))
    assert "data/7: the rows are not the pinned data" in refusal(tiny(openml_id=7))
    assert server.requests[0] == "/first/tiny.data"
    server.openml(7, ARFF)
    assert fetched(tiny(openml_id=7)).n_train == 2


def test_target_and_ignored_columns(server, fetched, refusal):
    server.openml(7, ARFF, default_target_attribute="", row_id_attribute="a")
    assert "no default target; set `target`" in refusal(SOURCE)
    assert "named 'label'; the header seems to be: a, b, class" in refusal({**SOURCE, "target": "label"})
    dataset = fetched({**SOURCE, "target": "B"})
    assert (dataset.features.tolist(), dataset.class_names) == ([[10], [2], [10]], ("-4", "2", "6"))


def test_class_names_are_as_released_so_that_pins_hold(server, fetched):
    rows = b"@data\n1,2,1.0\n3,4,Cat\n5,6,cat\n"
    server.openml(7, ARFF.replace(b"{10,2}", b"{1.0,Cat,cat}").split(b"@data")[0] + rows)
    assert fetched(SOURCE).class_names == ("1.0", "Cat", "cat")
    server.openml(7, ARFF.replace(b"{10,2}", b"numeric").replace(b",10", b",10.00"))
    assert fetched(SOURCE).class_names == ("2", "10")


def test_a_file_in_latin_1(server, fetched):
    server.openml(7, ARFF.replace(b"10", "Crème".encode("latin-1")))
    assert fetched(SOURCE).class_names == ("2", "Crème")


def test_a_date_column_can_be_ignored(server, fetched, refusal, kept):
    dated = ARFF.replace(b"a numeric", b'a date "yyyy-MM-dd"')
    dated = re.sub(rb"(?m)^[\d.]+,", b"2020-01-31,", dated)
    server.openml(7, dated)
    assert "found '2020-01-31'; a column that is no feature goes under `ignore`" in refusal(SOURCE)
    assert fetched(SOURCE | {"ignore": ["a"]}).features.tolist() == [[2], [-4], [6]]
    server.openml(7, dated, ignore_attribute="a")
    assert fetched(SOURCE).features.tolist() == [[2], [-4], [6]]


def test_parquet_serves_where_the_arff_is_gone(server, fetched, refusal, kept, capsys):
    _, file = server.openml(7, ARFF, parquet_url=f"{server.url}/dataset_7.pq")
    pin = fetched(SOURCE).sha256()
    kept.unlink()
    server.on(file, send(WEB_PAGE, 404))
    assert "rows.arff: HTTP 404 Not Found; dataset_7.pq: HTTP 404" in refusal(SOURCE)
    table = pd.DataFrame(ROWS, columns=["a", "b"]).assign(**{"class": pd.Categorical(["10", "2", "10"])})
    server.on("/dataset_7.pq", send(table.to_parquet()))
    assert fetched(SOURCE | {"sha256": pin}).features.tolist() == ROWS
    assert "used dataset_7.pq, which has no checksum" in capsys.readouterr().err


def test_sparse_rows(server, fetched):
    server.openml(7, ARFF.replace(b"3,-4,2", b"{1 -4,2 2}"), format="Sparse_ARFF")
    assert fetched(SOURCE).features.tolist() == [[1.5, 2], [0, -4], [5, 6]]


@pytest.mark.parametrize(
    ("arff", "cause"),
    [
        (ARFF.replace(b"-4", b"?"), "row 7, column 2 (b): expected a finite number"),
        (
            ARFF.replace(b"b real", b"b string").replace(b"-4", b"red"),
            "found 'red'; a column that is no feature",
        ),
        (ARFF.replace(b"-4,2", b"-4,?"), "row 7, column 3 (class): the class is missing"),
        (ARFF.replace(b"-4,2", b"-4"), "ARFF file is damaged"),
    ],
    ids=["missing value", "text", "missing class", "short row"],
)
def test_unusable_rows(arff, cause, server, refusal):
    server.openml(7, arff)
    assert cause in refusal(SOURCE)


def test_without_a_network(refusal, monkeypatch):
    monkeypatch.setattr(download, "CONTACT_SECONDS", 0.2)
    with dead_hosts(1, silent=True) as [host]:
        monkeypatch.setattr(catalogue, "OPENML_SERVER", host)
        message = refusal(SOURCE)
    assert f"{host}/data/7: no answer" in message and "make demo" in message


def test_an_overloaded_database_is_asked_again(server, fetched):
    description, _ = server.openml(7, ARFF)
    server.scripts[description].insert(
        0, send(openml_xml("error", code="107", message="Database error"), 412)
    )
    assert fetched(SOURCE).features.tolist() == ROWS


def test_a_fetch_patches_nothing_and_leaves_nothing_behind(server, fetched, tmp_path, monkeypatch):
    def state():
        return dict(os.environ), requests.Session.get

    def watched(handler):
        during.append(state())
        send(ARFF)(handler)

    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    during = []
    server.on(server.openml(7, ARFF)[FILE], watched)
    fetched(SOURCE)
    assert during == [state()] and not list((tmp_path / "scratch").iterdir())
