import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from complabel.errors import ComplabelError
from complabel.results import writer
from complabel.results.pdf import compile_pdf
from results.builders import NAMES, awkward, summary


def tex_file(folder, result, **changes):
    result = replace(result, table=replace(result.table, **changes))
    writer.write_texts(writer.table_texts(result), folder)
    return folder / f"{result.table.name}.tex"


def test_awkward_names_compile_in_both_layouts(tmp_path, pdflatex):
    result = awkward(tmp_path, len(NAMES))
    folder = tmp_path / "a folder % with {signs}"
    files = [
        tex_file(folder, result, name=f"my_{way}", layout=f"methods-{way}") for way in ("down", "across")
    ]
    compile_pdf(files, tmp_path / "tables.pdf")
    assert (tmp_path / "tables.pdf").read_bytes().startswith(b"%PDF")


def test_every_european_letter_and_symbol_compiles_without_bitmap_fonts(tmp_path, pdflatex):
    codes = [*range(0x400), *range(0x1E00, 0x1F00), *range(0x2000, 0x2270)]
    files = [
        tex_file(
            tmp_path,
            summary(tmp_path),
            name=f"part{start}",
            title=" ".join(map(chr, codes[start : start + 200])),
        )
        for start in range(0, len(codes), 200)
    ]
    compile_pdf(files, tmp_path / "tables.pdf")
    if shutil.which("pdffonts"):
        assert b"Type 3" not in subprocess.check_output(["pdffonts", tmp_path / "tables.pdf"])


@pytest.mark.parametrize("layout", ["methods-down", "methods-across"])
def test_sixty_settings_by_twelve_methods_stay_within_the_margins(tmp_path, pdftotext, layout):
    compile_pdf([tex_file(tmp_path, awkward(tmp_path, 60), layout=layout)], tmp_path / "tables.pdf")
    words = pdftotext(tmp_path / "tables.pdf", "-bbox")
    assert words.count(">77.7") == 60 * 12
    # A4 is 595 by 842 points, and the margins are 57.
    assert max(map(float, re.findall(r'xMax="([\d.]+)"', words))) < 545
    assert max(map(float, re.findall(r'yMax="([\d.]+)"', words))) < 790
    assert set(re.findall(r"Table (\d+):", pdftotext(tmp_path / "tables.pdf"))) == {"3"}


def test_tables_keep_their_numbers_and_the_pdf_its_bytes(tmp_path, pdftotext):
    result = summary(tmp_path)
    files = [tex_file(tmp_path, result, name=f"t{number}", number=number) for number in ("mine", "3", "2")]
    for name in ("first.pdf", "second.pdf"):
        compile_pdf(files, tmp_path / name)
    assert re.findall(r"Table (\d+):", pdftotext(tmp_path / "first.pdf")) == ["4", "3", "2"]
    assert (tmp_path / "first.pdf").read_bytes() == (tmp_path / "second.pdf").read_bytes()


def test_a_failure_names_the_file_and_keeps_the_old_pdf(tmp_path, pdflatex):
    (tmp_path / "edited.tex").write_text(r"\nosuchcommand")
    (tmp_path / "tables.pdf").write_text("old")
    with pytest.raises(ComplabelError, match=r"edited\.tex: Undefined control sequence"):
        compile_pdf([tex_file(tmp_path, summary(tmp_path)), tmp_path / "edited.tex"], tmp_path / "tables.pdf")
    with pytest.raises(ComplabelError, match=r"absent\.tex"):
        compile_pdf([tmp_path / "absent.tex"], tmp_path / "tables.pdf")
    assert (tmp_path / "tables.pdf").read_text() == "old"


@pytest.mark.parametrize(("programs", "missing"), [([], "pdflatex"), (["pdflatex", "kpsewhich"], "booktabs")])
def test_without_latex_the_message_says_what_to_install(tmp_path, monkeypatch, programs, missing):
    for program in programs:
        (tmp_path / program).write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ComplabelError, match=f"{missing}.*texlive-latex-recommended"):
        compile_pdf([tmp_path / "table1.tex"], tmp_path / "tables.pdf")
