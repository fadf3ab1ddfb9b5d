"""Files from real labelling: several answers an item, wrong labels, chosen questions, and tools' exports."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from complabel import load_model
from examples import text_of

FIT = "fit train.csv --out my.model --steps 60 --hidden 16 --method scl-nl --random"
CLASSES = ("ant", "bee", "cow")


def interval_in(text):
    return [float(each) / 100 for each in re.search(r"interval ([\d.]+)% to ([\d.]+)%", text).groups()]


def true_accuracy(shell, rows):
    shell.write("new.csv", rows)
    shell("predict my.model new.csv --out out.csv")
    return np.mean([row["prediction"] == row["class"] for row in shell.read("out.csv")])


def answers(rows, each, seed=0):
    """Several questions about each row, with its number."""
    rng = np.random.default_rng(seed)
    return [(at, row, CLASSES[asked]) for at, row in enumerate(rows) for asked in rng.integers(3, size=each)]


def pictures(path, repeat_features=True, **more):
    """100 pictures of pure noise, with 8 labels each."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 20)).repeat(8, 0) if repeat_features else rng.normal(size=(800, 20))
    frame = pd.DataFrame(x).add_prefix("x").assign(**more)
    frame["not"] = (rng.integers(3, size=100).repeat(8) + rng.integers(1, 3, 800)) % 3
    frame.sample(frac=1, random_state=0).to_csv(path, index=False)


SECONDS = np.random.default_rng(1).random(800)  # keeps the rows of an item from being equal
NAMES = [f"img{at // 8}.jpg" for at in range(800)]


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ({}, ""),
        ({"seconds": SECONDS}, ""),
        ({"seconds": SECONDS, "picture": NAMES}, ""),
        ({"seconds": SECONDS, "picture": NAMES}, "--item picture"),
    ],
)
def test_a_model_that_only_memorises_items_gets_no_credit(shell, columns, flags):
    pictures("train.csv", **columns)
    summary = shell(f"{FIT} --not not {flags} --hidden 64")
    assert "800 labelled rows belong to 100 items" in summary and "160 held-out rows of 20 items" in summary
    assert summary.startswith("Not shown to beat guessing")
    assert shell.json(f"evaluate my.model train.csv --not not {flags}")["items"] == 20


@pytest.mark.parametrize(("name", "rows_each"), [("picture_id", 8), ("picture", 4)])
def test_a_column_that_may_name_items_withholds_the_figure(shell, name, rows_each):
    pictures("train.csv", repeat_features=False, **{name: [f"p{at // rows_each}" for at in range(800)]})
    assert shell(f"{FIT} --not not --steps 1").startswith(f"Warning: ids seem to repeat in {name},")
    for cure in ("--item", "--ignore", "--categories"):
        assert not shell(f"{FIT} --not not --steps 1 {cure} {name}").startswith("Warning")


def test_a_place_with_its_coordinates_is_no_item(shell, blobs):
    places = np.random.default_rng(0).integers(60, size=600)
    frame = pd.DataFrame(blobs(600)).assign(town=[f"t{at}" for at in places], north=places * 7 % 61)
    frame.assign(east=places * 11 % 61).to_csv("train.csv", index=False)
    assert "belong to" not in shell(f"{FIT} --not not --ignore class --steps 1")


def test_a_class_that_is_never_named_withholds_the_figure(shell, blobs):
    shell.write("train.csv", blobs(400))
    assert "--classes adds them" in shell(f"{FIT} --not not --ignore class --steps 1")
    summary = shell(f"{FIT} --not not --ignore class --classes ant,bee,cow,hen")
    assert re.match("Warning: .* 'hen' is never ruled out in 400 rows", summary)
    assert "Estimated accuracy" not in summary and "Neither is an accuracy" in summary
    assert shell.json("evaluate my.model train.csv --not not")["trusted"] is False


def test_questions_that_a_model_chose(shell, blobs):
    rows = blobs(300)
    asked = [
        {"asked": row["class" if at % 4 else "not"], "answer": at % 4 > 0} for at, row in enumerate(rows)
    ]
    shell.write("train.csv", [row | more for row, more in zip(rows, asked, strict=True)])
    summary = shell(f"{FIT} --asked asked --answer answer --features x,y --steps 1")
    assert re.match("Warning: 75.0% of the answers are yes", summary)


def test_rows_with_both_labels_measure_the_noise(shell, blobs):
    rows = [row | ({"not": row["class"]} if at % 8 == 0 else {}) for at, row in enumerate(blobs(3000))]
    shell.write("train.csv", [row | {"is": row["class"] if at < 304 else ""} for at, row in enumerate(rows)])
    blind = shell(f"{FIT} --not not --features x,y")
    assert interval_in(blind)[1] < 0.9
    told = shell(f"{FIT} --not not --is is --features x,y")
    assert "held-out items with a true class" in told
    assert "contradict their true class, which is the one used: 38; the first is row 2" in told
    assert interval_in(told)[0] < true_accuracy(shell, blobs(500, seed=1)) <= interval_in(told)[1]
    assert shell.json("evaluate my.model train.csv --not not --is is")["measured_noise_rate"] == 0.125
    assert not shell.json("evaluate my.model train.csv --not not")["has_footing"]


