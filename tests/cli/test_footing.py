"""An accuracy is claimed only where gold rows or a statement back it, and in words that one can act on."""

import numpy as np
import pandas as pd
import pytest

from complabel import ComplementaryClassifier, evaluate_predictions, fit_table, uniform_complementary_labels
from complabel.cli import main

QUICK = {"model": "linear", "steps": 30}


def guessed(accuracy, count=2000, shares=(0.1,) * 10):
    """Predictions of this accuracy, beside the true classes and uniform labels."""
    rng, k = np.random.default_rng(0), len(shares)
    true = rng.choice(k, count, p=shares)
    guess = np.where(rng.random(count) < accuracy, true, (true + rng.integers(1, k, count)) % k)
    return pd.DataFrame({"guess": guess, "true": true, "not": uniform_complementary_labels(true, k, 1)})


def evaluate(frame, **options):
    return evaluate_predictions(frame, "guess", ruled_out="not", **options)


@pytest.mark.parametrize("fault", ["wrong", "easy"])
def test_labels_that_pass_the_checks_give_no_accuracy_but_gold_does(fault):
    truth = 1.0 if fault == "wrong" else 0.75
    frame = guessed(truth, 10_000)
    if fault == "wrong":
        frame["not"] = frame["not"].mask(frame.index % 25 == 0, frame["true"])
    else:  # nobody rules out the class that the row looks like
        other = uniform_complementary_labels(frame["true"].to_numpy(), 10, 2)
        frame["not"] = frame["not"].mask(frame["not"] == frame["guess"], other)
    found, agreement = evaluate(frame), (frame["not"] != frame["guess"]).mean()
    assert not (found.trusted or found.has_footing or found.low <= truth <= found.high)
    printed = str(found)
    assert printed.startswith("No accuracy yet") and "interval" not in printed
    assert f"labels in {agreement:.1%} of" in printed and "Guessing would agree in 90.0%" in printed
    assert "(`true`)" in printed and "`random`" in printed
    gold = evaluate(frame.assign(true=frame["true"][:400]), true="true")
    assert gold.trusted and gold.low <= truth <= gold.high


@pytest.mark.parametrize(
    "statement", [{"random": True}, {"noise_rate": 0}, {"transition": (1 - np.eye(10)) / 9}]
)
def test_a_statement_is_a_footing_and_is_still_checked(statement):
    frame = guessed(0.8)
    found = evaluate(frame, **statement)
    assert found.trusted and found.low < 0.8 < found.high
    assert found.accuracy == pytest.approx(evaluate(frame).accuracy)
    frame.loc[::2, "not"] = (frame["true"] + 1) % 10
    assert "evidently not" in evaluate(frame, **statement).bias_warning


@pytest.mark.parametrize(
    ("kind", "labels"), [("", "--not not"), ("--yes-no", "--asked asked --answer answer")]
)
def test_a_simulated_file_vouches_for_its_own_labels_only(shell, blobs, kind, labels):
    shell.write("known.csv", [row | {"mine": row.pop("not")} for row in blobs(600)])
    shell(f"simulate known.csv --is class {kind} --out weak.csv")
    summary = shell(f"fit weak.csv {labels} --ignore mine --model neighbours --out my.model")
    assert summary.startswith("Estimated accuracy") and "2 feature columns" in summary
    assert shell.json(f"evaluate my.model weak.csv {labels}")["trusted"]
    assert not shell.json("evaluate my.model weak.csv --not mine")["trusted"]
    rows = shell.read("weak.csv")
    shell.write("mixed.csv", rows[:500] + [row | {"drawn_at_random": ""} for row in rows[500:]])
    assert not shell.json(f"evaluate my.model mixed.csv {labels}")["trusted"]


@pytest.mark.filterwarnings("error")
def test_the_classifier_scores_without_a_footing_but_claims_nothing(blobs):
    frame = pd.DataFrame(blobs(600))
    old, new = ((part[["x", "y"]], part["not"]) for part in (frame[:400], frame[400:]))
    model = ComplementaryClassifier(random_state=0, **QUICK).fit(*old)
    score, unstated = model.score(*new), model.estimate(*new)
    stated = model.set_params(random=True).estimate(*new)
    assert (unstated.trusted, stated.trusted, stated.accuracy) == (False, True, score)


def test_gold_that_contradicts_itself_is_put_to_a_vote_and_backs_no_accuracy(blobs):
    rng, frame = np.random.default_rng(0), pd.DataFrame(blobs(400))
    said = frame.loc[frame.index.repeat(5)].reset_index(names="text")
    said["class"] = said["class"].mask(rng.random(2000) < 0.3, rng.choice(["ant", "bee", "cow"], 2000))
    model, found = fit_table(said, true="class", item="text", ignore="not", **QUICK | {"steps": 150})
    contested = (said.groupby("text")["class"].nunique() > 1).sum()
    assert not found.trusted and f"contradict each other in {contested} of 400 items" in str(found)
    assert (model.predict(frame) == frame["class"]).mean() > 0.95


@pytest.mark.parametrize("source", ["class", "not"])
@pytest.mark.parametrize("spell", [str.upper, lambda name: ord(name[0])], ids=["text", "number"])
def test_a_column_that_the_labelling_left_behind_withholds_the_figure(blobs, source, spell):
    frame = pd.DataFrame(blobs(600))
    frame = frame.assign(folder=frame[source].map(spell)[:500], size=np.arange(600) % 3).drop(columns="class")
    options = {"ruled_out": "not", "random": True, **QUICK}
    assert "give the class away: folder." in fit_table(frame, **options)[1].bias_warning
    assert fit_table(frame, ignore="folder", **options)[1].trusted
    assert "give the class away" not in str(fit_table(frame, features="x,folder", **options)[1])


def test_a_weak_model_is_not_shown_to_beat_guessing():
    found = evaluate(guessed(0.17, 400), random=True)
    assert found.trusted and not found.as_dict()["beats_guessing"]
    assert str(found).startswith("Not shown to beat guessing") and "Guessing would get 10.0%" in str(found)
    assert "use the model" not in str(found)


@pytest.mark.parametrize("footing", [{"random": True}, {"true": "true"}])
def test_the_baseline_is_the_commonest_class(footing):
    found = evaluate(guessed(0.7, shares=(0.1, 0.8, 0.1)), **footing)
    assert found.guessing == pytest.approx(0.8, abs=0.04) and not found.beats_guessing
    assert "Always guessing '1' would get" in str(found)


@pytest.mark.parametrize(("count", "is_settled"), [(300, False), (10_000, True)])
def test_a_good_models_summary_says_what_to_do(count, is_settled):
    found = evaluate(guessed(0.9, count), random=True)
    assert f"Next: use the model if {found.low:.0%} is enough" in str(found)
    assert ("For ±5 points" not in str(found)) == is_settled


@pytest.mark.parametrize("flag", ["--answer", "--asked", "--is", "--item", "--classes", "--predictions"])
def test_an_option_that_takes_one_column_refuses_a_second(flag, capsys):
    with pytest.raises(SystemExit):
        main(["evaluate", "crowd.csv", flag, "a", flag, "b"])
    assert f"{flag}: given twice" in capsys.readouterr().err
