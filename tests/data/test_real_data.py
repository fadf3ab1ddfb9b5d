"""The pins and class counts against the publishers' real files.

COMPLABEL_TEST_MIRROR names a folder that holds them; without one, only the digits are checked.
"""

import gzip
import os
from pathlib import Path

import pytest

from complabel.data.catalogue import BUILTIN

MIRROR = Path(os.environ.get("COMPLABEL_TEST_MIRROR") or Path(__file__).parents[3] / "shared" / "data")
needs_files = pytest.mark.skipif(not MIRROR.is_dir(), reason="no real data files: set COMPLABEL_TEST_MIRROR")


def check(dataset, name):
    assert dataset.facts() == BUILTIN[name].facts
    assert list(dataset.class_names) == list(BUILTIN[name].facts.train_counts)
    assert dataset.sha256() == BUILTIN[name].sha256


@needs_files
@pytest.mark.parametrize("name", [name for name in BUILTIN if name != "digits"])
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
