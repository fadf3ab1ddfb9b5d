"""`fit_table`, `load_model` and `save_model` do in Python what the commands do."""

import numpy as np
import pandas as pd
import pytest

from complabel import ComplabelError, fit_table, load_model, save_model

QUICK = {"ruled_out": "not", "ignore": "class", "model": "linear", "steps": 30}


@pytest.fixture
def frame(blobs):
    rows = pd.DataFrame(blobs(200), index=np.arange(200)[::-1] // 2)
    return rows.assign(hue=pd.Categorical(["red", "blue", None, "red"] * 50), n=pd.array([1, None] * 100))


def test_a_frame_gives_the_commands_model_and_words(shell, frame):
    frame.to_csv("train.csv", index=False)
    printed = shell("fit train.csv --not not --ignore class --model linear --steps 30 --out command.model")
    model, estimate = fit_table(frame, **QUICK)
    save_model(model, "python.model")
    with np.load("python.model") as ours, np.load("command.model") as commands:
        np.testing.assert_equal(dict(ours), dict(commands))
    assert str(estimate).splitlines()[:3] == printed.splitlines()[:3] and estimate.notes[0] in printed
    assert "--" not in str(estimate) and "`classes`" in str(estimate)
    assert model.evaluate(frame, ruled_out="not") == estimate


def test_a_released_model_predicts_and_evaluates_as_the_commands_do(shell):
    model, pets = load_model("pets.model"), pd.read_csv("pets.csv")
    expected = [row["prediction"] for row in shell.read("pets-predicted.csv")]
    assert model.predict(pets).tolist() == model.predict("pets.csv").tolist() == expected
    found = model.evaluate(pets, ruled_out="not", noise_rate=0.01).as_dict()
    assert found == shell.json("evaluate pets.model pets.csv --not not --noise-rate 0.01")


def test_predictions_keep_the_index_and_whole_numbers(blobs):
    frame = pd.DataFrame(blobs(200, (7, 8, 9)), index=np.arange(200)[::-1] // 2)
    model, _ = fit_table(frame, **QUICK | {"steps": 150, "classes": [9, 8, 7]})
    assert (model.predict(frame) == frame["class"]).mean() > 0.9
    gappy = frame[["x", "y"]].copy()
    gappy.iloc[1] = np.nan
    with pytest.warns(UserWarning, match="Empty rows"):
        shares, predictions = model.predict_proba(gappy), model.predict(gappy)
    assert list(shares) == [9, 8, 7] and shares.index.equals(frame.index)
    assert np.flatnonzero(predictions.isna()).tolist() == [1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "name the labels: give a column to `ruled_out`"),
        ({"ruled_out": "nope"}, "^no column is named 'nope'"),
        (QUICK | {"classes": ["ant", "bee"]}, r"^row \d+, column 4 \(not\): 'cow' is not one"),
        (QUICK | {"steps": 0}, "steps must be"),
        (QUICK | {"transition": np.eye(2)}, "transition"),
    ],
)
def test_faults_are_named_in_pythons_terms(frame, options, message):
    with pytest.raises(ComplabelError, match=message):
        fit_table(frame, **options)


def test_an_array_is_no_table():
    with pytest.raises(ComplabelError, match="expected a pandas data frame"):
        fit_table(np.eye(3), ruled_out="not")
