"""The report's sentences follow the records, and no faulty record is passed over."""

import json
import re
import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from complabel.errors import ComplabelError
from complabel.pipeline import result_stages
from complabel.reproduction.evidence import BENCHMARKS, read_reference, read_result
from complabel.reproduction.report import fill
from complabel.reproduction.studies import effects, gap_studies
from reproduction.made_up import THEORY, study
from running import ROOT


def text_of(template, **values):
    return " ".join(fill(template, **values).text.split())


def test_findings_follow_the_records(made_up):
    text = text_of("findings", evidence=made_up)
    printed, matched = map(
        int, re.search(r"(\d+) of its 176 .*?“matched” reading\), (\d+) agree", text).groups()
    )
    assert printed < matched < 140
    assert "would reach about 167" in text and "(“reconstructed”), 176 do" in text
    assert "a rise of 7 percentage points in one method's mean accuracy, comes from selecting" in text
    assert re.search(r"all 24 of its settings; we find that in 1?\d under “matched”, and in 24 under", text)
    assert "10 of the 10 columns" in text_of("remainder", evidence=made_up, full=False)


def test_the_first_sentence_answers_from_the_printed_reading(made_up):
    assert text_of("findings", evidence=made_up).startswith("**Not as written:**")
    perfect = replace(made_up, readings=made_up.readings | {"printed": made_up.readings["reconstructed"]})
    assert re.match(
        r"\*\*Yes:\*\* [^.]* 176 of its 176 [^.]* claim holds", text_of("findings", evidence=perfect)
    )


def test_a_biased_estimate_is_reported(made_up):
    first, *others = made_up.theory.estimates
    theory = replace(made_up.theory, estimates=[replace(first, mean=first.mean + 1), *others])
    evidence = replace(made_up, theory=theory)
    assert "a detectable bias for 1 of its 4 losses" in text_of("findings", evidence=evidence)
    assert "misses the true risk for 1 of the 4" in text_of("theory", evidence=evidence, full=False)


def test_fewer_labels_are_offered_as_the_reason_only_where_the_claim_needs_them(made_up):
    text = text_of("claims", evidence=made_up, full=False)
    assert "beat OL and CL | Holds | **Fails** | **Fails** | Holds |" in text and "consistent" in text
    readings = made_up.readings | {"matched": made_up.readings["reconstructed"]}
    assert "consistent" not in text_of("claims", evidence=replace(made_up, readings=readings), full=False)


def test_each_move_is_put_down_to_its_departure(made_up):
    text = text_of("agreement", evidence=made_up, full=False)
    assert re.findall(r"\*\*(.*?):\*\* .*? It (.*?)\.", text) == [
        ("Shared hidden layer", "raises ML in Table 2 by 6 points"),
        ("Validation by counting", "raises all of Table 1 and PC/sigmoid in Table 2 by 3 to 7 points"),
        ("No factor K−1", "moves no column by 2 points"),
        ("Summed loss", "lowers ML in Table 2 by 6 points"),
        ("Fewer rows for OL", "lowers OL in Table 3 by 4 points"),
    ]


def test_without_the_studies_the_report_claims_nothing_that_needs_them(made_up):
    text = text_of("paper", evidence=replace(made_up, studies={}))
    assert "not run" in text and "Its effect was not measured" in text
    assert [words for words in ("one sample", "search", "largest effect") if words in text] == []


@pytest.fixture(scope="module")
def sensitivity(tmp_path_factory):
    return study(tmp_path_factory.mktemp("own"), "sensitivity")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"\\|*_`[]()<>!#-+=~$&.1a \n", "&amp;", "<b>", "{{", "---"]), max_size=6))
def test_a_users_text_stays_text(sensitivity, pieces):
    def parsed(text):
        table = sensitivity.table
        rows = [replace(row, title=text, note=text) for row in table.rows]
        columns = [replace(column, label=text, heading=text) for column in table.columns]
        table = replace(table, title=f"{text} ends here.", rows=rows, columns=columns)
        summary = replace(sensitivity.summary, table=table)
        document = fill("own", results=[replace(sensitivity, summary=summary)])
        blocks = MarkdownIt().enable("table").parse(document.text)
        return [token for block in blocks for token in block.children or [block]]

    text = " ".join("".join(pieces).split()) or "#"
    plain, marked = parsed("USER"), parsed(text)
    assert [token.type for token in marked] == [token.type for token in plain]
    assert [token.content for token in marked] == [token.content.replace("USER", text) for token in plain]


def test_an_absent_reading_stops_the_report(root):
    shutil.rmtree(root / "results/reference/printed")
    with pytest.raises(ComplabelError, match=r"cannot read .*printed/manifest\.json"):
        read_reference(root, {})


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("printed/runs/mnist/*", "delete"),
        ("printed/runs/mnist/*", "truncate"),
        ("studies/alpha/manifest.json", "delete"),
        ("studies/theory.json", "delete"),
    ],
)
def test_a_faulty_file_stops_the_report(root, name, damage):
    study(root, "alpha")
    path, page = min((root / "results/reference").glob(name)), root / "report/index.html"
    path.unlink() if damage == "delete" else path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ComplabelError, match=re.escape(str(path))):
        result_stages.reference_report(root, page.parent, {"alpha": ["alpha"]})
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
    table, folder = study(tmp_path, "alpha").table, tmp_path / "results/reference/studies/alpha"
    for path, environment in zip(folder.glob("runs/*/*"), environments, strict=False):
        path.write_text(path.read_text().replace('"numpy": "2"', environment))
    assert ("mixed within alpha (matched)." in text_of("own", results=[read_result(table, folder)])) == mixed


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
        (0, "can explain the gap of OL under “matched” by “Three quarters held out”"),
        (-9, "trying 6 candidates. “Three quarters held out” fitted the searched rows, but not fresh"),
    ],
)
def test_an_explanation_needs_its_confirmation(made_up, tmp_path, fresh_shift, sentence):
    search = study(tmp_path, "search-ol", lambda column: 0 if column.method == "ol-holdout" else -9)
    fresh = study(tmp_path, "confirm-ol", lambda column: fresh_shift if column.method == "ol-holdout" else -9)
    evidence = replace(made_up, studies={"search": [search], "confirmation": [fresh]})
    assert sentence in text_of("remainder", evidence=evidence, full=True)


def test_a_search_cannot_confirm_itself(made_up):
    roles = made_up.studies | {"confirmation": made_up.studies["search"]}
    with pytest.raises(ComplabelError, match="needs another seed and other rows"):
        gap_studies(replace(made_up, studies=roles))


def test_the_docs_command_changes_only_the_readmes_blocks(root):
    for name in BENCHMARKS:
        shutil.copytree(ROOT / "results/reference" / name, root / "results/reference" / name)
    shutil.copytree(ROOT / "config/published", root / "config/published", dirs_exist_ok=True)
    for name in ("docs/benchmarks.md", "docs/methods.md"):
        (root / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, root / name)
    result_stages.reference_docs(root, {})
    readme = (root / "README.md").read_text()
    assert readme.startswith("Before.\n<!-- sample -->\nHere is") and "Old." not in readme
    assert readme.endswith("\n<!-- /findings -->\nAfter.\n")
    (link,) = re.findall(r"!\[.*?\]\((.*?)\)", readme)
    assert (root / link).is_file() and "## Rules" in (root / "docs/reproduction.md").read_text()
    (root / "README.md").write_text("No marks.\n")
    with pytest.raises(ComplabelError, match=r"README\.md needs the line"):
        result_stages.reference_docs(root, {})
