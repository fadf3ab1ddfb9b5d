"""`evaluate` for any classifier's predictions, and what it reports on classes, labellers and skips."""

import json
import pickle
import textwrap

import numpy as np
import pandas as pd
import pytest

from complabel import evaluate_predictions, fit_table

ANSWERS = "--asked asked --answer answer --random"
EVALUATE = f"evaluate crowd.csv --predictions guess {ANSWERS}"
CLASSES = np.array(["ant", "bee", "cow", "dog"])


def crowd(count=400, careless=0.0):
    """Ann, Bob and Cy answer one question about each picture. `guess` is wrong just for the dogs."""
    rng = np.random.default_rng(0)
    true, asked = rng.integers(4, size=(2, count))
    items = {
        "picture": [f"img{at}.jpg" for at in range(count)],
        "class": CLASSES[true],
        "asked": CLASSES[asked],
    }
    items |= {"guess": CLASSES[true % 3], "x": rng.normal(true, 0.1), "y": rng.normal(size=count)}
    frame = pd.DataFrame(items).merge(pd.DataFrame({"worker": ["Ann", "Bob", "Cy"]}), how="cross")
    errs = (frame["worker"] == "Cy") & (rng.random(len(frame)) < careless)
    return frame.assign(answer=np.where((frame["class"] == frame["asked"]) ^ errs, "yes", "no"))


def test_a_column_of_predictions_gives_its_models_estimate(shell):
    shell("predict pets.model pets.csv --out out.csv")
    for labels in ("--not not", "--not not --is species", "--not not --noise-rate 0.01"):
        expected = shell.json(f"evaluate pets.model {labels} pets.csv")
        assert shell.json(f"evaluate out.csv --predictions prediction {labels}") == expected
    found = evaluate_predictions(pd.read_csv("out.csv"), "prediction", ruled_out="not", noise_rate=0.01)
    assert found.as_dict() == expected


def test_the_released_keys_stay(shell):
    released = """trusted warning accuracy low high unclipped_accuracy upper_bound rows items true_rows
        rows_for_two_points measured_noise_rate class_warning notes"""
    assert set(released.split()) <= set(shell.json("evaluate pets.model pets.csv --not not"))


@pytest.mark.parametrize("fields", [7, 10])
def test_an_estimate_that_was_pickled_without_the_newer_fields_prints(fields):
    found = evaluate_predictions(crowd(), "guess", asked="asked", answer="answer", random=True)
    for name in list(vars(found))[fields:]:
        del vars(found)[name]
    old = pickle.loads(pickle.dumps(found))
    assert str(old).startswith("Estimated accuracy") and old.as_dict()["classes"] == []


def test_each_class(shell):
    (frame := crowd()).to_csv("crowd.csv", index=False)
    found = shell.json(EVALUATE)
    assert found["items"] == 400 and found["never_predicted"] == ["dog"]
    assert [each["recall"] for each in found["classes"]] == [1, 1, 1, 0]
    shares = [(frame["guess"] == name).mean() for name in CLASSES]
    assert [each["predicted"] for each in found["classes"]] == pytest.approx(shares)
    assert "Never predicted: dog." in shell(EVALUATE)
    few = frame[:60]  # too few for any recall
    printed = str(evaluate_predictions(few, "guess", asked="asked", answer="answer", item="picture"))
    assert f"Predicted: ant ({(few['guess'] == 'ant').mean():.0%}), " in printed and "Recall" not in printed


def test_each_labeller(shell):
    frame = crowd(careless=0.15)
    frame.assign(gold=frame["class"].where((frame.index < 300) & (frame["worker"] == "Ann"))).to_csv(
        "crowd.csv"
    )
    is_right = ((frame["class"] == frame["asked"]) == (frame["answer"] == "yes"))[frame["worker"] == "Cy"]
    found = shell.json(f"{EVALUATE} --labeller worker --is gold")
    assert found["contested_items"] == (~is_right).sum()
    cy, *others = found["labellers"]
    assert (cy["name"], cy["answers"], cy["compared_with_rest"], cy["compared_with_gold"]) == (
        "Cy",
        400,
        400,
        100,
    )
    assert [cy["with_rest"], cy["with_gold"]] == pytest.approx([is_right.mean(), is_right[:100].mean()])
    assert [(each["with_rest"], each["with_gold"]) for each in others] == [(1, 1), (1, 1)]
    printed = shell(f"{EVALUATE} --labeller worker")
    assert f"with the rest, worst first: Cy ({is_right.mean():.0%}), Ann (100%) and Bob (100%)." in printed
    frame[::4].to_csv("crowd.csv", index=False)
    assert "No labellers can be compared" in shell(f"{EVALUATE} --labeller worker")


def test_items_are_found_although_no_one_column_tells_them(shell):
    rng, frame = np.random.default_rng(1), crowd(careless=0.15).drop(columns=["picture", "class", "x", "y"])
    grades = pd.DataFrame(rng.integers(6, size=(400, 12)).repeat(3, 0)).add_prefix("grade")
    frame = grades.join(frame).assign(seconds=rng.random(1200)).sample(frac=1, random_state=0)
    frame.to_csv("crowd.csv", index=False)
    assert shell.json(EVALUATE)["items"] == 400
    summary = shell(f"fit crowd.csv {ANSWERS} --ignore guess --model linear --steps 1 --out my.model")
    assert "1,200 labelled rows belong to 400 items" in summary


