import csv
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from complabel.results import latex, latex_text, markdown, reference, writer
from complabel.results.layout import Column, Row
from complabel.results.summary import summarise
from results.builders import COLUMNS, caption_of, diverged, files_of, one_cell, record, run, summary

ACROSS_TEX = r"""
\begin{tabular}{lcccccc}
\toprule
Dataset & Class & Dim & \# train & \# test & OL & OL \& CL \\
&  &  &  &  & ($\alpha$ = 1) & ($\alpha$ = $\frac{1}{2}$) \\
\midrule
WAVE & 1 $\sim$ 5 & 16 & 144/575 & 200 & 81.0(1.0) & \textbf{90.7(0.8)} \\
\midrule
PEN & 6 $\sim$ 10 & 16 & 144/575 & 200 & \textbf{73.0(2.6)} & \textbf{71.0(1.0)} \\
& even \#\textsuperscript{a} &  & 144/575 & 200 & \textbf{5.0(0.0)} & \textbf{5.0(0.0)} \\
\bottomrule
"""
ACROSS_MARKDOWN = """
| Dataset |      Class | Dim | # train | # test |     OL (α = 1) | OL & CL (α = ½) |
| :------ | ---------: | --: | ------: | -----: | -------------: | --------------: |
| WAVE    |      1 ∼ 5 |  16 |     719 |    200 |   81.0 (1.0)   |  **90.7 (0.8)** |
| PEN     |     6 ∼ 10 |  16 |     719 |    200 | **73.0 (2.6)** |  **71.0 (1.0)** |
|         | even # (a) |     |     719 |    200 |  **5.0 (0.0)** |   **5.0 (0.0)** |

(a) Fewer rows than printed.
"""
DOWN_TEX = r"""
\toprule
Method & 3 cls & 4 cls \\
\midrule
OVA & 81.0 & \textbf{73.0} \\
Ramp & (1.0) & \textbf{(2.6)} \\
\midrule
PC & \textbf{90.7} & 5.0 \\
& \textbf{(0.8)} & (0.0) \\
\bottomrule
"""
DOWN_MARKDOWN = """
| Method   |          3 cls |          4 cls |
| :------- | -------------: | -------------: |
| OVA Ramp |   81.0 (1.0)   | **73.0 (2.6)** |
| PC       | **90.7 (0.8)** |    5.0 (0.0)   |
"""


def test_methods_across(tmp_path):
    tex = latex.render(summary(tmp_path, ordinary=144))
    assert ACROSS_TEX in tex
    assert r"\textsuperscript{a}\,Fewer rows than printed." in tex
    assert markdown.render(summary(tmp_path)).endswith(ACROSS_MARKDOWN)


def test_methods_down(tmp_path):
    result = summary(
        tmp_path,
        [[[800, 810, 820], [900, 905, 916]], [[700, 750, 740], [50, 50, 50]]],
        [Row("mnist", "MNIST", "3"), Row("mnist", "MNIST", "4")],
        columns=[Column("ova", "OVA/ramp", "OVA", "Ramp"), Column("pc", "PC", "PC")],
        layout="methods-down",
    )
    result = replace(result, rows=[replace(facts, n_classes=3 + n) for n, facts in enumerate(result.rows)])
    assert DOWN_TEX in latex.render(result)
    assert markdown.render(result).endswith(DOWN_MARKDOWN)
    assert "The data set is MNIST." in caption_of(result)


def test_methods_down_names_each_of_several_data_sets(tmp_path):
    result = summary(tmp_path, layout="methods-down")
    assert r"& \multicolumn{1}{c}{WAVE} & \multicolumn{2}{c}{PEN} \\" in latex.render(result)
    assert r"\cmidrule(lr){2-2}\cmidrule(lr){3-4}" in latex.render(result)
    assert "PEN 6 ∼ 10" in markdown.render(result)


@pytest.mark.parametrize("render", [latex.render, markdown.render])
def test_the_caption_says_how_the_numbers_were_made(tmp_path, render):
    plain = render(summary(tmp_path))
    for phrase in (
        "Mixed labels.",
        "3 trials",
        "paired t-test at the 5",
        "printed",
        "follows the paper's text",
    ):
        assert phrase in plain
    assert "diverged" not in plain

    table = one_cell(
        tmp_path, record("job", [run(0, 1, 5), diverged(0, 2), run(1, 1, 6), diverged(1, 2)]), trials=2
    )
    table = replace(table, test="welch", level=0.01, reading="matched", departures=["one net", "no factor"])
    other = render(summarise(table, tmp_path))
    for phrase in ("Welch t-test at the 1", "matched", "text: one net; no factor.", "2 diverged runs"):
        assert phrase in other


