"""The report's sentences follow the records, and no faulty record is passed over."""

import json
import re
import shutil
from dataclasses import replace

import pytest

from complabel.errors import ComplabelError
from complabel.pipeline import report_stages
from complabel.report import benchmarks, docs
from complabel.report.docs import render_markdown
from complabel.report.evidence import read_reference, read_result
from complabel.report.outline import own_report, paper_report
from complabel.report.sections import later
from complabel.report.variants import effects, searches
from complabel.results.reference import read_tables
from pipeline import ROOT
from report.made_up import STUDIES, THEORY, write_reference


def text_of(root):
    return " ".join(render_markdown(paper_report(read_reference(root, STUDIES)), "figures").split())


def test_findings_follow_the_records(template):
    text = text_of(template)
    printed, matched = re.findall(r"gives (\d+) of the 10 .*?, and (\d+) of 176 cells agree", text)
    assert matched == ("10", "176")
    assert printed[0] == "9" and 152 <= int(printed[1]) < 160
    assert text.count("It misses") == 1 and "It misses OL in Table 3 (+4.0)." in text
    assert "“matched”, the tables support 4 of the paper's 4 claims." in text
    assert "3 of the paper's 4 claims; they do not support “OL&CL tends to beat OL and CL”." in text


def test_an_absent_reading_stops_the_report(root):
    shutil.rmtree(root / "results/reference/printed")
    with pytest.raises(ComplabelError, match=r"cannot read .*printed/manifest\.json"):
        text_of(root)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("matched/runs/mnist/*", "delete"),
        ("matched/runs/mnist/*", "truncate"),
        ("alpha/manifest.json", "delete"),
        ("theory/theory.json", "delete"),
    ],
)
def test_a_faulty_file_stops_the_report_and_removes_the_old_one(root, name, damage):
    path, page = min((root / "results/reference").glob(name)), root / "report/index.html"
    page.parent.mkdir()
    page.write_text("old")
    path.unlink() if damage == "delete" else path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ComplabelError, match=re.escape(str(path))):
        report_stages.reference_report(str(root), STUDIES, str(page.parent))
    assert not page.exists()


def test_an_edited_theory_record_is_refused(root):
    stored = json.loads((root / THEORY).read_text())
    stored["theory"]["convergence"][0]["errors"][0].pop()
    (root / THEORY).write_text(json.dumps(stored))
    with pytest.raises(ComplabelError, match=r"theory\.json is damaged"):
        read_reference(root, STUDIES)


def test_a_reading_must_have_every_cell(root):
    path = root / "results/reference/matched/manifest.json"
    stored = json.loads(path.read_text())
    stored["tables"][1]["cells"].pop()
    path.write_text(json.dumps(stored))
    with pytest.raises(ComplabelError, match=r"matched/manifest\.json does not list the 176"):
        read_reference(root, STUDIES)


@pytest.mark.parametrize(
    ("environments", "mixed"),
    [
        (['"numpy": "3"'], True),
        (['"numpy": "2", "torch": "1"', '"numpy": "2", "torch": "2"'], True),
        (['"numpy": "2", "torch": "1"', '"numpy": "2", "numba": "1"'], False),  # two engines, one machine
    ],
)
def test_only_differing_versions_are_flagged(root, environments, mixed):
    folder = root / "results/reference/alpha"
    for path, environment in zip(folder.glob("runs/*/*"), environments, strict=False):
        path.write_text(path.read_text().replace('"numpy": "2"', environment))
    blocks = own_report([read_result(read_tables(folder)[0], folder)], {})
    assert ("mixed within alpha (matched)." in render_markdown(blocks, "figures")) == mixed


def test_effects_are_paired(root):
    write_reference(root, "sensitivity", lambda column: 0.5 * (column.method == "pc-rate"))
    found = {
        item.change: item.mean for item in effects(read_reference(root, STUDIES).studies["sensitivity"][0])
    }
    moved = found.pop("learning_rate 0.001 → 0.01")
    # The trials scatter by several points, which only pairing can cancel.
    assert (moved.low, moved.high) == pytest.approx((0.5, 0.5), abs=0.01)
    assert not any(item.sign for item in found.values())


@pytest.mark.parametrize(
    ("fresh_shift", "sentence"),
    [
        (0, "The OL gap is explained by “Three quarters held out”"),
        (-9, "The OL gap is unexplained after 6 candidates (5 ruled out, 1 fitted"),
    ],
)
def test_an_explanation_needs_its_confirmation(root, fresh_shift, sentence):
    write_reference(root, "search-ol", lambda column: 0 if column.method == "ol-holdout" else -9)
    write_reference(root, "confirm-ol", lambda column: fresh_shift if column.method == "ol-holdout" else -9)
    assert sentence in text_of(root)


def test_a_search_cannot_confirm_itself(template):
    evidence = read_reference(template, STUDIES)
    studies = evidence.studies | {"confirmation": evidence.studies["search"]}
    with pytest.raises(ComplabelError, match="needs another seed and other rows"):
        searches(replace(evidence, studies=studies))


def test_the_docs_command_changes_only_the_readmes_block(root):
    for name in ("later_methods", "label_models"):
        shutil.copytree(ROOT / "results/reference" / name, root / "results/reference" / name)
    for name in (later.PUBLISHED, benchmarks.PAGE):
        (root / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, root / name)
    report_stages.reference_docs(str(root), STUDIES)
    readme = (root / "README.md").read_text()
    assert readme.startswith("Before.\n<!-- findings -->\n- ") and "Old." not in readme
    assert readme.endswith("\n<!-- /findings -->\nAfter.\n")
    evidence = read_reference(root, STUDIES)
    for path, text in docs.texts(evidence, root).items():
        assert path.read_text() == text
        links = re.findall(r"!\[.*?\]\((.*?)\)", text)
        assert links and all((path.parent / link).is_file() for link in links)
    (root / "README.md").write_text("No marks.\n")
    with pytest.raises(ComplabelError, match=r"README\.md needs the line"):
        docs.write_docs(evidence, root)
