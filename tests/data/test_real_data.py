"""The pins and class counts against the publishers' real files.

COMPLABEL_TEST_MIRROR names a folder that holds them; without one, only the digits are checked.
"""

import gzip
import os
from pathlib import Path

import pytest

from complabel.data.catalogue import BUILTIN

MIRROR = Path(os.environ.get("COMPLABEL_TEST_MIRROR") or Path(__file__).parents[3] / "shared" / "data")
DEBIAN = Path("/usr/share/datasets")  # where the package dataset-fashion-mnist puts its folder
PAPERS = ["mnist", "usps", "pendigits", "satimage", "letter", "drive", "waveform1", "waveform2"]
needs_files = pytest.mark.skipif(not MIRROR.is_dir(), reason="no real data files: set COMPLABEL_TEST_MIRROR")


def check(dataset, name):
    assert dataset.facts() == BUILTIN[name].facts
    assert list(dataset.class_names) == list(BUILTIN[name].facts.train_counts)
    assert dataset.sha256() == BUILTIN[name].sha256


@needs_files
@pytest.mark.parametrize("name", PAPERS)
def test_counts_and_pin_through_the_download_code(name, server, fetched):
    server.mirror(MIRROR)
    check(fetched({"source": "builtin", "name": name}, server.url), name)


@needs_files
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
