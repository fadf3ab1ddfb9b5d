"""The models in fixtures/ must stay readable for good: never write them again."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from complabel import load_model
from running import ROOT

PREDICT = "predict pets.model pets.csv --out out"


def rewrite(header=None, **arrays):
    with np.load("pets.model") as archive:
        old = dict(archive)
    text = json.dumps(json.loads(old["header"].tobytes()) | (header or {}))
    with Path("pets.model").open("wb") as file:
        np.savez(file, **old | {"header": np.frombuffer(text.encode(), np.uint8)} | arrays)


def test_format_1_predicts_as_when_it_was_saved(shell):
    shell(PREDICT)
    assert Path("out").read_bytes() == Path("pets-predicted.csv").read_bytes()


@pytest.mark.parametrize("version", [2, 3])
def test_later_formats_give_the_probabilities_that_they_gave_when_saved(shell, version):
    found = load_model(f"format-{version}.model").predict_proba("format.csv")
    np.testing.assert_allclose(found, pd.read_csv(f"format-{version}.csv"), atol=1e-4)


@pytest.mark.parametrize(
    "change",
    [{"trees": np.zeros(9, np.uint8)}, {"row_scores": np.ones((5, 3))}, {"row_indices": np.array([-1])}],
)
def test_learners_that_do_not_fit(shell, change):
    Path("format-3.model").replace("pets.model")
    rewrite(**change)
    assert "damaged" in shell.refusal(PREDICT)


def test_a_newer_format_is_named(shell):
    rewrite({"format": 99, "features": "anything"})
    assert "newer format 99" in shell.refusal(PREDICT)


@pytest.mark.parametrize(
    "change",
    [
        {"header": {"format": "one"}},
        {"header": {"classes": ["cat", "dog"]}},
        {"header": {"features": [{"name": 3}]}},
        {"scale": np.zeros(4)},
        {"centre": np.full(4, np.nan)},
    ],
)
def test_parts_that_do_not_fit(shell, change):
    rewrite(**change)
    assert "damaged" in shell.refusal(PREDICT)


def test_a_pickle_is_never_run(shell):
    class Marker:
        def __reduce__(self):
            return os.mkdir, ("unpickled",)

    rewrite(centre=np.array([Marker()], object))
    assert "damaged" in shell.refusal(PREDICT)
    assert not Path("unpickled").exists()


def test_a_cut_or_a_flipped_bit(shell):
    whole = Path("pets.model").read_bytes()
    with np.load("pets.model") as archive:
        at = whole.index(archive["parameter0"].tobytes("A"))
    for content in (b"", whole[:-30], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
        Path("pets.model").write_bytes(content)
        assert "damaged" in shell.refusal(PREDICT)


def test_predict_and_evaluate_need_neither_torch_nor_numba(shell):
    script = f"""
import sys
from complabel.cli import main
assert main({PREDICT.split()}) == main("evaluate pets.model pets.csv --not not".split()) == 0
assert "lightgbm" not in sys.modules
assert main("predict format-3.model format.csv --out out".split()) == 0
assert not {{"torch", "numba"}} & set(sys.modules)
"""
    # A locale without ± or é must not stop them either.
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src"), "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
