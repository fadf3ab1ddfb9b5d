"""The `latex` key: each style's text, users' templates, and the macros."""

import re
from dataclasses import replace

import pytest

from complabel.errors import ComplabelError
from complabel.results import latex, markdown, writer
from complabel.results.layout import Column, Row
from results.builders import NAMES, awkward, styled, summary

THREE = [Column(name.lower(), name, name) for name in "ABC"]
PUBLISHED = [{"mean": 80.96, "std": 2.0, "trials": 4}, {"mean": 91.5, "std": None, "trials": None}]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return summary(tmp_path_factory.mktemp("records"))


@pytest.mark.parametrize(
    ("style", "line", "words"),
    [
        ({"cell": "plus-minus"}, r"81.0\,$\pm$\,1.0 & \textbf{90.7\,$\pm$\,0.8}", r"mean $\pm$ standard dev"),
        (
            {"spread": "se", "decimals": 2},
            r"81.00(0.58) & \textbf{90.70(0.47)}",
            "mean (standard error) of 3",
        ),
        ({"spread": "none", "decimals": 0}, r"& 81 & \textbf{91} \\", "mean of 3 trials"),
        ({"emphasis": "none"}, r"& 81.0(1.0) & 90.7(0.8) \\", "3 trials.\n{``}Dim"),
        ({"sizes": False}, r"WAVE & 1 $\sim$ 5 & 81.0(1.0) &", "from it.\nThe {``}printed"),
        ({"align": "point"}, r"& \phantom{0}{\fontseries{b}\selectfont 5.0(0.0)} \\", "Bold marks"),
    ],
)
def test_a_style_changes_the_cells_and_what_the_caption_says_of_them(result, style, line, words):
    tex = latex.render(styled(result, **style))
    assert line in tex
    assert words in tex


def test_best_is_bold_and_second_underlined_whatever_the_test_says(tmp_path):
    close = summary(tmp_path, [[[500, 700], [600, 602], [100, 900]], [[9, 9], [9, 9], [5, 5]]], columns=THREE)
    tex = latex.render(styled(close, emphasis="best", spread="none"))
    assert r"& \underline{\smash{60.0}\vphantom{0}} & \textbf{60.1} & 50.0 \\" in tex
    assert r"& \textbf{0.9} & \textbf{0.9} & \underline{" in tex
    assert "t-test" not in tex


@pytest.mark.parametrize(
    ("kind", "environments"),
    [
        ("table*", ["table*", "tabular"] * 2),
        ("none", ["tabular"]),
        ("longtable", ["longtable"]),
    ],
)
def test_only_floats_are_cut_into_parts(tmp_path, kind, environments):
    long = summary(tmp_path, [[[1, 2], [3, 4]]] * 40, [Row("pen", "PEN", f"r{n}") for n in range(40)])
    tex = latex.render(styled(long, float=kind, summary=["mean"]))
    assert re.findall(r"\\begin\{(.*?)\}", tex) == environments
    assert (tex.count("0.4(0.1)") + tex.count("0.3(0.1)"), tex.count("{Mean}")) == (40, 1)


def test_an_own_caption_moves_the_notes_to_a_file_that_goes_with_it(result, tmp_path):
    own = styled(result, caption=r"5% of \cite{x}", label="t:{name}")
    assert "\\caption{5\\% of \\textbackslash{}cite\\{x\\}}\n\\label{t:table3}" in latex.render(own)
    assert "t-test" not in latex.render(own)
    assert "tables/table3.notes.tex" in writer.files_of(own.table)
    writer.write_texts(writer.table_texts(own), tmp_path)
    assert "paired t-test" in (tmp_path / "table3.notes.tex").read_text()
    writer.write_texts(writer.table_texts(result), tmp_path)
    assert not (tmp_path / "table3.notes.tex").exists()
    assert "Fewer rows than printed" in latex.render_notes(styled(result, float="none"))


def test_only_what_is_marked_raw_is_obeyed(result):
    headings = {"ol": {"raw": "$x_1$"}, "ol-cl": "$x_2$", "pen": {"raw": r"\textsc{Pen}"}, "Dim": "d_"}
    tex = latex.render(styled(result, caption={"raw": r"See \cite{x}."}, headings=headings))
    assert r"\caption{See \cite{x}.}" in tex
    assert "& d\\_ & \\# train & \\# test & $x_1$ & $\\$$x\\_2$\\$$ \\\\\n\\midrule" in tex
    assert r"\textsc{Pen} & 6" in tex


@pytest.mark.parametrize(
    ("layout", "lines"),
    [
        (
            "methods-across",
            [r"{Mean} & 53.0 & 55.6 \\", r"{Mean rank} & 1.50 & 1.50", r"loss} & {--} & 1/2/0"],
        ),
        ("methods-down", [r"& Mean & Mean rank & Win/tie/loss \\", r"& 55.6 & 1.50 & 1/2/0 \\"]),
    ],
)
def test_summary_rows_follow_the_last_setting(result, layout, lines):
    turned = replace(result, table=replace(result.table, layout=layout))
    tex = latex.render(styled(turned, summary=["mean", "rank"], against="ol"))
    assert [line for line in lines if line not in tex] == []
    assert "puts a method above OL," in tex


