"""The pins and class counts against the publishers' real files.

COMPLABEL_TEST_MIRROR names a folder that holds them; without one, only the digits are checked.
"""

import gzip
import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from complabel.data import catalogue, store
from complabel.data.catalogue import BUILTIN
from loopback import dead_hosts, send
from running import MIRROR, ROOT, needs_mirror, snakemake

DEBIAN = Path("/usr/share/datasets")  # where the package dataset-fashion-mnist puts its folder
PAPERS = ["mnist", "usps", "pendigits", "satimage", "letter", "drive", "waveform1", "waveform2"]


def check(dataset, name):
    assert dataset.facts() == BUILTIN[name].facts
    assert list(dataset.class_names) == list(BUILTIN[name].facts.train_counts)
    assert dataset.sha256() == BUILTIN[name].sha256


def publish(server, name, address):
    """Serve a data set's real files under one of its addresses, packed as they are there."""
    for file in BUILTIN[name].files:
        path = MIRROR / (file.name + file.suffix)
        content = path.read_bytes() if path.exists() else gzip.decompress(Path(f"{path}.gz").read_bytes())
        server.on(urlsplit(address).path + path.name, send(content))


@pytest.mark.parametrize("name", [*PAPERS, "fashion-mnist", "kuzushiji-mnist"])
def test_no_single_host_can_stop_a_download(name):
    hosts = {
        urlsplit(address).path.split("/")[1] for address in BUILTIN[name].addresses
    }  # as `server` moved them
    assert len(hosts) + (BUILTIN[name].openml_id is not None) > 1


@needs_mirror
@pytest.mark.parametrize("name", PAPERS)
def test_counts_and_pin_from_the_last_address(name, server, fetched):
    publish(server, name, BUILTIN[name].addresses[-1])
    check(fetched({"source": "builtin", "name": name}), name)


@needs_mirror
@pytest.mark.slow
def test_the_pipeline_fetches_all_eight_past_dead_addresses_and_a_busy_server(server, tmp_path):
    with dead_hosts(1, silent=False) as [dead]:
        moved = {name: (f"{dead}/first/", *BUILTIN[name].addresses[1:]) for name in PAPERS}
        for name in PAPERS:
            publish(server, name, moved[name][1])
        busy = urlsplit(moved["satimage"][1]).path + "sat.trn"
        server.scripts[busy].insert(0, send(b"", 429, **{"Retry-After": "5"}))
        (tmp_path / "sitecustomize.py").write_text(f"""
import dataclasses
from complabel.data import catalogue
catalogue.OPENML_SERVER = {catalogue.OPENML_SERVER!r}
for name, addresses in {moved!r}.items():
    catalogue.BUILTIN[name] = dataclasses.replace(catalogue.BUILTIN[name], addresses=addresses)
""")
        # The dead proxy makes sure that no real host is asked, whatever else goes wrong.
        proxies = {"http_proxy": dead, "https_proxy": dead, "no_proxy": "127.0.0.1"}
        env = os.environ | proxies | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT / "src")])}
        done = snakemake(tmp_path / "run", "data", config={"mirror": None}, env=env)
    for name in PAPERS:
        [path] = (tmp_path / "run/results/data").glob(f"{name}-*.npz")
        check(store.read(path), name)
    assert "HTTP 429 Too Many Requests; trying again in 5 s" in done.stdout


@needs_mirror
@pytest.mark.parametrize("name", ["pendigits", "waveform2"])
def test_openmls_edition_has_the_same_pin(name, server, fetched):
    dataset_id = BUILTIN[name].openml_id
    files = list(MIRROR.glob(f"openml-{dataset_id}-*.arff.gz"))
    if not files:
        pytest.skip(f"the folder has no copy of OpenML's data set {dataset_id}")
    server.openml(dataset_id, gzip.decompress(files[0].read_bytes()))
    check(fetched({"source": "builtin", "name": name}), name)


def test_digits_are_scikit_learns_and_need_no_network_or_mirror(server, fetched):
    from sklearn.datasets import load_digits

    dataset = fetched({"source": "builtin", "name": "digits"}, server.url)
    check(dataset, "digits")
    features, labels = load_digits(return_X_y=True)
    assert (dataset.features == features).all() and (dataset.labels == labels).all()
    assert server.requests == []


@pytest.mark.skipif(not (MIRROR / "real").is_dir(), reason="the real data files have no folder real/")
@pytest.mark.parametrize(
    ("name", "shape", "candidates"),
    [
        ("lost", (1122, 16), 2.23),
        ("msrcv2", (1758, 23), 3.16),
        ("birdsong", (4998, 13), 2.18),
        ("italian", (21878, 90), 1.6),
    ],
)
def test_partial_label_sets_are_as_plench_describes_them(name, shape, candidates, fetched):
    dataset = fetched({"source": "builtin", "name": name}, str(MIRROR / "real"))
    check(dataset, name)
    assert dataset.ruled_out.shape == shape
    assert (~dataset.ruled_out).sum(axis=1).mean() == pytest.approx(candidates, abs=0.005)
    assert not dataset.ruled_out[range(shape[0]), dataset.labels].any()


@pytest.mark.skipif(not (DEBIAN / "fashion-mnist").is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_fashion_comes_from_a_mirrors_folder_of_its_name(fetched):
    check(fetched({"source": "builtin", "name": "fashion-mnist"}, str(DEBIAN)), "fashion-mnist")
