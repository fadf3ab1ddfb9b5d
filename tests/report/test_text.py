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
from complabel.report.sections import departures, findings, studies
from complabel.report.variants import effects, searches
from pipeline import ROOT
from report.made_up import THEORY, study


def text_of(blocks):
    return " ".join(render_markdown(blocks, "figures").split())


def test_findings_follow_the_records(made_up):
    text = text_of(findings.blocks(made_up))
    printed, matched = map(int, re.search(r"(\d+) of the 176 cells .*?, (\d+) agree", text).groups())
    assert (
        printed < matched < 140
        and "(“reconstructed”), 176. A perfect reproduction would reach about 167" in text
    )
    assert "we confirm 2 under “printed”, 3 under “matched” and 4 under “reconstructed”." in text
    assert re.search(
        r"in 24 of 24 rows\. We find that in 1?\d rows .* and in 24 when .* is consistent with", text
    )
    assert "10 of the 10 columns" in text


def test_fewer_labels_are_not_offered_as_the_reason_where_the_claim_holds_without_them(made_up):
    readings = made_up.readings | {"matched": made_up.readings["reconstructed"]}
    assert "consistent" not in text_of(findings.blocks(replace(made_up, readings=readings)))


def test_each_move_is_put_down_to_its_departure(made_up):
    assert departures.moves(made_up) == [
        "Sharing one hidden layer among the classes raises ML in Table 2 by 6 points.",
        "Validating by how many predictions contradict their label raises all of Table 1 and PC/sigmoid in "
        "Table 2 by 3 to 7 points.",
        "Dropping the factor K−1 in training moves no column by 2 points.",
        "Summing the loss over a batch lowers ML in Table 2 by 6 points.",
        "Training OL on one K-th of its ordinary rows lowers OL in Table 3 by 4 points.",
    ]


def test_without_the_studies_the_report_claims_nothing_that_needs_them(made_up):
    bare = replace(made_up, studies={})
    text = text_of(paper_report(bare))
    assert departures.moves(bare) == [] and "not run" in text
    assert "one sample" not in text and "search" not in text


def test_an_absent_reading_stops_the_report(root):
    shutil.rmtree(root / "results/reference/printed")
    with pytest.raises(ComplabelError, match=r"cannot read .*printed/manifest\.json"):
        read_reference(root, {})


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("printed/runs/mnist/*", "delete"),
        ("printed/runs/mnist/*", "truncate"),
        ("alpha/manifest.json", "delete"),
        ("theory/theory.json", "delete"),
    ],
)
def test_a_faulty_file_stops_the_report_and_removes_the_old_one(root, name, damage):
    study(root, "alpha")
    path, page = min((root / "results/reference").glob(name)), root / "report/index.html"
    page.parent.mkdir()
    page.write_text("old")
    path.unlink() if damage == "delete" else path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ComplabelError, match=re.escape(str(path))):
        report_stages.reference_report(str(root), {"alpha": ["alpha"]}, str(page.parent))
    assert not page.exists()


def test_an_edited_theory_record_is_refused(root):
    stored = json.loads((root / THEORY).read_text())
    stored["theory"]["convergence"][0]["errors"][0].pop()
    (root / THEORY).write_text(json.dumps(stored))
    with pytest.raises(ComplabelError, match=r"theory\.json is damaged"):
        read_reference(root, {})


def test_a_reading_must_have_every_cell(root):
    path = root / "results/reference/matched/manifest.json"
    stored = json.loads(path.read_text())
    stored["tables"][1]["cells"].pop()
    path.write_text(json.dumps(stored))
    with pytest.raises(ComplabelError, match=r"matched/manifest\.json does not list the 176"):
        read_reference(root, {})


@pytest.mark.parametrize(
    ("environments", "mixed"),
    [
        (['"numpy": "3"'], True),
        (['"numpy": "2", "torch": "1"', '"numpy": "2", "torch": "2"'], True),
        (['"numpy": "2", "torch": "1"', '"numpy": "2", "numba": "1"'], False),  # two engines, one machine
    ],
)
def test_only_differing_versions_are_flagged(tmp_path, environments, mixed):
    table, folder = study(tmp_path, "alpha").table, tmp_path / "results/reference/alpha"
    for path, environment in zip(folder.glob("runs/*/*"), environments, strict=False):
        path.write_text(path.read_text().replace('"numpy": "2"', environment))
    assert ("mixed within alpha (matched)." in text_of(own_report([read_result(table, folder)]))) == mixed


def test_effects_are_paired(tmp_path):
    result = study(tmp_path, "sensitivity", lambda column: 0.5 * (column.method == "pc-rate"))
    found = {item.change: item.mean for item in effects(result)}
    moved = found.pop("learning_rate 0.001 → 0.01")
    # The trials scatter by several points, which only pairing can cancel.
    assert (moved.low, moved.high) == pytest.approx((0.5, 0.5), abs=0.01)
    assert not any(item.sign for item in found.values())


@pytest.mark.parametrize(
    ("fresh_shift", "sentence"),
    [
        (0, "the gap of OL is explained by “Three quarters held out”"),
        (-9, "the gap of OL is unexplained after 6 candidates (5 ruled out, 1 fitted"),
    ],
)
def test_an_explanation_needs_its_confirmation(made_up, tmp_path, fresh_shift, sentence):
    search = study(tmp_path, "search-ol", lambda column: 0 if column.method == "ol-holdout" else -9)
    fresh = study(tmp_path, "confirm-ol", lambda column: fresh_shift if column.method == "ol-holdout" else -9)
    evidence = replace(made_up, studies={"search": [search], "confirmation": [fresh]})
    assert sentence in text_of(studies.explanations(evidence))


def test_a_search_cannot_confirm_itself(made_up):
    roles = made_up.studies | {"confirmation": made_up.studies["search"]}
    with pytest.raises(ComplabelError, match="needs another seed and other rows"):
        searches(replace(made_up, studies=roles))


def test_the_docs_command_changes_only_the_readmes_block(root):
    for name in (*benchmarks.PUBLISHED, "label_models"):
        shutil.copytree(ROOT / "results/reference" / name, root / "results/reference" / name)
    shutil.copytree(ROOT / "config/published", root / "config/published", dirs_exist_ok=True)
    for name in (benchmarks.PAGE, benchmarks.METHODS_PAGE):
        (root / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, root / name)
    report_stages.reference_docs(str(root), {})
    readme = (root / "README.md").read_text()
    assert readme.startswith("Before.\n<!-- findings -->\nWhen we") and "Old." not in readme
    assert readme.endswith("\n<!-- /findings -->\nAfter.\n")
    evidence = read_reference(root, {})
    for path, text in docs.texts(evidence, root).items():
        assert path.read_text() == text
        links = re.findall(r"!\[.*?\]\((.*?)\)", text)
        assert links and all((path.parent / link).is_file() for link in links)
    (root / "README.md").write_text("No marks.\n")
    with pytest.raises(ComplabelError, match=r"README\.md needs the line"):
        docs.write_docs(evidence, root)
