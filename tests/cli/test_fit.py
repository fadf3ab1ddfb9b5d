"""fit, and what predict and evaluate make of its model."""

import re
from pathlib import Path

import numpy as np
import pytest

from complabel import load_model
from complabel.classifier.choices import MODELS
from complabel.classifier.table_fit import split
from complabel.cli import main

FIT = "fit train.csv --out my.model --model linear --steps 5 --random"


def estimate_in(text):
    return re.search(r".*95% interval.*\n  From .*", text)[0]


def test_it_learns_and_predicts_in_order_in_the_users_names(shell, blobs):
    classes = ("NA", "01", "-1", "=cmd")
    shell.write("train.csv", blobs(600, classes))
    shell(f"{FIT} --not not --ignore class --model mlp --steps 150 --classes {','.join(classes)}")
    new = blobs(200, classes, seed=1)
    shell.write("new.csv", [{"Y": row["y"], "id": at, "x": row["x"]} for at, row in enumerate(new)])
    shell("predict my.model new.csv --out out.csv")
    rows = shell.read("out.csv")
    assert [row["id"] for row in rows] == [str(at) for at in range(200)]
    assert {row["prediction"] for row in rows} == {"NA", "01", "-1", "'=cmd"}
    hits = [row["prediction"].lstrip("'") == true["class"] for row, true in zip(rows, new, strict=True)]
    assert np.mean(hits) > 0.9


@pytest.mark.parametrize("model", MODELS)
def test_the_saved_model_is_the_one_estimated(shell, blobs, model):
    shell.write("train.csv", blobs(300))
    fitted = shell(f"{FIT} --not not --ignore class --model {model}")
    again = shell("evaluate my.model train.csv --not not --random")
    assert "From 60 held-out rows" in fitted and "trained on, left out: 240" in again
    assert estimate_in(again) == estimate_in(fitted)


def test_held_out_rows_leave_no_trace_in_the_model(shell, blobs):
    rows = [row | {"hue": "red" if at % 3 else "blue"} for at, row in enumerate(blobs(100))]
    rows[0]["x"] = rows[1]["x"] = ""
    models = []
    for _ in range(2):
        shell.write("train.csv", rows)
        shell(f"{FIT} --not not --ignore class --seed 3")
        models.append(load_model(Path("my.model")))
        for at in split(np.arange(100), 3)[1]:
            rows[at] |= {"x": 1000, "hue": "green", "not": "ant"}
    first, second = models
    assert first.features == second.features
    arrays = [
        (*vars(model.predictor.scaling).values(), *model.predictor.network.parameters) for model in models
    ]
    assert all(map(np.array_equal, *arrays))


def test_the_seed_decides_the_model(shell, blobs):
    shell.write("train.csv", blobs(60))
    saved = []
    for seed in (1, 1, 2):
        shell(f"{FIT} --not not --ignore class --seed {seed}")
        saved.append(load_model(Path("my.model")).predictor.network.parameters[0].tolist())
    assert saved[0] == saved[1] != saved[2]


def test_the_summary_tells_what_was_done_to_the_file(shell, blobs):
    extra = [
        {"id": at, "code": f"k{at}", "hue": ["red", "Blue " if at < 9 else "blue", "blue", ""][at % 4]}
        for at in range(100)
    ]
    rows = [row | more | {"void": ""} for row, more in zip(blobs(100), extra, strict=True)]
    for at in range(3):
        rows[at]["not"], rows[10 + at]["x"] = "", ["", "n/a", "NaN"][at]
    shell.write("train.csv", rows)
    summary = shell(f"{FIT} --not not")
    for part in (
        "Rows without a label, left out: 3.",
        "running numbers: id.",
        "seldom repeats: code.",
        "empty: void.",
        "categories: class (3), hue (3).",
        "category of its own: hue.",
        "training median: x (3).",
        "The feature 'class' holds class names",
    ):
        assert part in summary


def test_true_labels_alone_and_beside_the_others(shell, blobs):
    rows = blobs(200)
    shell.write("train.csv", rows)
    assert "From 40 held-out rows." in shell(f"{FIT} --is class --ignore not")
    shell.write("train.csv", [row | {"class" if at % 2 else "not": ""} for at, row in enumerate(rows)])
    true = sum(split(np.arange(200), 0)[1] % 2 == 0)
    assert f"Only {true} of them have a true class" in shell(f"{FIT} --is class --not not")


def test_biased_labels_get_a_warning_unless_the_matrix_is_given(shell, blobs):
    following = {"ant": "bee", "bee": "cow", "cow": "ant"}
    shell.write("train.csv", [row | {"not": following[row["class"]]} for row in blobs(1000)])
    fit = "fit train.csv --not not --ignore class --out my.model --model mlp --steps 100"
    assert "cannot be trusted" in shell(fit)
    Path("t.csv").write_text("0,1,0\n0,0,1\n1,0,0\n")
    assert "cannot be trusted" not in shell(f"{fit} --transition t.csv")
    assert shell.json("evaluate my.model train.csv --is class")["accuracy"] > 0.95
    assert not shell.json("evaluate my.model train.csv --not not")["has_footing"]


def test_rows_that_repeat_are_not_taken_for_training_rows(shell, blobs):
    shell.write("train.csv", [{"x": round(row["x"]), "not": row["not"]} for row in blobs(200)])
    shell(f"{FIT} --not not")
    result = shell.json("evaluate my.model train.csv --not not --random")
    assert result["rows"] == 200 and "cannot be told from new ones" in result["warning"]
    Path("new.csv").write_text("x\n1\n-2\n")
    assert "Wrote 2 predictions" in shell("predict my.model new.csv --out out.csv")


def test_training_rows_alone_give_no_estimate(shell, blobs):
    rows = blobs(50)
    shell.write("train.csv", rows)
    shell(f"{FIT} --not not --ignore class")
    shell.write("seen.csv", [rows[at] for at in split(np.arange(50), 0)[0]])
    assert "trained on all these rows" in shell.refusal("evaluate my.model seen.csv --not not")


def test_long_work_shows_progress(shell, blobs, monkeypatch, capsys):
    shell.write("train.csv", blobs(50))
    monkeypatch.setattr("complabel.tables.progress.DELAY_SECONDS", 0)
    assert main(f"{FIT} --not not".split()) == 0
    shown = capsys.readouterr().err
    assert "Reading: 100%" in shown and "Training: 100%" in shown
