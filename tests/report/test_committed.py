"""The committed records, and the documents that are generated from them."""

import json
from dataclasses import replace

import pytest

from complabel.report import benchmarks, docs
from complabel.report.contents import READINGS
from complabel.report.evidence import REFERENCE, flattened, read_reference
from complabel.report.scores import Place, read_published, scores_of
from complabel.report.sections import departures, later
from complabel.report.variants import changes, effects
from complabel.results import reference
from pipeline import ROOT
from report.made_up import STUDIES, paper_plan


@pytest.fixture(scope="module")
def evidence():
    return read_reference(ROOT, STUDIES)


@pytest.mark.parametrize("reading", READINGS)
def test_a_reading_has_every_cell_at_the_papers_trial_count(evidence, reading):
    trials = {place: score.trials for place, score in evidence.scores[reading].items()}
    assert trials == {place: score.trials for place, score in evidence.published.items()}
    assert {result.table.reading for result in evidence.readings[reading]} == {reading}


def test_the_documents_are_what_the_records_give(evidence):
    cure = "is out of date; run `snakemake --cores 1 reference_docs`"
    for path, text in docs.texts(evidence, ROOT).items():
        assert path.read_text(encoding="utf-8") == text, f"{path} {cure}"
    for path in docs.figures(evidence, ROOT):
        assert docs.fingerprint(evidence).encode() in path.read_bytes(), f"{path} {cure}"


def test_the_benchmarks_page_is_what_the_configured_experiments_records_give():
    committed = benchmarks.Benchmarks(ROOT)
    assert (ROOT / benchmarks.PAGE).read_text(encoding="utf-8") == committed.text()
    assert committed.fingerprint().encode() in (ROOT / benchmarks.FIGURE).read_bytes()
    for result in (committed.later_methods, committed.label_models):
        planned = paper_plan().table(result.table.name)
        assert (result.table.rows, result.table.columns) == (planned.rows, planned.columns)
        assert_trained_as_planned(result, planned)


def assert_trained_as_planned(result, planned):
    for cell in planned.cells:
        (key,), (header,) = cell.records.values(), result.headers[cell.row, cell.column]
        spec = json.loads(json.dumps(paper_plan().jobs[key].spec.to_json()))
        assert all(change.startswith("code ") for change in changes(flattened(header.spec), flattened(spec)))


def test_a_later_method_far_from_its_published_mean_is_named():
    result, published = benchmarks.Benchmarks(ROOT).later_methods, read_published(ROOT / later.PUBLISHED)
    ours = scores_of([result.summary])
    place = Place("later_methods", "mnist", "mlp", "OP")
    moved = ours | {place: replace(ours[place], mean=ours[place].mean + 4)}
    summary, grid, _ = later.blocks(result, moved)
    assert summary.startswith("13 of the 14 means") and summary.endswith("Further off: OP (mlp) at −4.0.")
    assert len(grid.rows) == 14
    del published[place]
    assert later.blocks(result, published) == []


def test_the_readings_and_studies_were_trained_as_they_are_configured(evidence):
    assert all(evidence.studies.values())
    for result in evidence.results:
        planned = paper_plan().table(result.table.name, result.table.reading)
        assert (result.table.rows, result.table.columns) == (planned.rows, planned.columns)
        assert_trained_as_planned(result, planned)


def test_a_variant_changes_one_choice_or_keeps_the_rows_and_the_labels(evidence):
    found = [item.change for result in evidence.results for item in effects(result)]
    assert len(found) > 40
    assert all(change.count("→") == 1 or "label_draw" in change for change in found)


def test_every_step_has_every_column(evidence):
    assert [list(step) for step in departures.steps(evidence)] == [evidence.columns] * 6


def test_reference_tables_visits_only_folders_with_tables():
    assert all(reference.read_tables(folder) for folder in reference.folders(ROOT / REFERENCE))