def test_a_second_classifiers_predictions_name_no_items():
    rng = np.random.default_rng(0)
    true = rng.integers(30, size=600)
    frame = pd.DataFrame({"guess": true, "other": true, "not": (true + rng.integers(1, 30, 600)) % 30})
    assert evaluate_predictions(frame, "guess", ruled_out="not").items == 600


def test_stated_items_do_not_vote_on_each_other():
    """Some pictures have a twin with equal features, but of another class."""
    frame = crowd()[::3].drop(columns="guess")
    twins = frame.assign(picture="twin of " + frame["picture"], answer="no")[frame["answer"] == "yes"]
    options = {"asked": "asked", "answer": "answer", "features": "x,y", "steps": 1, "model": "linear"}
    assert fit_table(pd.concat([frame, twins]), **options)[1].contested_items == len(twins)
    assert fit_table(pd.concat([frame, twins]), item="picture", **options)[1].contested_items == 0


def test_an_outvoted_answer_has_no_say_in_training_and_the_model_names_nobody():
    frame = crowd(careless=0.15)
    options = {"asked": "asked", "answer": "answer", "features": "x,y", "labeller": "worker", "steps": 20}
    options["model"] = "linear"
    is_wrong = (frame["class"] == frame["asked"]) != (frame["answer"] == "yes")
    model, estimate = fit_table(frame, **options)
    # Some rows become wrong in another way: a missed yes turns into a yes for another class.
    is_moved = is_wrong & (frame["class"] == frame["asked"])
    other = frame["asked"].where(
        ~is_moved, frame["asked"].map(dict(zip(CLASSES, CLASSES[::-1], strict=True)))
    )
    same, _ = fit_table(frame.assign(asked=other, answer=frame["answer"].mask(is_moved, "yes")), **options)
    assert is_moved.any() and estimate.labellers and "Cy" not in json.dumps(model.about)
    assert model.predict_proba(frame).equals(same.predict_proba(frame))


@pytest.mark.parametrize("word", ["skip", ""])
def test_items_without_an_answer_give_bounds(shell, word):
    frame = crowd(2000)[::3]
    is_hard = frame["class"] == "dog"
    frame.assign(answer=frame["answer"].mask(is_hard & (frame.index % 2 == 0), word)).to_csv("crowd.csv")
    found, printed, truth = shell.json(EVALUATE), shell(EVALUATE), 1 - is_hard.mean()
    gaps = found["unanswered"]
    assert gaps["all_low"] < truth < gaps["answered_low"] < found["accuracy"] < gaps["all_high"]
    # An empty answer may only be yet to come, so it leaves the interval as it is.
    assert found["low"] == gaps["all_low" if word else "answered_low"]
    assert "on all items" in printed and f"{found['accuracy']:.1%} (95% interval" in printed


def test_predictions_that_name_no_class_count_as_wrong(shell):
    frame = crowd(1000)[::3].reset_index()
    frame["guess"] = (
        frame["class"].str.upper().mask(frame.index % 10 == 0, "I cannot tell").mask(frame.index == 1)
    )
    frame.to_csv("crowd.csv", index=False)
    found = shell.json(EVALUATE)
    assert found["trusted"] and found["low"] < 0.899 < found["high"] < 0.96
    assert "name no class, and so count as wrong: 101; the first is row 2" in found["notes"][-1]
    assert shell.json("evaluate crowd.csv --predictions guess --is class")["accuracy"] == pytest.approx(0.899)


@pytest.mark.parametrize("trouble", ["conflicts", "skips", "gold", "chosen questions"])
def test_what_fit_prints_fills_at_most_one_screen(shell, trouble):
    frame = crowd(1000, careless=0.15 * (trouble != "skips"))
    frame["gold"] = frame["class"].where(frame.index < 900)
    if trouble == "skips":
        frame.loc[frame["y"] > 1, "answer"] = "skip"
    if trouble == "chosen questions":
        frame = frame[(frame["asked"] == frame["guess"]) | (frame["y"] > 1)]
    frame.to_csv("crowd.csv", index=False)
    flags = f"{ANSWERS} --labeller worker --features x,y" + " --is gold" * (trouble == "gold")
    lines = shell(f"fit crowd.csv {flags} --model mlp --steps 50 --out my.model").splitlines()
    assert lines[0].startswith("Warning" if trouble == "chosen questions" else "Estimated accuracy")
    assert sum(len(textwrap.wrap(line, 80)) or 1 for line in lines) <= 24


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate crowd.csv --is class", "either MODEL and FILE, or FILE and --predictions"),
        ("evaluate pets.model crowd.csv --predictions guess --is class", "either MODEL and FILE"),
        ("evaluate crowd.csv --predictions class --is class", "'class' holds the predictions"),
        ("evaluate crowd.csv --predictions gues --is class", "no column is named 'gues'"),
        ("evaluate crowd.csv --predictions worker --is class", "'Ann' is not one of the classes"),
        (f"{EVALUATE} --labeller asked", "holds labels, so it cannot also be the --labeller"),
        (f"{EVALUATE} --labeller worker --item worker", "holds items, so it cannot also be the --labeller"),
        ("evaluate ties.csv --predictions guess --item id --not not", "every item's answers are a tie"),
    ],
)
def test_refusals(shell, line, message):
    crowd(30).to_csv("crowd.csv", index=False)
    shell.write("ties.csv", [{"id": at // 2, "guess": "a", "not": "ab"[at % 2]} for at in range(8)])
    assert message in shell.refusal(line)