def test_published_beside_reproduced(tmp_path):
    one_row = summary(tmp_path, [[[800, 810, 820], [900, 905, 916]]])
    tex = latex.render_published(styled(one_row, published=PUBLISHED, spread="se"))
    assert r"& 81.0(1.0) & 81.0(0.6) & +0.0 & 91.5 & 90.7(0.5) & $-$0.8 \\" in tex
    assert r"\cmidrule(lr){3-5}\cmidrule(lr){6-8}" in tex
    assert r"\label{tab:table3-published}" in tex
    assert "the number of trials is not known" in tex


def test_a_template_gets_numbers_and_escaped_text(result):
    own = r'\VAR{methods[1].heading}: \VAR{"%.3f"|format(settings[0].cells[1].se)} \VAR{methods[1].record}'
    assert latex.render(styled(result, own, against="ol")) == r"OL \& CL: 0.473 1/2/0"


def test_a_template_can_change_one_block_of_the_built_in_one(result):
    own = r'\BLOCK{extends "table.tex.j2"}\BLOCK{block placement}t\BLOCK{endblock}'
    latex.check_template(own, "own.j2")
    assert latex.render(styled(result, own)) == latex.render(result).replace("[!htbp]", "[t]")


def test_a_template_that_fails_on_the_numbers_is_named_and_writes_nothing(result, tmp_path):
    broken = styled(result, "\n" + r"\VAR{settings[0].cells[0].maen}")
    broken.table.presentation.style["template"] = "own.j2"
    with pytest.raises(ComplabelError, match=r"own\.j2, line 2: .*maen"):
        writer.write_texts(writer.table_texts(broken), tmp_path)
    assert list(tmp_path.iterdir()) == []


def document(folder, body, preamble=""):
    head = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}" + preamble
    (folder / "paper.tex").write_text(f"{head}\n\\begin{{document}}\n{body}\n\\end{{document}}\n", "utf-8")
    return folder


def test_users_text_stays_text_in_every_style(tmp_path, pdflatex, pdftotext):
    odd, texts = awkward(tmp_path, len(NAMES)), []
    extras = {"summary": ["rank"], "against": "my_data", "headings": {NAMES[0]: NAMES[3]}, "align": "point"}
    odd = replace(odd, table=replace(odd.table, departures=NAMES[:4]))
    for layout in ("methods-across", "methods-down"):
        for kind in ("table*", "longtable", "none"):
            turned = replace(odd, table=replace(odd.table, layout=layout))
            shown = styled(turned, published=PUBLISHED * 72, float=kind, caption=" ".join(NAMES), **extras)
            texts += [latex.render(shown), latex.render_notes(shown), latex.render_published(shown)]
    log = pdflatex(document(tmp_path, "\\clearpage\n".join(texts)))
    assert re.findall("^!.*", log, re.MULTILINE) == []
    assert pdftotext(tmp_path / "paper.pdf").count(r"\input{x}") > len(texts)


def test_macros_print_cells_under_any_name_and_name_an_unknown_one(tmp_path, result, pdflatex, pdftotext):
    names = ["OL&CL", "4% noise", "my_data", "α = ¼", "a~b #1", r"\x{^^M}$"]
    columns = [Column(f"m{index}", name, name) for index, name in enumerate(names)]
    odd = summary(tmp_path, [[[100 * n + 100] for n in range(6)]], columns=columns, name="my_odd")
    shown = styled(result, cell="plus-minus", summary=["rank"])
    (tmp_path / "cells.tex").write_text(
        latex.render_macros([shown, odd]) + latex.render_macros([shown]), "utf-8"
    )
    typed = [r"OL\&CL", r"4\% noise", "my_data", "α = ¼", r"a~b \#1", r"\textbackslash x\{\^\^M\}\$"]
    body = [
        *(rf"\result{{my\_odd}}{{wave}}{{1-5}}{{{name}}}" for name in typed),
        r"\begin{tabular}{l}\result{table3}{wave}{1-5}{OL&CL}\end{tabular}",
        r"$\resultmean{table3}{pen}{6-10}{OL}$ \resultspread{table3}{pen}{6-10}{OL}",
        r"\resultsummary{table3}{rank}{OL} \result{table3}{pen}{6-11}{OL}",
        r"\section{\result{table3}{pen}{even}{OL}}",
    ]
    log = pdflatex(document(tmp_path, "\n\n".join(body), r"\input{cells}"))
    assert re.findall("^!.*", log, re.MULTILINE) == [
        "! Package complabel Error: There is no cell for table3|pen|6-11|OL."
    ]
    printed = re.findall(r"\d+\.\d+", pdftotext(tmp_path / "paper.pdf", "-layout"))
    assert " ".join(printed) == "10.0 20.0 30.0 40.0 50.0 60.0 90.7 0.8 73.0 2.6 1.50 5.0 0.0"


