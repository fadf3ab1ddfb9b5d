"""Label columns, and the estimate that evaluate makes from them."""

from pathlib import Path

import numpy as np
import pytest

from complabel.data.tabular.classes import Classes
from complabel.data.tabular.labelling import LabelColumns, read_labels
from complabel.data.tabular.reading import open_table
from estimator.labelling import estimate_accuracy

EVALUATE = "evaluate pets.model pets.csv --not not"
PETS = ["cat", "dog", "émeu"]


@pytest.fixture
def labels(tmp_path):
    def read(text, classes=None, **columns):
        (tmp_path / "labels.tsv").write_text(text, encoding="utf-8")
        names = LabelColumns(**columns or {"ruled_out": ("not",)})
        table = open_table(tmp_path / "labels.tsv", names.names[0])
        found = read_labels(table, names, classes and Classes(classes))
        return list(found.classes.names), ["".join(map(str, row)) for row in found.ruled_out.astype(int)]

    return read


def column(*fields):
    return "x\tnot\n" + "".join(f"0\t{field}\n" for field in fields)


@pytest.mark.parametrize(
    ("fields", "classes", "masks"),
    [
        (
            ["SEA  lion", "Sea lion", " Sea lion", "sealion", "ox", ""],
            ["ox", "Sea lion"],
            "01 01 01 01 10 00",
        ),
        (["10", "9", "01", "1"], ["01", "1", "9", "10"], "0001 0010 1000 0100"),
        (["2.0", "2.0", "2", "1.5"], ["1.5", "2"], "01 01 01 10"),
        (["NA", "None", "e\u0301", "é", "é"], ["NA", "None", "é"], "100 010 001 001 001"),
        (["'+ve", "+ve", "-ve"], ["+ve", "-ve"], "10 10 01"),
        (["Lee, A", "Roy, B"], ["Lee, A", "Roy, B"], "10 01"),
    ],
)
def test_spellings(labels, fields, classes, masks):
    assert labels(column(*fields)) == (classes, masks.split())


def test_a_cell_names_several_known_classes_unless_it_is_one(labels):
    masks = labels(column("a;b", "B | c", "a,c", "a, b"), ["a", "b", "c", "a,c"])[1]
    assert masks == ["1100", "0110", "0001", "1100"]


@pytest.mark.parametrize("gap", ["NA", "?", "-1"])
def test_a_gap_is_no_label_unless_it_is_a_class(labels, gap):
    assert labels(column("a", gap, "b"), ["a", "b"])[1] == ["10", "00", "01"]
    assert labels(column("a", gap, "b"), ["a", "b", gap])[1] == ["100", "001", "010"]


def test_several_columns_true_labels_and_answers(labels):
    text = "p,q,is,asked,answer\na,b,,,\na,,b,,\n,,,c,Yes\n,,,c,FALSE\na,,,b,0\n,,,a,\n"
    masks = labels(text, ruled_out=("p", "q"), true="is", asked="asked", answer="answer")[1]
    assert masks == ["110", "101", "110", "001", "110", "000"]


def outcomes(shell):
    shell("predict pets.model pets.csv --out out.csv")
    rows = shell.read("out.csv")
    return ([PETS.index(row[name]) for row in rows] for name in ("prediction", "not", "species"))


def test_evaluate_gives_the_formulas_value(shell):
    predicted, ruled_out, true = map(np.array, outcomes(shell))
    hits = np.mean(predicted == ruled_out)
    plain, noisy = shell.json(EVALUATE), shell.json(f"{EVALUATE} --noise-rate 0.01")
    assert 0 < hits < 0.2 and plain["low"] < plain["accuracy"] < plain["high"] <= 1
    assert plain["accuracy"] == pytest.approx(1 - 2 * hits)
    assert noisy["unclipped_accuracy"] == pytest.approx((0.99 - 2 * hits) / 0.97)
    assert shell.json(f"{EVALUATE} --is species")["accuracy"] == pytest.approx(np.mean(predicted == true))


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("0,.7,.3\n.4,0,.6\n.55,.45,0\n", ""),
        ("0;0,7;0,3\n0,4;0;0,6\n0,55;0,45;0\n", ""),
        ("0,.6,.4\n.45,0,.55\n.7,.3,0\n", "--classes dog,émeu,cat"),
        ("dog,émeu,cat\n0,.6,.4\n.45,0,.55\n.7,.3,0\n", ""),
        (",Dog,cat,émeu\némeu,.45,.55,0\ncat,.7,0,.3\ndog,0,.4,.6\n", ""),
    ],
)
def test_a_transition_matrix_in_any_layout(shell, text, flags):
    predicted, ruled_out, _ = outcomes(shell)
    matrix = np.array([[0, 0.7, 0.3], [0.4, 0, 0.6], [0.55, 0.45, 0]])
    expected = estimate_accuracy(predicted, np.eye(3, dtype=bool)[ruled_out], transition=matrix)
    Path("t.csv").write_text(text, encoding="utf-8")
    found = shell.json(f"{EVALUATE} --transition t.csv {flags}")
    assert found["unclipped_accuracy"] == pytest.approx(expected.accuracy)
