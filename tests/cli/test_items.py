"""Copies and near-copies never lie on both sides, and a model's training rows never count for it."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from complabel import (
    ComplementaryClassifier,
    evaluate_predictions,
    fit_table,
    load_model,
    save_model,
    uniform_complementary_labels,
)

RANDOM = {"ruled_out": "not", "random": True}
QUICK = RANDOM | {"model": "linear", "steps": 5}


def with_labels(frame, copies=1, seed=0):
    """Each row gets a random class, which no feature tells, and then `copies` labels."""
    true = np.random.default_rng(seed).integers(3, size=len(frame)).repeat(copies)
    rows = frame.loc[frame.index.repeat(copies)].reset_index(drop=True)
    return rows.assign(**{"not": uniform_complementary_labels(true, 3, seed + 1)})


def texts(count, seed=0):
    words = np.random.default_rng(seed).integers(3000, size=(count, 25))
    return pd.DataFrame({"text": [" ".join(f"word{at}" for at in row) for row in words]})


def grades(count, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).integers(4, size=(count, columns))).add_prefix("x")


VARIANTS = {
    "equal": lambda frame: frame,
    "a time beside": lambda frame: frame.assign(seconds=np.sqrt(frame.index)),
    "words added": lambda frame: frame.assign(text=frame["text"] + ["", " Read more", " (AP)"] * 300),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_text_and_its_near_copies_are_one_item(variant):
    frame = VARIANTS[variant](with_labels(texts(300), 3))
    model, found = fit_table(frame, **RANDOM, model="neighbours")
    assert (found.items, found.rows) == (60, 180) and found.low < 1 / 3 < found.high
    assert model.evaluate(frame, **RANDOM) == found
    assert evaluate_predictions(frame.assign(guess=0), "guess", **RANDOM).items == 300


def test_a_saved_model_knows_near_copies_of_its_texts_and_shows_none(tmp_path):
    old = with_labels(texts(300)).assign(page=[f"page{at}.html" for at in range(300)], worker="Annabel")
    model, _ = fit_table(old, item="page", labeller="worker", **QUICK)
    save_model(model, tmp_path / "my.model")
    edited = old.assign(text="BREAKING: " + old["text"])
    new = pd.concat([edited, with_labels(texts(100, seed=1))])
    assert load_model(tmp_path / "my.model").evaluate(new, **RANDOM).rows == 60 + 100
    assert not re.search(rb"word\d|page\d|Annabel", (tmp_path / "my.model").read_bytes())


def test_the_fillings_of_a_template_are_no_copies():
    slots = np.random.default_rng(0).integers(10**6, size=(500, 2))
    template = "thank you for your order of article {} which we will send to shop {} as soon as we can"
    frame = pd.DataFrame({"text": [template.format(*each) for each in slots]})
    assert fit_table(with_labels(frame), **QUICK)[1].items > 80


@pytest.mark.parametrize("option", ["features", "text"])
def test_one_column_serves_as_item_and_feature(option):
    frame = with_labels(texts(80), 3)
    model, found = fit_table(frame, item="text", **QUICK | {option: "text"})
    assert found.trusted and found.items == model.evaluate(frame, item="text", **RANDOM).items == 16


def test_training_rows_that_cannot_be_told_from_new_ones_back_no_accuracy():
    frame = with_labels(grades(3000, 7))
    model, found = fit_table(frame, **RANDOM, model="neighbours")
    assert found.trusted and found.low < 1 / 3 < found.high
    assert "cannot be told from new ones" in model.evaluate(frame, **RANDOM).bias_warning


def test_ids_tell_training_rows_where_the_features_cannot(tmp_path):
    old, new = (with_labels(grades(1000, 4, seed), seed=seed).reset_index(names="row") for seed in (0, 5))
    model, found = fit_table(old, item="row", **QUICK)
    save_model(model, tmp_path / "my.model")
    model = load_model(tmp_path / "my.model")
    assert found.trusted and model.evaluate(old, item="row", **RANDOM) == found
    later = model.evaluate(new, item="row", **RANDOM)
    assert later.trusted and later.rows > 950 and not model.evaluate(new, **RANDOM).trusted


@pytest.mark.parametrize("items", [grades(600, 4), pd.DataFrame({"name": [f"p{at}" for at in range(90)]})])
def test_copies_that_cannot_be_told_from_equal_items_back_no_accuracy(items):
    assert "to tell copies from different" in fit_table(with_labels(items, 3), **QUICK)[1].bias_warning


def test_a_few_large_categories_are_no_items():
    assert fit_table(with_labels(grades(1000, 1)), **QUICK)[1].trusted


def test_a_later_answer_about_a_training_item_does_not_count():
    rng = np.random.default_rng(0)
    frame = with_labels(pd.DataFrame(rng.normal(size=(200, 8))).add_prefix("x"), 3)
    frame["remark"] = rng.choice(texts(200)["text"], 600)
    model, _ = fit_table(frame.assign(seconds=rng.random(600)), **QUICK)
    assert model.evaluate(frame.assign(seconds=rng.random(600)), **RANDOM).items == 40


@pytest.mark.filterwarnings("ignore:the model predicts only")
def test_the_classifier_leaves_out_its_training_items():
    old, new = with_labels(texts(300)), with_labels(texts(100, seed=1))
    words = TfidfVectorizer().fit(old["text"] + " more")
    model = ComplementaryClassifier(model="linear", steps=5, random=True, random_state=0)
    model = pickle.loads(pickle.dumps(model.fit(words.transform(old["text"]), old["not"])))
    both = pd.concat([old.assign(text=old["text"] + " more"), new])
    assert model.estimate(words.transform(both["text"]), both["not"]).rows == 100
    assert "trained on all" in model.estimate(words.transform(old["text"]), old["not"]).bias_warning


@pytest.mark.filterwarnings("ignore:the model predicts only")
def test_the_classifier_needs_groups_for_coarse_rows_and_keeps_none_of_their_names():
    x = with_labels(grades(1000, 4))
    y, names = x.pop("not"), np.array([f"patient{at}" for at in range(1000)])
    model = ComplementaryClassifier(model="linear", steps=5, random=True, random_state=0)
    model.fit(x[:800], y[:800], groups=names[:800])
    assert not model.estimate(x, y).trusted and model.estimate(x, y, groups=names).rows == 200
    assert b"patient" not in pickle.dumps(model)