def test_a_few_rows_that_rule_out_everything_are_left_out(shell, blobs):
    shell.write(
        "train.csv",
        [row | {"not": list(CLASSES) if at < 4 else [row["not"]]} for at, row in enumerate(blobs(100))],
    )
    summary = shell(f"{FIT} --not not --ignore class --steps 1")
    assert re.match("Warning: .* 4 rows rule out every class", summary)
    assert "labels are wrong, left out: 4; the first is row 2" in summary and "on 77 rows" in summary


def test_candidate_sets(shell, blobs):
    classes = tuple("abcdef")
    rows = [row | {"maybe": f"{row['class']};{row['not']}"} for row in blobs(600, classes)]
    shell.write("train.csv", rows)
    assert "Trained proden" in shell(
        f"{FIT} --candidates maybe --features x,y --steps 150 --hidden 32 --method auto"
    )
    assert true_accuracy(shell, blobs(300, classes, seed=1)) > 0.9


def test_gap_codes_do_no_harm(shell, blobs):
    shell.write(
        "train.csv", [row | ({"xy"[at % 2]: 999_999} if at < 8 else {}) for at, row in enumerate(blobs(400))]
    )
    shell(f"{FIT} --not not --ignore class")
    assert true_accuracy(shell, blobs(300, seed=1)) > 0.95


def test_letter_case_counts_where_each_spelling_is_common_or_declared(shell, blobs):
    classes, genes = ("a", "A", "b"), {"a": "AA", "A": "Aa", "b": "aa"}
    rows = [
        {"genes": genes[row["class"]], "class": row["class"], "not": row["not"]}
        for row in blobs(300, classes)
    ]
    shell.write("train.csv", rows)
    assert "kept apart, as each is common: genes" in shell(f"{FIT} --not not --ignore class --classes a,A,b")
    assert true_accuracy(shell, rows) == 1
    assert re.search("merged: '.' as '.'", shell(f"{FIT} --not not --ignore class --steps 1"))


def test_embeddings_and_the_index_of_a_frame(shell, blobs):
    frame = pd.DataFrame(blobs(300), pd.Index(np.random.default_rng(0).permutation(300) * 7, name="sample"))
    frame = frame.assign(vector=frame[["x", "y"]].to_numpy().tolist()).drop(columns=["x", "y"])
    frame.to_parquet("train.parquet")
    summary = shell(f"{FIT.replace('.csv', '.parquet')} --not not --ignore class --method cpe-f")
    assert "Left out as the file's index: sample" in summary
    assert load_model(Path("my.model")).predictor.decoder.forward
    frame.rename_axis(None).to_parquet("new.parquet")
    shell("predict my.model new.parquet --out out.csv")
    predicted = pd.read_csv("out.csv", index_col="index")
    assert (predicted["prediction"] == frame["class"].rename_axis("index")).mean() > 0.9


def prodigy(path, questions):
    with Path(path).open("w") as file:
        for number, (at, row, asked) in enumerate(questions):
            answer = "ignore" if number % 50 == 0 else "accept" if asked == row["class"] else "reject"
            task = {"text": f"Text {at}", "label": asked, "meta": {"vector": [row["x"], row["y"]]}}
            hashes = {"_input_hash": -(10**9) - at, "_task_hash": number, "_annotator_id": f"p{number % 3}"}
            print(json.dumps(task | hashes | {"answer": answer}), file=file)


def label_studio(path, questions):
    rows = [
        {
            "annotation_id": number,
            "annotator": number % 3,
            "id": at,
            "lead_time": number / 7,
            "height": row["x"],
        }
        | {"question": asked, "reply": "Yes" if asked == row["class"] else "No", "weight": row["y"]}
        for number, (at, row, asked) in enumerate(questions)
    ]
    pd.DataFrame(rows).to_csv(path, index=False)


def mechanical_turk(path, questions):
    lines = [
        "HITId,AssignmentId,WorkTimeInSeconds,Input.question,Input.x,Input.y,Input.picture,Answer.reply,Approve,Reject"
    ]
    for number, (at, row, asked) in enumerate(questions):
        fields = [f"H{at}{asked}", f"A{number}", number % 41, asked, row["x"], row["y"], f"{at}.png"]
        lines.append(",".join(f'"{field}"' for field in [*fields, "yes" if asked == row["class"] else "no"]))
    Path(path).write_text("\r\n".join(lines))


@pytest.mark.parametrize("export", [prodigy, label_studio, mechanical_turk])
def test_the_documented_commands_for_exports(shell, blobs, export):
    name = export.__name__.replace("_", "-")
    line = re.search(rf"^complabel (fit {name}\.(?:.*\\\n)*.*)", text_of("docs/own-labels.md"), re.MULTILINE)[
        1
    ]
    line = line.replace("\\\n", "")
    export(shlex.split(line)[1], answers(blobs(200), 3))
    summary = shell(f"{line} --steps 60 --hidden 16 --random")
    assert "belong to 200 items" in summary and "Warning" not in summary
    assert len(load_model(Path("my.model")).predictor.scaling.centre) == 2
    assert interval_in(summary)[0] > 0.75
