from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

import loopback
from complabel.data import catalogue, download, from_openml, store
from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError
from complabel.limits import Limits


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """One loopback server in place of every real address."""
    with loopback.serve() as server:
        for name, entry in catalogue.BUILTIN.items():
            moved = tuple(f"{server.url}/{url.netloc}{url.path}" for url in map(urlsplit, entry.addresses))
            monkeypatch.setitem(catalogue.BUILTIN, name, replace(entry, addresses=moved))
        monkeypatch.setattr(catalogue, "OPENML_SERVER", server.url + loopback.OPENML_API)
        monkeypatch.setattr(download, "PAUSE", 0.0)
        monkeypatch.setenv("no_proxy", "*")
        yield server


@pytest.fixture(autouse=True)
def openml_pauses(request, monkeypatch, tmp_path):
    """Run the openml package in this process, which saves seconds a test, and list its pauses untaken."""
    pauses, fetch_here = [], from_openml.fetch

    def fetch(*arguments):
        with pytest.MonkeyPatch.context() as patch:
            for name in ("OPENML_CACHE_DIR", "XDG_CONFIG_HOME", "OPENML_SKIP_PARQUET"):
                patch.setenv(name, str(tmp_path / "openml"))
            patch.setattr("time.sleep", pauses.append)
            return fetch_here(*arguments)

    if not request.node.get_closest_marker("openml_child"):
        monkeypatch.setattr(from_openml, "fetch_in_child", fetch)
    return pauses


@pytest.fixture
def tiny(monkeypatch, server):
    """Register a built-in data set of three rows in one file, `tiny.data`; keywords change its entry."""
    dataset = Dataset(np.array([[1.5, 2], [3, -4], [5, 6]], np.float32), np.array([1, 0, 1]), ("2", "10"), 2)

    def register(**changes):
        files = (catalogue.File("tiny.data", 3, "label-last"),)
        entry = catalogue.Builtin("TINY", dataset.sha256(), dataset.facts(), files, (f"{server.url}/first/",))
        monkeypatch.setitem(catalogue.BUILTIN, "tiny", replace(entry, **changes))
        return {"source": "builtin", "name": "tiny"}

    return register


@pytest.fixture
def kept(tmp_path) -> Path:
    return tmp_path / "kept" / "data.npz"


@pytest.fixture
def fetched(kept):
    def run(source, mirror=None):
        store.fetch(source, kept, mirror)
        return store.read(kept)

    return run


@pytest.fixture
def refusal(kept):
    """The message of a fetch that must fail and keep nothing."""

    def run(source, mirror=None, **limits):
        with pytest.raises(ComplabelError) as caught:
            store.fetch(source, kept, mirror, Limits(**limits))
        assert not list(kept.parent.glob("*"))
        return str(caught.value)

    return run
