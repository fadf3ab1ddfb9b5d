"""Imports run one way, and what must start quickly loads no heavy library."""

import ast
import subprocess
import sys

import pytest

from complabel.util.digests import PACKAGE
from running import ROOT

# A folder may import only from the layers before its own.
LAYERS = [
    {"errors"},
    {"util"},
    {"labels"},
    {"paper", "data"},
    {"methods"},
    {"config"},
    {"training"},
    {"estimator", "experiments"},
    {"results"},
    {"figures"},
    {"report"},
    {"pipeline"},
    {"cli"},
]
DEPTHS = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def nodes(folder):
    return (
        node for path in (PACKAGE / folder).rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))
    )


@pytest.mark.parametrize("folder", sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py")))
def test_imports_run_one_way(folder):
    modules = {node.module for node in nodes(folder) if isinstance(node, ast.ImportFrom)}
    used = {name.split(".")[1] for name in modules if name.startswith("complabel.")} - {folder}
    assert [part for part in used if DEPTHS[part] >= DEPTHS[folder]] == []


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        (["pipeline.wiring"], {"torch", "numba", "numpy"}),
        (
            ["experiments.runs", "training.fused_engine.engine", "pipeline.training_stages"],
            {"torch", "pandas", "pydantic"},
        ),
    ],
    ids=["planning", "training"],
)
def test_planning_and_fused_jobs_stay_light(modules, heavy):
    script = f"import sys, {', '.join(f'complabel.{name}' for name in modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "src", text=True).split()
    assert not heavy & set(loaded)


def test_the_classifier_predicts_without_torch():
    script = """
import sys
import complabel.estimator.choices
assert "numpy" not in sys.modules, "choices"
import numpy as np
from complabel import ComplementaryClassifier
from complabel.training.networks import Architecture, initial_network
model = ComplementaryClassifier()
model.classes_, model.centre_, model.scale_ = np.arange(3), np.zeros(2), np.ones(2)
model.network_ = initial_network(Architecture(), 2, 3, np.random.default_rng(0))
model.score(np.eye(2), model.predict(np.eye(2)))
assert not {"torch", "numba"} & set(sys.modules), "predicting"
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "src", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
