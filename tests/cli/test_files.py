"""Every way of saving a table gives the same columns."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from cli.opened import features_in, fields_in
from running import ROOT

ROWS = [["size", "hue", "not"], [0.1, "Crème", "NA"], [None, "red", "01"], [-1234.25, None, "NA"]]
PLAIN = "size,hue,not\n0.1,Crème,NA\n,red,01\n-1234.25,,NA\n"
SEMICOLONS = PLAIN.replace(",", ";").replace(".", ",")
TEXTS = {
    "plain": PLAIN.encode(),
    "BOM": PLAIN.encode("utf-8-sig"),
    "latin-1": SEMICOLONS.encode("latin-1"),
    "utf-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "thousands": SEMICOLONS.replace("1234", "1.234").encode(),
    "title and empty rows": ("Is it not a pet?\n\n" + PLAIN.replace("\n", "\r\n,,\r\n")).encode(),
    "spaces and case": PLAIN.replace(",", " , ").replace("red", "RED").replace("not", "Not").encode(),
    "a word for the gap": PLAIN.replace(",red", "N/A,red").encode(),
}


def check(path):
    size, hue = features_in(path, 2)
    np.testing.assert_array_equal(size.values, np.float32([0.1, np.nan, -1234.25]))
    assert [hue.vocabulary[code].lower() for code in hue.values] == ["crème", "red", ""]
    assert [row[2] for row in fields_in(path)[1:]] == ["NA", "01", "NA"]


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


@pytest.mark.parametrize("form", TEXTS)
def test_text(tmp_path, form):
    (tmp_path / "file").write_bytes(TEXTS[form])
    check(tmp_path / "file")


@pytest.mark.parametrize("kind", ["float32", "float64"])
def test_parquet(tmp_path, kind):
    size, hue, labels = zip(*ROWS[1:], strict=True)
    columns = {"size": pyarrow.array(size, kind), "hue": pyarrow.array(hue).dictionary_encode()}
    parquet.write_table(pyarrow.table(columns | {"not": labels}), tmp_path / "f")
    check(tmp_path / "f")


def test_xlsx_with_a_title_and_other_sheets(tmp_path):
    save_workbook(
        tmp_path / "f.xlsx", notes=[["made", "today"]], data=[["Pets"], [], *ROWS[:2], [], *ROWS[2:]]
    )
    check(tmp_path / "f.xlsx")


def test_two_sheets_that_could_be_meant(shell):
    save_workbook("f.xlsx", old=ROWS, new=ROWS)
    assert "sheets 'old' and 'new' both" in shell.refusal("fit f.xlsx --not not --out out")


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_what_shows_only_late_in_a_large_file(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr("complabel.tables.columns.SAMPLE_FIELDS", 1)
    text = "a;b;c;not\n" + "1;;;x\n" * 250 + "2,5;7;Crème;y\n"
    (tmp_path / "f").write_bytes(text.encode(encoding))
    a, b, c = features_in(tmp_path / "f", 3)
    assert a.values.tolist() == [1] * 250 + [2.5]
    np.testing.assert_array_equal(b.values, [np.nan] * 250 + [7])
    assert [c.vocabulary[code] for code in c.values] == [""] * 250 + ["Crème"]


def test_a_few_numbers_among_categories_are_categories(tmp_path):
    (tmp_path / "f").write_text("doors,not\n" + "2,a\n3,b\n4,a\n5more,b\n" * 9)
    assert features_in(tmp_path / "f")[0].vocabulary == ("", "2", "3", "4", "5more")


def test_copied_cells_never_become_formulas(shell):
    fields = ["=1+1", "+x", "-2+3", "@a", "\t=b", "-1", "+1.5e3", "a\r=b"]
    lines = "".join(f'1,1,fur,"{field}",old\n' for field in fields)
    Path("new.csv").write_text("weight,height,coat,=note,prediction\n" + lines, newline="")
    shell("predict pets.model new.csv --out out.csv")
    rows = shell.read("out.csv")
    assert list(rows[0]) == ["'=note", "prediction (input)", "prediction"]
    assert [row["'=note"] for row in rows] == ["'=1+1", "'+x", "'-2+3", "'@a", "'=b", "-1", "+1.5e3", "a\n=b"]


def test_gaps_and_new_text_in_a_prediction_are_reported(shell):
    Path("new.csv").write_text("weight,height,coat\n,30,scales\n4,25,fur\n")
    summary = shell("predict pets.model new.csv --out out.csv")
    assert "median: weight (1)" in summary and "no category: coat (1)" in summary
    assert len(shell.read("out.csv")) == 2


def test_predict_keeps_empty_rows_and_ids_and_gives_probabilities(shell):
    Path("new.csv").write_text(",weight,height,coat,PetId\nr1,4,25,fur,7\n,,,,\n\nr3,30,150,feathers,9\n")
    assert "without a prediction: 1; the first is row 3" in shell(
        "predict pets.model new.csv --proba --out out.csv"
    )
    first, empty, last = shell.read("out.csv")
    assert list(first) == ["index", "PetId", "prediction", "p(cat)", "p(dog)", "p(émeu)"]
    assert (first["index"], last["PetId"], set(empty.values())) == ("r1", "9", {""})
    shares = {name: float(last[f"p({name})"]) for name in ("cat", "dog", "émeu")}
    assert (
        sum(shares.values()) == pytest.approx(1, abs=1e-5)
        and max(shares, key=shares.get) == last["prediction"]
    )


def test_standard_output_is_added_to_and_gets_only_the_rows(shell):
    Path("log.txt").write_text("earlier\n")
    command = [sys.executable, "-m", "complabel", "predict", "pets.model", "pets.csv", "--out", "/dev/stdout"]
    with Path("log.txt").open("ab") as log:
        environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
        done = subprocess.run(command, stdout=log, stderr=subprocess.PIPE, env=environment, check=True)
    assert Path("log.txt").read_bytes() == b"earlier\n" + Path("pets-predicted.csv").read_bytes()
    assert b"Wrote 48 predictions" in done.stderr
