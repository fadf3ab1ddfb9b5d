"""Imports run one way, and the code digest covers all code that training uses."""

import ast
import subprocess
import sys

from complabel.digests import PACKAGE, TABLE_CODE, TRAINING_CODE, source_files
from pipeline import ROOT

# A module may import only from the layers before its own.
LAYERS = [
    {"errors", "environment", "theorem2", "seeds", "layout", "losses"},
    {"files", "digests", "recipe", "transitions", "risks", "user_code"},
    {"records", "networks", "data", "labels"},
    {"models", "methods", "analysis"},
    {"engines"},
    {"training"},
    {"cells", "theory", "estimator"},
    {"report", "tabular"},
    {"experiments"},
    {"workflow", "commands"},
]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module == "complabel":
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("complabel."):
            yield node.module.split(".")[1]


def test_imports_run_one_way():
    for depth, layer in enumerate(LAYERS):
        for part in layer:
            files = source_files((part if (PACKAGE / part).is_dir() else f"{part}.py",))
            used = {name for path in files for name in imported_parts(path)}
            assert used <= {part}.union(*LAYERS[:depth]), part


def test_the_digests_cover_what_their_code_imports():
    # Data has an identity of its own, and records have a format version.
    for code, harmless in ((TRAINING_CODE, {"errors", "data", "records"}), (TABLE_CODE, {"errors", "files"})):
        used = {name for path in source_files(code) for name in imported_parts(path)}
        assert used - {part.removesuffix(".py") for part in code} <= harmless


def test_planning_and_fused_jobs_stay_light():
    script = """
import sys
import complabel.workflow.wiring
assert not {"torch", "numba", "numpy"} & set(sys.modules), "planning"
import complabel.cells.runs, complabel.engines.fused.engine, complabel.workflow.training_stages
assert not {"torch", "pandas"} & set(sys.modules), "training"
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "src", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_classifier_predicts_without_torch():
    script = """
import sys
import complabel.estimator.choices
assert "numpy" not in sys.modules, "choices"
import numpy as np
from complabel import ComplementaryClassifier
from complabel.networks import Architecture, initial_network
model = ComplementaryClassifier()
model.classes_, model.centre_, model.scale_ = np.arange(3), np.zeros(2), np.ones(2)
model.network_ = initial_network(Architecture(), 2, 3, np.random.default_rng(0))
model.score(np.eye(2), model.predict(np.eye(2)))
assert not {"torch", "numba"} & set(sys.modules), "predicting"
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "src", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
