"""A model reads a later file as it read its own or refuses it by column, and keeps none of its text."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from complabel import ComplabelError, fit_table, load_model, save_model
from complabel.classifier.table_fit import split

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(3, size=600)
NOT_THIS = (TRUTH + RNG.integers(1, 3, 600)) % 3
NEW = slice(500, None)
SIZES = 30 * TRUTH + RNG.integers(1, 20, 600)
DAYS = pd.to_datetime("2024-01-01") + pd.to_timedelta(4 * SIZES, "D")
LATIN = "abcdefghijklmnopqrstuvwx"
HINDI = [letter + vowel for letter in "कखगघचछजझ" for vowel in "ािु"]


def fit(values, name="x", **options):
    frame = pd.DataFrame({name: values, "not": NOT_THIS})[:500]
    return fit_table(frame, ruled_out="not", **{"model": "trees"} | options)[0]


def predict(model, values):
    return model.predict(pd.DataFrame({"x": values, "id": range(600)})[NEW]).to_numpy()


def spelt(*words):
    return np.array(words)[TRUTH]


def sizes(form):
    return [form.format(size) for size in SIZES]


def prose(letters=LATIN, space=" "):
    """Each class has five words of its own, and a text has six of those."""
    rng = np.random.default_rng(1)
    words = np.array(["".join(rng.choice(list(letters), 4)) for _ in range(15)])
    return [space.join(row) for row in words[5 * TRUTH[:, None] + rng.integers(5, size=(600, 6))]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (spelt("yes", "no", "NA"), spelt("Y", "N", "")),
        (spelt("TRUE", "FALSE", ""), spelt("1", "0", "n/a")),
        (spelt("North East", "Süd", "A-"), spelt("north-east", "Sud", "a-")),
        (sizes("${}"), sizes("{}.00")),
        (sizes("${}"), sizes("US$ {}")),
        (sizes("-{}"), sizes("({})")),
        *((DAYS.strftime("%Y-%m-%d"), DAYS.strftime(each)) for each in ("%d.%m.%Y", "%m/%d/%y", "%b %d, %Y")),
        (DAYS.strftime("%d/%m/%Y"), DAYS.strftime("%m/%d/%Y")),
        (prose(), [text.upper() for text in prose()]),
    ],
)
def test_the_same_values_in_another_spelling(old, new):
    model = fit(old)
    assert np.mean(predict(model, old) == TRUTH[NEW]) > 0.9
    assert predict(model, new).tolist() == predict(model, old).tolist()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (sizes("{}%"), SIZES, r"\(x\): '\d+' has another unit than .* '%'"),
        (SIZES, sizes("{}%"), r"\(x\): '\d+%' has another unit"),
        (sizes("${}"), sizes("¥{}"), r"\(x\): '¥\d+' has another unit than .* '\$'"),
        (spelt("red", "tan", "blue"), spelt("rot", "tan", "blau"), "'x' has values .* 'rot'"),
        (spelt("A+", "A-", "B"), spelt("A", "A", "B"), "'x' has values .* 'A'"),
        (spelt("N", "S", "F"), spelt("0", "S", "no"), "'x' has values .* 'no'"),
        (prose(), "?????", r"'x' has words .* '\?\?\?\?\?'"),
        (prose(), prose(HINDI), "'x' has words"),
        *((old, None, "'x' is empty") for old in (spelt("a", "b", "c"), prose(), SIZES, DAYS)),
        (DAYS, "03/04/2024", "could start with the day or the month"),
    ],
)
def test_a_column_that_the_model_no_longer_knows(tmp_path, old, new, message):
    save_model(fit(old), tmp_path / "model")
    with pytest.raises(ComplabelError, match=message):
        predict(load_model(tmp_path / "model"), new)


def test_a_models_own_held_out_rows_are_never_refused():
    """Each held-out item has many rows, and a value that training has not seen."""
    items = np.arange(600) // 15
    held = np.isin(np.arange(600), split(items, 0)[1])
    hues = np.where(held, [f"hue{item}" for item in items], np.array(["red", "tan"])[items % 2])
    frame = pd.DataFrame({"hue": hues, "size": RNG.normal(size=600), "item": items, "not": items % 3})
    options = {"ruled_out": "not", "item": "item"}
    model, estimate = fit_table(frame, model="trees", **options)
    assert "encoded as no category: hue (120)" in " ".join(estimate.notes)
    assert model.evaluate(frame, **options).rows == 120


@pytest.mark.parametrize("values", [spelt("red", "tan", "blue"), prose()])
def test_a_few_new_values_get_a_count(values):
    model = fit(values)
    with pytest.warns(UserWarning, match=r"x \(7\)"):
        predict(model, [*values[:-7], *["mauve"] * 7])
    with pytest.warns(UserWarning, match=r"x \(1\)"):
        model.predict(pd.DataFrame({"x": ["mauve"]}))


@pytest.mark.parametrize(
    ("letters", "space"),
    [
        (HINDI, " "),
        ("กขคงจฉชซดตถทนบปผ", ""),
        ("山川日月水火木金土", ""),
        ([f"{a}\u0301" for a in "aeiou"], " "),
    ],
)
def test_prose_in_any_script(letters, space):
    texts = prose(letters, space)
    assert np.mean(predict(fit(texts), texts) == TRUTH[NEW]) > 0.9


def test_every_category_that_recurs_is_used():
    rng = np.random.default_rng(0)
    merchants = rng.integers(400, size=6000)
    frame = pd.DataFrame({"x": [f"shop{at}" for at in merchants], "size": rng.normal(size=6000)})
    model, _ = fit_table(frame.assign(true=merchants % 3)[:5000], true="true", model="neighbours")
    assert np.mean(model.predict(frame[5000:]) == merchants[5000:] % 3) > 0.9


def test_tied_words_are_cut_in_the_order_of_the_alphabet(monkeypatch):
    monkeypatch.setattr("complabel.tables.vocabulary.MOST_WORDS", 2)
    model = fit([f"dd cc bb aa only{at}" for at in range(600)])
    (vocabulary,) = (feature.words.vocabulary for feature in model.features)
    assert [vocabulary.find(word) for word in ("aa", "bb", "cc", "dd")] == [0, 1, -1, -1]


def test_keys_come_through_predict(shell):
    tickets = RNG.choice(9_000_000, 600, replace=False) + 1_000_000
    frame = pd.DataFrame({"ticket": tickets, "video": [f"-v{at}x" for at in range(600)], "x": SIZES})
    frame.assign(no=NOT_THIS).to_csv("in.csv", index=False)
    shell("fit in.csv --not no --model trees --out my.model")
    shell("predict my.model in.csv --out out.csv")
    assert pd.read_csv("out.csv")[["ticket", "video"]].equals(frame[["ticket", "video"]])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("day", np.arange(600)),
        ("price", 1_000_000 + 997 * RNG.permutation(600)),
        ("cell number", SIZES * 1000 + np.arange(600)),
    ],
)
def test_numbers_that_could_be_ids_are_refused_until_the_user_says(name, values):
    with pytest.raises(ComplabelError, match=f"'{name}' could be ids; .*`ignore`.*`features`"):
        fit(values, name)
    assert fit(values, name, features=f"*,{name}").features[0].name == name


def features_in(path):
    with np.load(path) as archive:
        return json.loads(archive["header"].tobytes())["features"]


def test_a_model_file_has_no_text_of_its_rows_and_hashes_of_its_own(tmp_path):
    mails = spelt("ann@example.org", "bob@example.org", "cyd@example.org")
    frame = pd.DataFrame({"mail": mails, "text": prose(), "not": NOT_THIS})
    for name, rows in (("first", 500), ("again", 500), ("other", 400)):
        save_model(fit_table(frame[:rows], ruled_out="not", model="trees")[0], tmp_path / name)
    content = (tmp_path / "first").read_bytes()
    assert not [text for text in ("example", *set(" ".join(prose()).split())) if text.encode() in content]
    first, again, other = (features_in(tmp_path / name) for name in ("first", "again", "other"))
    assert first == again
    assert first[0]["categories"]["positions"].keys().isdisjoint(other[0]["categories"]["positions"])


@pytest.mark.parametrize("version", [2, 3])
def test_an_old_model_can_be_saved_again_and_then_has_no_text_either(shell, version):
    save_model(old := load_model(f"format-{version}.model"), "again.model")
    assert load_model("again.model").predict_proba("format.csv").equals(old.predict_proba("format.csv"))
    assert not [text for text in (b"blue", b"barks") if text in Path("again.model").read_bytes()]


def test_an_old_model_keeps_its_rule_for_words(shell):
    """That rule ends a word at a combining mark."""
    rows = pd.read_csv("format.csv")
    model = load_model("format-3.model")
    marked = rows.assign(note=rows["note"].str.replace(" ", "\u0941"))
    assert model.predict_proba(marked).equals(model.predict_proba(rows))


def test_a_model_of_the_first_format_can_be_saved_again(shell):
    save_model(old := load_model("pets.model"), "again.model")
    assert load_model("again.model").predict_proba("pets.csv").equals(old.predict_proba("pets.csv"))