def test_csv_files(tmp_path):
    result = summary(tmp_path, [[[500, 700], [400, 500]]])
    writer.write_texts(writer.table_texts(result), tmp_path)
    mine = replace(result, table=replace(result.table, number="mine"))
    assert (tmp_path / "table3.csv").read_bytes() == (
        b"table,dataset,classes,method,mean,std,trials,bold,p_value,holm_p_value,diverged\n"
        b"3,wave,1-5,OL,60.000000,14.142136,2,true,,,0\n"
        b"3,wave,1-5,OL&CL,45.000000,7.071068,2,true,0.204833,0.204833,0\n"
    )
    assert files_of(result, mine)["cells.csv"].splitlines()[::4] == [
        "table,dataset,classes,method,mean,std,trials,bold",
        "mine,wave,1-5,OL&CL,45.000000,7.071068,2,true",
    ]
    assert files_of(result)["trials.csv"].splitlines() == [
        "table,dataset,classes,method,trial,accuracy",
        "3,wave,1-5,OL,0,50.000000",
        "3,wave,1-5,OL,1,70.000000",
        "3,wave,1-5,OL&CL,0,40.000000",
        "3,wave,1-5,OL&CL,1,50.000000",
    ]


@pytest.mark.parametrize(
    ("labels", "start"), [("all all", "dataset,method,mean,std,trials\na,OL,"), ("x y", "table,")]
)
def test_a_reference_run_over_whole_data_sets_is_listed_by_them(tmp_path, labels, start):
    rows = [Row(name, name, label) for name, label in zip("ab", labels.split(), strict=True)]
    assert reference.table_files([summary(tmp_path, [[[1, 2]]] * 2, rows)])["cells.csv"].startswith(start)


def test_one_trial_shows_no_spread_and_no_test(tmp_path):
    result = summary(tmp_path, [[[500], [400]]])
    assert r"& \textbf{50.0} & 40.0 \\" in latex.render(result)
    assert "one trial allows no t-test" in markdown.render(result)
    assert files_of(result)["table3.csv"].endswith("OL&CL,40.000000,,1,false,,,0\n")


def test_files_do_not_depend_on_folder_key_machine_or_timing(tmp_path):
    outputs = []
    for index, name in enumerate(["here", "there"]):
        folder = tmp_path / name
        runs = [replace(run(trial, 0.1, 500 + trial), seconds=index) for trial in range(2)]
        table = one_cell(folder, record(name, runs, environment={"cpu": name}), trials=2)
        writer.write_texts(writer.table_texts(summarise(table, folder)), folder / "tables")
        outputs.append({path.name: path.read_bytes() for path in (folder / "tables").iterdir()})
    assert set(outputs[0]) == {"table3.tex", "table3.md", "table3.csv", "table3.choices.csv"}
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize(
    ("text", "tex", "md"),
    [
        ("OL & CL 5%", r"OL \& CL 5\%", "OL & CL 5%"),
        ("my_data _x_", r"my\_data \_x\_", r"my_data \_x\_"),
        ("a\\b|c", r"a\textbackslash{}b\textbar{}c", r"a\\b\|c"),
        ("<b>&amp;", r"\textless{}b\textgreater{}\&amp;", r"&lt;b\>\&amp;"),
        ("[a]\n\n*b--c", "{[}a{]} {*}b-{}-c", r"\[a\] \*b--c"),
        ("naïve é 中", r"na\"{\i}ve \'{e} {[}U+4E2D{]}", "naïve é 中"),
        ("a\x1b", "a{[}U+001B{]}", r"a\[U+001B\]"),
    ],
)
def test_text_stays_text(text, tex, md):
    assert latex_text.escape(text) == tex
    assert markdown.escape(text) == md


@pytest.mark.parametrize("label", ["=1+1", "+1+1", "-A1", "@SUM(A1)", '\t=A1,"b"'])
def test_a_label_is_never_a_spreadsheet_formula(tmp_path, label):
    result = summary(tmp_path, [[[1, 2]]], columns=[replace(COLUMNS[0], label=label)])
    for text in (files_of(result)["table3.csv"], files_of(result)["trials.csv"]):
        assert next(csv.DictReader(text.splitlines()))["method"] == "'" + label


def test_printing_tables_loads_no_heavy_library():
    code = (
        "import sys, complabel.pipeline.result_stages, complabel.results.writer;"
        "print(*{'numpy', 'scipy', 'pandas', 'torch', 'complabel.config.schema'} & set(sys.modules))"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == ""