@pytest.mark.parametrize(
    ("layout", "style", "columns"),
    [
        ("methods-across", {}, [4, 3]),
        ("methods-across", {"max_methods": 7}, [7]),
        ("methods-across", {"max_methods": 7, "max_settings": 1}, [7, 7]),
        ("methods-across", {"max_methods": 3, "float": "longtable"}, [3, 3, 1]),
        ("methods-down", {"max_settings": 1}, [1, 1]),
    ],
)
def test_keys_set_where_a_table_continues(tmp_path, layout, style, columns):
    seven = [Column(name, name, name) for name in "ABCDEFG"]
    result = summary(tmp_path, [[[1, 2]] * 7] * 2, columns=seven, layout=layout)
    found = re.findall(r"\{l(c+)\}", latex.render(styled(result, sizes=False, **style)))
    assert [len(each) - (layout == "methods-across") for each in found] == columns


@pytest.mark.parametrize("layout", ["methods-across", "methods-down"])
@pytest.mark.parametrize("label", ["all", "noisy"])
def test_a_label_that_every_setting_has_is_left_out(tmp_path, layout, label):
    rows = [Row("a", "AA", label), Row("b", "BB", label, "A note.")]
    result = summary(tmp_path, [[[1, 2], [3, 4]]] * 2, rows, layout=layout, protocol=["Ours."])
    shown = styled(result, published=PUBLISHED * 2, summary=["mean"])
    for text in (latex.render(shown), latex.render_published(shown), markdown.render(result)):
        assert not re.search(r"\b(all|Class|Setting)\b(?! settings)", text)
        assert text.count("noisy") == (label == "noisy")  # in the caption
        assert re.search(r"BB(\\textsuperscript\{a\}| \(a\))", text)
    assert "Everything" in latex.render(styled(result, headings={label: "Everything"}))


@pytest.mark.parametrize("kind", ["table", "longtable"])
def test_a_continued_table_has_its_own_anchor_and_one_line_in_the_list(tmp_path, result, pdflatex, kind):
    tex = latex.render(styled(result, float=kind, max_methods=1, max_settings=2))
    folder = document(
        tmp_path, tex + r"\begin{table}\caption{Next}\end{table}\listoftables", r"\usepackage{hyperref}"
    )
    assert re.findall("^!.*|.*same identifier.*", pdflatex(folder), re.MULTILINE) == []
    lines = re.findall(r"numberline \{(\d)\}.*\{(table.*?)\}", (folder / "paper.lot").read_text())
    assert sorted(lines) == [("1", "table.1"), ("2", "table.2")]


@pytest.mark.parametrize(
    "preamble",
    [
        r"\documentclass{article}\usepackage{hyperref,underscore}",
        r"\documentclass{amsart}\usepackage[english]{babel}",
        r"\documentclass{memoir}\counterwithout{section}{chapter}",
    ],
)
def test_macros_survive_lists_running_heads_and_capitals(tmp_path, pdflatex, pdftotext, preamble):
    typed = {
        "1~3": "1~3",
        "OL&CL": r"OL\&CL",
        "4% a_b": r"4\% a\_b",
        "é_α": r"é\_α",
        "${#": r"\$\{\#",
        "PL": r"\ours",
    }
    typed |= {"pl": "pl", "Pl": "Pl"}
    columns = [Column(name, name, name) for name in typed]
    result = summary(tmp_path, [[[111 * n] for n in range(1, 9)]], columns=columns)
    (tmp_path / "cells.tex").write_text(latex.render_macros([result]), "utf-8")
    *calls, lower, _ = (rf"\result{{table3}}{{wave}}{{1-5}}{{{name}}}" for name in typed.values())
    unambiguous = " ".join(calls[:-1])
    (tmp_path / "paper.tex").write_text(
        rf"""{preamble}\input{{cells}}\newcommand\ours{{PL}}\pagestyle{{headings}}\begin{{document}}
        \tableofcontents\listoffigures\clearpage\section{{{unambiguous}}}
        \begin{{figure}}[h]\caption{{{unambiguous} {calls[-1]} {lower}}}\end{{figure}}
        \MakeUppercase{{{unambiguous}}}\par\uppercase{{{" ".join(calls[:3])}}}\clearpage x\end{{document}}""",
        "utf-8",
    )
    for _ in range(2):
        assert re.findall("^!.*", pdflatex(tmp_path), re.MULTILINE) == []
    text = " ".join(pdftotext(tmp_path / "paper.pdf", "-raw").split())
    assert text.count("11.1 22.2 33.3 44.4 55.5 66.6 77.7") == 2
    assert text.count("11.1 22.2 33.3 44.4 55.5") >= 5


def test_a_generated_label_is_printed_without_its_all_and_keeps_it_as_a_key(tmp_path):
    rows = [Row("a", "A", "all"), Row("a", "A", "all, weak bias")]
    result = summary(tmp_path, [[[1, 2], [3, 4]]] * 2, rows)
    assert "& weak bias &" in latex.render(result)
    assert "table3|a|all, weak bias|OL" in latex.render_macros([result])
