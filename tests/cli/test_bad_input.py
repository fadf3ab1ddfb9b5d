"""Each fault gets one line and the status 1, and changes no file: `shell.refusal` checks all three."""

from pathlib import Path

import pytest

from complabel import limits
from complabel.cli import main

GOOD = "x,y,not\n" + "".join(f"{at}.5,{at % 7},{'abc'[at % 3]}\n" for at in range(60))  # rows 2 to 61
BOTH = "x,is,not\n1,a,b\n2,,c\n"
ANSWERS = "x,asked,answer\n1,a,yes\n2,b,no\n"


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (GOOD, "--not nope", "no column is named 'nope'; the header seems to be: x, y, not"),
        (GOOD, "--not not --ignore x,z", "no column is named 'z'"),
        (GOOD, "--not not --is not", "two label options"),
        (GOOD, "--not not --ignore x,y", "no column is left"),
        (GOOD, "", "name the labels"),
        (GOOD, "--asked not", "go together"),
        (GOOD.replace("x,y", "x,x"), "--not not", "columns 1 and 2 are both named 'x'"),
        (GOOD, "--not not --classes a,b", "row 4, column 3 (not): 'c' is not one of the classes (a, b)"),
        (GOOD, "--not not --classes a,b,c,a", "'a' and 'a' are the same class"),
        (
            GOOD + "1,1,a;b;c\n" * 9,
            "--not not --classes a,b,c",
            "row 62 (column 'not' has 'a;b;c') rules out every",
        ),
        (GOOD + "1,1,a;b\n", "--not not", "row 62, column 3 (not): 'a;b' could be one class or several"),
        (GOOD + "1,1,a.\n", "--not not", "row 62, column 3 (not): 'a.' occurs once"),
        (
            "x,not,asked,answer\n1,a,b,no\n3,C,c,yes\n",
            "--not not --asked asked --answer answer",
            "row 3 (column 'not' has 'C', column 'asked' has 'c', column 'answer' has 'yes') contradicts",
        ),
        (ANSWERS + "3,c,maybe\n", "--asked asked --answer answer", "row 4, column 3 (answer): expected yes"),
        (ANSWERS + "3,,no\n", "--asked asked --answer answer", "no class was asked about"),
        *[
            (GOOD + f"1,{field},a\n", "--not not", "row 62, column 2 (y): expected a finite number")
            for field in ("inf", "-Infinity", "1e39", "$1e39", "about 3")
        ],
        ("x,not\ninf,a\ninf,b\n", "--not not", "row 2, column 1 (x): expected a finite number"),
        (GOOD.replace(".5", ".5 kg"), "--not not", "row 2, column 1 (x): '0.5 kg' is a number with a unit"),
        ("x;not\n1,234;a\n", "--not not", "row 2, column 1 (x): '1,234' could be 1234 or 1.234"),
        (GOOD + "1,1,5,a\n", "--not not", "row 62, column 4: 'a' has no column name"),
        (GOOD + "Source: me\n", "--not not", "row 62 has only 'Source: me' where the header has 3"),
        (GOOD + "1800,174,Total\n", "--not not", "row 62 holds the sums"),
        ('not,note\na,"open\nb,x\n', "--not not", "line 2: a field runs to the end of the file"),
        (BOTH, "--not not", "too few rows: 2 have a label"),
        ("x,not\n1,\n", "--not not", "no row has a label in the column 'not'"),
        ("x,not\n1,a\n", "--not not", "found 1 (a)"),
        ("x,not\n", "--not not", "no rows"),
        ("", "--not not", "expected a header"),
        ("[\n{\n}]", "--not not", "no column is named 'not'"),
        ("PAR1 and no more", "--not not", "not a readable Parquet file"),
        ("PK\x03\x04 and no more", "--not not", "not a readable xlsx workbook"),
        (
            "x,not\n" + "".join(f"1,c{at}\n" for at in range(2001)),
            "--not not",
            "row 2002, column 2 (not): more",
        ),
        (GOOD, "--not not --noise-rate 1.5", "noise"),
        (GOOD, "--not not --transition pets.csv", "a square transition matrix of 3 rows by 3 columns"),
        (GOOD, "--not not --transition absent.csv", "absent.csv: cannot read it"),
    ],
    ids=lambda value: value[-24:],
)
def test_fit(shell, text, flags, message):
    Path("in.csv").write_text(text)
    assert message in shell.refusal(f"fit in.csv {flags} --out out")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit pets.csv --not not --out ./pets.csv", "is also an input"),
        ("fit pets.csv --not not --transition out --out out", "is also an input"),
        ("fit pets.csv --not not --out .", "is a folder"),
        ("fit pets.csv --not not --out out/model", "not a folder"),
        ("fit . --not not --out out", "is a folder"),
        ("predict pets.model pets.csv --out pets.model", "is also an input"),
        ("predict pets.model pets.csv --out link.csv", "is also an input"),
        ("predict pets.model pets.csv --out p.xlsx", "the output is CSV"),
        ("predict pets.model short.csv --out out", "no column is named 'height'"),
        ("predict pets.model words.csv --out out", "row 2, column 2 (height): expected a finite number"),
        ("predict pets.csv pets.model --out out", "not a model file"),
        ("predict absent pets.csv --out out", "cannot read the model"),
        ("evaluate pets.model words.csv --not coat", "the model reads the column 'coat'"),
        ("evaluate pets.model pets.csv --not not --classes cat,dog", "must be those of the model"),
        ("evaluate pets.model pets.csv --not id", "row 2, column 1 (id): 'p0' is not one of the classes"),
        ("simulate pets.csv --is species --out pets.csv", "is also an input"),
        ("simulate pets.csv --is species --out out", "already has a column named 'not'"),
    ],
)
def test_paths_and_other_commands(shell, line, message):
    Path("link.csv").symlink_to("pets.csv")
    Path("short.csv").write_text("weight,coat\n1,fur\n")
    Path("words.csv").write_text("weight,height,coat\n1,tall,fur\n")
    assert message in shell.refusal(line)


@pytest.mark.parametrize("padding", [0, 10_000])
def test_too_many_cells_are_refused_before_any_is_parsed(shell, monkeypatch, padding):
    monkeypatch.setattr(limits, "MAX_FIELDS", 100 + padding)
    Path("in.csv").write_text(GOOD + "1,inf,a\n" * padding)
    assert f"limit of {100 + padding:,} fields" in shell.refusal("fit in.csv --not not --out out")


def test_a_failure_while_writing_keeps_the_old_output(shell, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    assert "No space left" in shell.refusal("predict pets.model pets.csv --out out")


@pytest.mark.parametrize("flags", ["--steps 0", "--sead 1", "--noise-rate 0.1 --transition t.csv"])
def test_a_wrong_option_is_a_usage_error(shell, capsys, flags):
    with pytest.raises(SystemExit, match="2"):
        main(f"fit pets.csv --not not --out out {flags}".split())
    assert flags.split()[0] in capsys.readouterr().err.splitlines()[-1]
