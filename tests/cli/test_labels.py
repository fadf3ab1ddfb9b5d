"""Label columns, and the estimate that evaluate makes from them."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from classifier.labelling import estimate_accuracy
from cli.opened import labels_in
from complabel import ComplabelError

EVALUATE = "evaluate pets.model pets.csv --not not"
PETS = ["cat", "dog", "émeu"]


@pytest.fixture
def labels(tmp_path):
    def read(text, classes=None, **columns):
        (tmp_path / "labels.tsv").write_text(text, encoding="utf-8")
        found = labels_in(tmp_path / "labels.tsv", classes, **columns)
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
        (["NA", "ox", "e\u0301", "é", "é"], ["ox", "é"], "00 10 01 01 01"),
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


@pytest.mark.parametrize("word", ["None", "Na", "-", "-1"])
def test_what_could_be_a_class_or_a_gap_is_refused(labels, word):
    with pytest.raises(
        ComplabelError, match=f"row 3, .*'{word}' could be a class or a gap; list the classes"
    ):
        labels(column("0", word, "1"))


@pytest.mark.parametrize(
    "field",
    [
        '"sea lion\nC#"',
        '"C#\r\nSea Lion\r\n"',
        "sea lion C#",
        "[sea lion, C#]",
        "C#, and sea lion",
        "C#/sea lion",
    ],
)
def test_known_classes_are_read_however_they_are_joined(labels, field):
    assert labels(column(field), ["sea", "lion", "sea lion", "C", "C#"])[1] == ["00101"]


@pytest.mark.parametrize("field", ["a b c", "a?", "a++ c", "1.2", '"a\nd"'])
def test_a_field_with_two_readings_or_none_is_refused(labels, field):
    with pytest.raises(ComplabelError, match="is not one of the classes"):
        labels(column(field), ["a", "a b", "b c", "c", "1", "2"])


def test_classes_on_several_lines_need_the_list_of_classes(labels):
    with pytest.raises(ComplabelError, match="If each line is a class, list the classes"):
        labels(column('"a\nb"', "c"))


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


def test_own_words_and_lists_of_one_are_answers(labels, shell):
    text, names = (
        "asked\treply\na\tJa\nb\tnein\nc\tunsure\nc\t['no']\n",
        {"asked": "asked", "answer": "reply"},
    )
    words = {"yes": "ja", "no": "NEIN", "skip": ["unsure"]}
    assert labels(text, **names, **words)[1] == ["011", "010", "000", "001"]
    Path("in.tsv").write_text(text.replace("\n", "\tx\n"))
    fit = "fit in.tsv --asked asked --answer reply --out out"
    assert "found 'Ja'; name other words with --yes, --no and --skip" in shell.refusal(fit)
    assert "too few rows: 3 have a label" in shell.refusal(f"{fit} --yes ja,oui --no nein --skip unsure")
    assert "two meanings" in shell.refusal(f"{fit} --yes ja --no JA")


@pytest.mark.parametrize("classes", [None, ["cat", "cow", "dog"]])
@pytest.mark.parametrize(
    ("header", "on", "off"), [("{}", "1", "0"), ("not_{}", "TRUE", "FALSE"), ("{} (no)", "x", "")]
)
def test_a_column_of_marks_for_each_class(labels, header, on, off, classes):
    names = tuple(map(header.format, ("dog", "cat", "cow")))
    text = "\n".join(map("\t".join, [names, (on, off, off), (off, on, on), (off, on, off)]))
    assert labels(text, classes, ruled_out=names) == (["cat", "cow", "dog"], ["001", "110", "100"])


@pytest.mark.parametrize("classes", [["0", "1"], ["x", "y"]])
def test_several_peoples_labels_of_classes_named_like_marks_are_no_marks(labels, classes):
    text = "a\tb\tc\n{0}\t{0}\t{0}\n{1}\t\t{1}\n".format(*classes)
    assert labels(text, ruled_out=("a", "b", "c")) == (classes, ["10", "01"])


@pytest.mark.parametrize("joiner", ["#", "-", "::", "_", " and ", " • "])
@pytest.mark.parametrize("singles", [["ant", "bee"], []])
def test_joined_classes_are_refused_or_else_split(labels, joiner, singles):
    names = ["ant", "bee", "cow", "doe"]
    text = column(*map(joiner.join, combinations(names, 2)), *singles)
    with pytest.raises(ComplabelError, match="could be one class or several"):
        labels(text)
    assert labels(text, names)[1][:3] == ["1100", "1010", "1001"]


@pytest.mark.parametrize(
    "names",
    [
        ["0-10", "10-20", "20-30"],
        ["1", "1.5", "5"],
        [f"{a}-{b}" for a in "BIO" for b in ("LOC", "ORG", "PER")],
    ],
)
def test_names_with_marks_in_them_are_still_classes(labels, names):
    assert labels(column(*names))[0] == names


@pytest.mark.parametrize("twin", ["KÃ¤se", "Kase", "Kä-se", "Käse."])
def test_near_twins_are_refused_until_the_classes_are_listed(labels, twin):
    others = ["C", "C++", "Käse", "Kise"]
    with pytest.raises(ComplabelError, match=f"row 6, .*'{twin}' could be another spelling of 'Käse'"):
        labels(column(*others, twin))
    assert len(labels(column(*others))[0]) == 4
    assert labels(column("Käse", twin), ["Käse", twin])[1] == ["10", "01"]


def test_listed_classes_may_differ_only_in_letter_case(labels):
    assert labels(column("ab", "Ab", "C"), ["ab", "Ab", "c"])[1] == ["100", "010", "001"]
    with pytest.raises(ComplabelError, match="'AB' is not one of the classes"):
        labels(column("AB"), ["ab", "Ab", "c"])


def test_a_column_may_itself_be_named_like_a_path(labels):
    assert labels("x\ta[].b\n0\tc\n0\td\n", ruled_out=("a[].b",)) == (["c", "d"], ["10", "01"])


def test_a_path_reaches_into_label_studios_lists(shell, blobs):
    def task(row):
        result = [{"from_name": "not", "value": {"choices": [row["not"]]}}]
        return {
            "annotations": [{"completed_by": 7, "result": result}],
            "data": {"x": row["x"], "y": row["y"]},
        }

    tasks = list(map(task, rows := blobs(60)))
    tasks[0]["annotations"] = []
    Path("tasks.json").write_text(json.dumps(tasks))
    path, fit = "annotations[].result[].value.choices", "fit tasks.json --model neighbours --out out --not"
    assert f"such as {path} or" in shell.refusal(f"{fit} annotations")
    assert "no row has a value at" in shell.refusal(f"{fit} annotations[].result[].choices")
    summary = shell(f"{fit} {path} --labeller annotations[].completed_by")
    assert "feature columns: data.x, data.y." in summary and "without a label, left out: 1." in summary
    found = labels_in("tasks.json", ruled_out=path)
    assert [found.classes.names[at] for at in found.ruled_out[1:].argmax(1)] == [
        row["not"] for row in rows[1:]
    ]
