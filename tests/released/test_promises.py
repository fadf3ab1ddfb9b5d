"""What users wrote against a release, or stored with it. Unless a file names another, that is 1eeaf34."""

import json
import pickle
from contextlib import chdir
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import yaml
from sklearn.base import clone
from sklearn.datasets import load_digits

import complabel
from complabel.experiments.numerics import TRAINING
from complabel.experiments.plan import Plan
from planning import leave_record, plan_of
from running import ROOT

HERE = Path(__file__).parent
CONFIG = (HERE / "keys.yaml").read_text(encoding="utf-8")
KEYS = json.loads((HERE / "keys.json").read_text(encoding="utf-8"))
STORED = json.loads((HERE / "stored.json").read_text(encoding="utf-8"))
X = load_digits().data[1000:1040]


@pytest.mark.parametrize("case", KEYS, ids=lambda case: "-".join(map(str, case["config"].values())))
def test_released_records_are_found_under_their_names(case, tmp_path):
    demo = yaml.safe_load((ROOT / "config/demo.yaml").read_text(encoding="utf-8"))
    name = case["config"]["run"]
    with chdir(HERE / "own"):
        plan = plan_of(CONFIG if name.startswith("every-") else demo, case["config"])
        keys = case["keys"].split()
        for job in plan.jobs_of(name):
            # A release may have had another engine or version, and one job for all of a module's runs.
            for engine, code, whole in product(["fused", "hybrid", "torch"], [TRAINING, "2"], [False, True]):
                spec = replace(
                    job.spec,
                    engine=engine,
                    device=plan.config.device,
                    split=replace(job.spec.split, code=code),
                )
                if whole:
                    spec = replace(spec, split=replace(spec.split, trials=(0, 1))).with_decays((1e-4, 1e-1))
                if spec.key in keys:
                    leave_record(tmp_path, replace(job, spec=spec))
        assert [job.key for job in Plan(plan.config, tmp_path).jobs_of(name)] == keys


def test_the_public_names_stay():
    assert all(hasattr(complabel, name) for name in STORED["names"])
    assert set(STORED["names"]) <= set(complabel.__all__)
    assert set(STORED["methods"]) <= set(complabel.METHODS)


def test_a_pickled_classifier_predicts_and_clones():
    model = pickle.loads((HERE / "classifier.pickle").read_bytes())
    assert model.predict(X).tolist() == STORED["predictions"]
    assert clone(model).get_params().items() >= STORED["parameters"].items()


def test_a_classifier_pickled_by_299fb0a_stays_the_network_that_it_was():
    model, scores = pickle.loads((HERE / "classifier-299fb0a.pickle").read_bytes())
    np.testing.assert_allclose(model.decision_function(X), scores, atol=1e-4)
    assert clone(model).model == "mlp"
