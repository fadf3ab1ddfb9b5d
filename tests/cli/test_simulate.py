from collections import Counter
from pathlib import Path

import pytest


@pytest.fixture
def known(shell, blobs):
    rows = [{"x": row["x"], "class": row["class"], "y": row["y"]} for row in blobs(1800)]
    shell.write("known.csv", rows)
    return rows


def test_labels_are_wrong_uniform_and_seeded(shell, known):
    drawn = []
    for seed in (0, 0, 1):
        shell(f"simulate known.csv --is class --out weak.csv --seed {seed}")
        drawn.append(shell.read("weak.csv"))
    assert drawn[0] == drawn[1] != drawn[2]
    assert [row["x"] for row in drawn[0]] == [str(row["x"]) for row in known]
    pairs = Counter((true["class"], row["not"]) for true, row in zip(known, drawn[0], strict=True))
    assert len(pairs) == 6 and all(true != label and 240 < n < 360 for (true, label), n in pairs.items())


def test_answers_are_truthful_and_the_suggested_command_runs(shell, known):
    printed = shell("simulate known.csv --is class --yes-no --out 'a crowd.csv'")
    rows = shell.read("a crowd.csv")
    truth = ["yes" if row["asked"] == true["class"] else "no" for true, row in zip(known, rows, strict=True)]
    assert [row["answer"] for row in rows] == truth and 520 < truth.count("yes") < 680
    assert "with 2 feature columns" in shell(
        printed.split("Next: complabel")[1] + " --model linear --steps 2"
    )


def test_nothing_that_spells_the_class_is_kept(shell, known):
    rows = [{"": at} | row | {"code": ord(row["class"][0])} for at, row in enumerate(known)]
    rows[0]["class"] = ""
    shell.write("known.csv", rows)
    assert "give the class away: class, code." in shell("simulate known.csv --is class --out weak.csv")
    first = shell.read("weak.csv")[0]
    assert list(first) == ["x", "y", "drawn_at_random", "not"] and first["not"] == ""


def test_a_class_that_was_never_drawn_is_passed_on(shell):
    Path("known.csv").write_text(
        "x;class\n" + "".join(f"{at},5;{name}\n" for at, name in enumerate("abcdefgh"))
    )
    assert "--classes=a,b,c,d,e,f,g,h" in shell("simulate known.csv --is class --out weak.csv")
    assert Path("weak.csv").read_text().startswith("x;drawn_at_random;not\n0,5;1;")


@pytest.mark.parametrize("name", ["NA", "None"])
def test_a_class_that_is_named_like_a_gap_must_be_listed(shell, name):
    shell.write("known.csv", [{"x": at / 7, "class": ["EU", name, "SA"][at % 3]} for at in range(60)])
    line = "simulate known.csv --is class --out weak.csv"
    assert "list the classes with --classes" in (shell if name == "NA" else shell.refusal)(line)
    printed = shell(f"{line} --classes EU,{name},SA")
    assert {row["not"] for row in shell.read("weak.csv")} == {"EU", name, "SA"}
    assert "3 classes" in shell(printed.split("Next: complabel")[1] + " --model linear --steps 2")
