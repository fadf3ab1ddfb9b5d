"""What `keep` writes, on both engines."""

import csv
import json
from dataclasses import asdict

import numpy as np
import pytest

from complabel.results.export import export
from planning import dataset_of, plan_of, trained

KEEP = ["curves", "predictions", "weights", "splits"]


def planned(keep):
    mine = {
        "model": "linear",
        "methods": ["ol-cl", "proden"],
        "trials": 2,
        "keep": keep,
        "training": {"steps": 30, "validate_every": 5, "learning_rate": 0.01},
        "search": {"weight_decay": [1e-4, 1]},
        "settings": [{"dataset": "digits", "classes": [3, 5, 8], "train": 40, "ordinary": 8, "test": 20}],
    }
    return plan_of({"run": "mine", "experiments": {"mine": mine}})


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    results, plan = tmp_path_factory.mktemp("results"), planned(KEEP)
    summary, digits = trained(plan, "mine", results), dataset_of(plan.data("digits"))
    export(asdict(summary.table), results, KEEP, {"digits": lambda: digits}, results / "details")
    return summary, digits, results / "details"


def test_asking_changes_no_result(kept, tmp_path):
    assert trained(planned([]), "mine", tmp_path).cells == kept[0].cells
    assert not list(tmp_path.rglob("*.npz"))


def test_the_arrays_give_the_tables_accuracy_in_other_code(kept):
    summary, digits, folder = kept
    accuracies = [accuracy for cell in summary.cells for accuracy in cell.accuracies]
    for entry, accuracy in zip(json.loads((folder / "index.json").read_text()), accuracies, strict=True):
        kept = np.load(folder / entry["file"])
        x = (digits.features[kept["test_rows"]] - kept["centre"]) / kept["scale"]
        predictions = (x @ kept["weights/first_weights"].T + kept["weights/first_biases"]).argmax(1)
        assert np.array_equal(predictions, kept["predictions"])
        assert 100 * np.mean(predictions == kept["test_classes"]) == pytest.approx(accuracy)
        for part in ("train", "validation"):
            is_own_class = (
                kept["classes"][kept[f"{part}_labels"]].astype(int) == digits.labels[kept[f"{part}_rows"]]
            )
            assert np.array_equal(is_own_class, kept[f"{part}_is_true"])


def test_the_curves_pass_through_the_selected_step(kept):
    summary, _, folder = kept
    points = list(csv.DictReader((folder / "curves.csv").read_text().splitlines()))
    for cell, method in zip(summary.cells, ["OL&CL", "PRODEN"], strict=True):
        curve = {
            int(each["step"]): each for each in points if (each["method"], each["trial"]) == (method, "1")
        }
        best = curve[cell.best_steps[1]]
        assert list(curve) == [5, 10, 15, 20, 25, 30]
        assert float(best["test_accuracy"]) == pytest.approx(cell.accuracies[1], abs=1e-3)
        assert float(best["validation"]) == pytest.approx(cell.validations[1], abs=1e-5)
        assert float(curve[30]["training_loss"]) < float(curve[5]["training_loss"])
