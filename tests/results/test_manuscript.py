"""The sample manuscript in docs/manuscript, built from the committed runs."""

import csv
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from complabel.config.loading import shipped_config
from complabel.pipeline.result_stages import reference_tables
from running import ROOT

RUNS = ["matched", "studies/alpha", "studies/confirm-ol", "later_methods"]
REFERENCE = ROOT / "results/reference"


@pytest.fixture(scope="module")
def built(tmp_path_factory, pdflatex):
    folder = tmp_path_factory.mktemp("manuscript")
    for name in ("paper.tex", "styles.yaml", "own-table.tex.j2"):
        shutil.copy(ROOT / "docs/manuscript" / name, folder)
    (folder / "source/studies").mkdir(parents=True)
    for name in RUNS:
        (folder / "source" / name).symlink_to(REFERENCE / name)
    config = shipped_config(yaml.safe_load((folder / "styles.yaml").read_text("utf-8")))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        reference_tables(
            Path("source"),
            Path("results/reference"),
            config.model_dump(mode="json", exclude_unset=True, by_alias=True),
        )
    pdflatex(folder)
    return folder / "paper.pdf", pdflatex(folder)


def cells(run, table):
    with (REFERENCE / run / f"tables/{table}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def printed(cell):
    return f"{float(cell['mean']):.1f}({float(cell['std']):.1f})"


def test_it_compiles_with_no_error_overfull_box_or_open_reference(built):
    assert re.findall("^(?:!|Overfull|.*undefined).*", built[1], re.MULTILINE) == []


def test_the_pdf_has_every_row_and_the_prose_its_numbers(built, pdftotext):
    text = " ".join(pdftotext(built[0], "-raw").split())
    for table in ("table2", "table3"):
        entries = list(map(printed, cells("matched", table)))
        rows = [" ".join(entries[start : start + 3]) for start in range(0, len(entries), 3)]
        assert sum(row in text for row in rows) == 24
    assert len(re.findall(r"(?:OVA|PC) (?:Sigmoid|Ramp)(?: [\d.]+ ?± ?[\d.]+){8}", text)) == 4
    assert len(re.findall(r"\) [+−]\d+\.\d", text)) == 72 + 14  # the gaps to the published cells
    [cell] = [c for c in cells("matched", "table2") if list(c.values())[1:4] == ["usps", "1-5", "PL"]]
    assert f"reaches {printed(cell)}." in text


def test_the_bold_cells_of_the_pdf_are_those_of_the_csv_files(built, pdftotext):
    xml = subprocess.check_output(["pdftohtml", "-xml", "-i", "-fontfullname", "-stdout", built[0]])
    pages = ElementTree.fromstring(xml)
    bold_fonts = {font.get("id") for font in pages.iter("fontspec") if "+CMB" in font.get("family")}
    bold = " ".join("".join(text.itertext()) for text in pages.iter("text") if text.get("font") in bold_fonts)
    in_brackets = [*cells("matched", "table2"), *cells("matched", "table3"), *cells(*["later_methods"] * 2)]
    expected = [printed(cell) for cell in in_brackets if cell["bold"] == "true"]
    assert 50 < len(expected) < len(in_brackets)
    assert sorted(re.findall(r"\d+\.\d\(\d+\.\d\)", bold)) == sorted(expected)


def test_the_figures_are_one_column_wide(built, pdftotext):
    figures = built[0].parent / "results/reference"
    for name, words in [
        ("matched/figures/table1", "Classes"),
        ("studies/alpha/figures/alpha", "the weight of the ordinary labels"),
        ("matched/figures/table2.ranks", "critical difference 0.68"),
    ]:
        assert words in pdftotext(figures / f"{name}.pdf")
        assert 'width="234.0' in pdftotext(figures / f"{name}.pdf", "-bbox")  # 3.25 inches
        assert (figures / f"{name}.png").read_bytes().startswith(b"\x89PNG")
