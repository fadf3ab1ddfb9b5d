"""Prose, dates, codes and amounts as features, and a saved model's way of reading them."""

from datetime import date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import issparse

from cli.opened import features_in
from complabel import ComplabelError, fit_table, load_model, save_model
from complabel.tables import encoding
from complabel.tables.columns import Prose

DAY = 86_400
NEW_YEARS_EVE = 20_088 * DAY  # of 2024
TRUTH = np.arange(300) % 3
NOT_THIS = (TRUTH + np.random.default_rng(0).integers(1, 3, 300)) % 3


def read(*fields):
    frame = pd.DataFrame({"x": pd.Series(fields, dtype=object), "not": "a"})
    return features_in(frame)[0]


def fitted(values, **options):
    """A model of 240 rows, its notes, and its accuracy on the others."""
    frame = pd.DataFrame({"x": values, "not": NOT_THIS})
    model, estimate = fit_table(frame[:240], ruled_out="not", **{"model": "trees"} | options)
    return model, " ".join(estimate.notes), np.mean(model.predict(frame[240:]) == TRUTH[240:])


@pytest.mark.parametrize(
    ("field", "seconds"),
    [
        *(
            (each, NEW_YEARS_EVE)
            for each in ("2024-12-31", "2024/12/31", "31.12.2024", "12/31/24", "31-Dec-24", "Dec 31, 2024")
        ),
        *(
            (each, NEW_YEARS_EVE)
            for each in ("2024.12.31", "31. December 2024", "Tuesday, December 31, 2024")
        ),
        ("31/12/69", -DAY),
        (date(2024, 12, 31), NEW_YEARS_EVE),
        *(
            (each, NEW_YEARS_EVE + 13.5 * 3600)
            for each in ("2024-12-31T15:30:00+02:00", "12/31/2024 1:30 PM", datetime(2024, 12, 31, 13, 30))
        ),
        *((each, 13.5 * 3600) for each in ("13:30", "13:30:00", "1:30 pm", time(13, 30))),
        *((each, DAY + 60) for each in ("24:01:00", timedelta(1, 60), pd.Timedelta(days=1, minutes=1))),
        ("12:05 AM", 300),
    ],
)
def test_times_are_seconds(field, seconds):
    np.testing.assert_array_equal(read(field, None).values, [seconds, np.nan])


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        (["01/01/2024", "03/04/2024"], "'03/04/2024' could start with the day or the month"),
        (["2024-01-02", "soon"], "'soon' is not a date such as 2024-12-31"),
        (["13/01/2024", "01/13/2024"], "'01/13/2024' is not a date such as 31/12/2024"),
        (["31/12/75", "31/12/55"], "'31/12/55' could be in either century"),
    ],
)
def test_dates_in_doubt_are_refused(fields, fault):
    with pytest.raises(ComplabelError, match=rf"row 1, column 1 \(x\): {fault}.*`categories` or `ignore`"):
        read(*fields)


@pytest.mark.parametrize(
    "fields", [["1.2.10", "1.2.11"], ["10.0.0.1", "10.0.0.12"], ["soon", "no", "2024-01-02"]]
)
def test_what_is_no_date_stays_text(fields):
    assert read(*fields).vocabulary == ("", *fields)


def test_a_saved_model_keeps_the_order_of_day_and_month(tmp_path):
    days = pd.to_datetime("2024-01-01") + pd.to_timedelta(TRUTH * 120 + np.arange(300) * 37 % 100, "D")
    model, notes, accuracy = fitted(days.strftime("%d/%m/%Y"))
    assert accuracy > 0.9 and "Dates and times encoded as numbers: x." in notes
    save_model(model, tmp_path / "model")
    model, new = (
        load_model(tmp_path / "model"),
        pd.DataFrame({"x": ["10/02/2024", "02/10/2024", "2024-06-01"]}),
    )
    assert model.predict(new).tolist() == [0, 2, 1]
    with pytest.raises(ComplabelError, match="'13:45' is not a date such as 31/12/2024"):
        model.predict(pd.DataFrame({"x": ["13:45"]}))


def test_a_date_gives_its_day_month_weekday_and_hour():
    column = read("2024-12-31 06:00", "1969-12-31")
    x = encoding.encode([encoding.Feature("x", layout=column.kind.layout)], [column], np.arange(2))
    assert x.tolist() == [[1826.25, 11, 1, 6], [-18_263, 11, 2, 0]]


@pytest.mark.parametrize(
    ("fields", "values"),
    [
        (["47%", "-1.5 %", "0", "#DIV/0!"], [0.47, -0.015, 0, np.nan]),
        (["$2,820.00", "-$3", "($4.50)", "7", "#WERT!"], [2820, -3, -4.5, 7, np.nan]),
        (["(974.44)", "1,200.50", "$ (3.00)"], [-974.44, 1200.5, -3]),
    ],
)
def test_amounts_are_numbers_and_a_failed_formula_is_a_gap(fields, values):
    np.testing.assert_allclose(read(*fields).values, values, rtol=1e-6)


