"""Identities, digests, and a kept file that is damaged later."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from complabel.data import store
from complabel.data.dataset import Dataset
from complabel.errors import ComplabelError
from loopback import send

TEXT = b"1.5,2,10\n3,-4,2\n5,6,10\n"


DAMAGE = {
    "deleted": (lambda path: path.unlink(), "is missing"),
    "emptied": (lambda path: path.write_bytes(b""), "damaged"),
    "truncated": (lambda path: path.write_bytes(path.read_bytes()[:-40]), "damaged"),
    "one value": (
        lambda path: path.write_bytes(path.read_bytes().replace(b"\xc0\x3f", b"\xc1\x3f")),
        "damaged",
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_reading_names_the_damage_and_the_cure(damage, server, tiny, kept):
    spoil, cause = DAMAGE[damage]
    server.on("/first/tiny.data", send(TEXT))
    store.fetch(tiny(), kept, None)
    assert store.read(kept).features.tolist() == [[1.5, 2], [3, -4], [5, 6]]
    spoil(kept)
    with pytest.raises(ComplabelError) as caught:
        store.read(kept)
    assert all(part in str(caught.value) for part in (str(kept), cause, "run the workflow again"))
    assert ("delete it" in str(caught.value)) == kept.exists()
    assert server.requests == ["/first/tiny.data"]


def test_the_digest_ignores_dtypes_and_nothing_else():
    base = Dataset(np.array([[0, 1], [2, 255]], np.uint8), np.array([0, 1]), ("a", "b"), None)
    wide = replace(base, features=np.asfortranarray(base.features, float), labels=base.labels.astype(np.int8))
    assert wide.sha256() == base.sha256()
    zeros = [replace(base, features=np.array([[zero, 0.5], [1, 1]])) for zero in (0.0, -0.0)]
    assert zeros[0].sha256() == zeros[1].sha256()
    others = [
        replace(base, features=base.features[::-1]),
        replace(base, features=base.features + 0.25),
        replace(base, features=base.features + 256.0),
        replace(base, labels=base.labels[::-1]),
        replace(base, class_names=("a", "c")),
        replace(base, n_train=1),
    ]
    assert len({dataset.sha256() for dataset in [base, *others]}) == 1 + len(others)


@pytest.mark.parametrize(
    ("value", "dtype"), [(255, "uint8"), (256, "float32"), (-1, "float32"), (0.5, "float32")]
)
def test_features_are_bytes_only_where_nothing_is_lost(value, dtype):
    features = np.zeros((5000, 1))
    features[-1] = value
    dataset = Dataset.from_rows(features, ["a"] * 5000, None)
    assert (dataset.features.dtype, dataset.features[-1, 0]) == (dtype, value)


def test_a_local_identity_follows_content_and_target_but_not_path(tmp_path):
    def identity(name, text, target):
        (tmp_path / name).write_text(text)
        return store.identity({"source": "csv", "path": str(tmp_path / name), "target": target})

    first = identity("a.csv", "x,y\n1,2\n", "y")
    assert identity("b.csv", "x,y\n1,2\n", "y") == first
    assert identity("a.csv", "x,y\n1,2\n", "x") != first
    assert identity("a.csv", "x,y\n1,3\n", "y") != first


def test_an_openml_identity_follows_id_target_and_pin():
    base = {"source": "openml", "id": 7, "target": None, "sha256": None}
    changes = [{}, {"id": 8}, {"target": "y"}, {"sha256": "ab"}]
    assert len({store.identity(base | change) for change in changes}) == 4
    assert store.facts(base) is None


def test_a_local_file_edited_during_a_run_is_not_mixed_in(tmp_path, kept):
    path = tmp_path / "mine.csv"
    source = {"source": "csv", "path": str(path), "target": "y"}
    path.write_text("x,y\n1,a\n")
    planned = store.origin(source)
    path.write_text("x,y\n2,a\n")
    with pytest.raises(ComplabelError, match="changed during this run"):
        store.fetch(source, kept, None, planned=planned)
    assert not kept.exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"source": "npz", "path": "absent.npz"}, "cannot read absent.npz: No such file"),
    ],
)
def test_a_wrong_source_is_named(source, message):
    with pytest.raises(ComplabelError, match=message):
        store.identity(source)


def test_planning_and_loading_import_nothing_heavy(kept):
    source = {"source": "builtin", "name": "digits"}
    store.fetch(source, kept, None)
    code = f"""
import sys, pathlib
from complabel.data import store
store.identity({source!r}), store.facts({source!r})
assert "numpy" not in sys.modules
store.read(pathlib.Path({str(kept)!r}))
assert not {{"pydantic", "requests", "pandas", "openml", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], env={"PYTHONPATH": os.pathsep.join(sys.path)}, check=True)


def test_a_mirror_spares_the_import_of_openml(kept, tmp_path):
    code = f"""
import contextlib, pathlib, sys
from complabel.data import store
with contextlib.suppress(ValueError):
    store.fetch({{"source": "builtin", "name": "pendigits"}}, pathlib.Path({str(kept)!r}), {str(tmp_path)!r})
assert "complabel.data.builtin" in sys.modules and "openml" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], env={"PYTHONPATH": os.pathsep.join(sys.path)}, check=True)