def test_amounts_show_the_decimal_mark(tmp_path):
    (tmp_path / "file").write_text("x;not\n1.250 €;a\n2,50 €;b\n", encoding="utf-8")
    assert features_in(tmp_path / "file")[0].values.tolist() == [1250, 2.5]


@pytest.mark.parametrize("fields", [["$5", "€5"], ["5%", "5"], ["5"] * 2000 + ["5%"]])
def test_two_units_are_refused(fields):
    with pytest.raises(ComplabelError, match=rf"row {len(fields) - 1}, column 1 \(x\): .* has another unit"):
        read(*fields)


@pytest.mark.parametrize(("kind", "is_coded"), [(str, True), ("category", True), (int, False)])
def test_the_types_of_a_frame_and_of_parquet_hold(tmp_path, kind, is_coded):
    frame = pd.DataFrame({"x": pd.Series([10115, 80331] * 3).astype(kind), "not": "a"})
    frame.assign(picture=b"\xff\x00").to_parquet(tmp_path / "file")
    for source in (frame, tmp_path / "file"):
        assert bool(features_in(source)[0].vocabulary) == is_coded


@pytest.mark.parametrize("fields", [["1", "?", "1", "1"], ["1.5"] * 4, ["1", "2", "3", "4"]])
def test_numbers_that_were_read_as_text_stay_numbers(fields):
    assert read(*fields).vocabulary is None


def test_an_option_makes_digits_categories_and_the_summary_names_the_features(shell):
    frame = pd.DataFrame(
        {"zip": 10_000 + np.arange(300) % 30, "seconds": np.arange(300) % 7, "not": NOT_THIS}
    )
    frame.assign(picture=b"\xff\x00").to_parquet("train.parquet")
    fit = "fit train.parquet --not not --ignore picture --categories zip --model linear --steps 100"
    assert "2 feature columns: zip, seconds." in shell(f"{fit} --out my.model")
    assert np.mean(load_model("my.model").predict(frame) == TRUTH) > 0.9
    assert "both categories and text" in shell.refusal(f"{fit} --text zip --out out")


def articles(length=12):
    """A third of the words tell the class."""
    rng = np.random.default_rng(1)
    words = rng.integers(45, 900, (300, length))
    words[:, ::3] = 15 * TRUTH[:, None] + rng.integers(15, size=words[:, ::3].shape)
    return [" ".join(f"w{word}x" for word in row) for row in words]


def test_prose_is_learnt_from_as_sparse_rows_beside_other_columns(shell):
    frame = pd.DataFrame({"text": articles(24), "year": 2000 + np.arange(300) % 7, "class": TRUTH})
    frame[:240].to_csv("true.csv", index=False)
    shell("simulate true.csv --is class --out weak.csv")
    summary = shell("fit weak.csv --not not --out my.model")
    assert "encoded as words: text (" in summary and "as a mix of linear" in summary
    model = load_model(Path("my.model"))
    assert np.mean(model.predict(frame[240:]) == TRUTH[240:]) > 0.9
    assert "trained on, left out: 192" in shell("evaluate my.model weak.csv --not not")
    columns = features_in(frame, 2, "text")
    assert issparse(encoding.encode(model.features, columns, np.arange(5)))


def test_a_model_of_words_is_saved_whole(tmp_path):
    model, _, accuracy = fitted(articles(), model="neighbours")
    save_model(model, tmp_path / "model")
    new = pd.DataFrame({"x": [*articles()[240:], "none of w2x", "w1x"]})
    assert accuracy > 0.8 and load_model(tmp_path / "model").predict_proba(new).equals(
        model.predict_proba(new)
    )


def test_short_texts_are_words_only_if_the_option_says_so():
    titles = [f"{['cat', 'dog', 'cow'][true]} {at}" for at, true in enumerate(TRUTH)]
    with pytest.raises(ComplabelError, match=r"seldom repeats: x\..*`text`"):
        fitted(titles)
    assert fitted(titles, text="x")[2] == 1


def test_a_few_phrases_stay_categories():
    model, _, accuracy = fitted(np.array(["not at all", "a little bit", "very much so"])[TRUTH])
    assert model.features[0].categories.width == 3 and accuracy == 1


@pytest.mark.parametrize(
    ("field", "is_prose"),
    [("Rain in the west", True), ("西部有雨", True), ("img/a/b/c.jpg", False), ('[{"a b": "c d e"}]', False)],
)
def test_what_is_prose(field, is_prose):
    assert isinstance(read(field).kind, Prose) == is_prose
