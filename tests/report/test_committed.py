"""The committed records, and the documents that are generated from them."""

import pytest

from complabel.report import docs
from complabel.report.contents import READINGS
from complabel.report.evidence import REFERENCE, read_reference
from complabel.report.sections import departures
from complabel.report.variants import effects
from complabel.results import reference
from pipeline import ROOT
from planning import assert_trained_as_planned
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


def test_the_readings_and_studies_were_trained_as_they_are_configured(evidence):
    assert all(evidence.studies.values())
    for result in evidence.results:
        assert_trained_as_planned(result, paper_plan())


def test_a_variant_changes_one_choice_or_keeps_the_rows_and_the_labels(evidence):
    found = [item.change for result in evidence.results for item in effects(result)]
    assert len(found) > 40
    assert all(change.count("→") == 1 or "label_draw" in change for change in found)


def test_every_step_has_every_column(evidence):
    assert [list(step) for step in departures.steps(evidence)] == [evidence.columns] * 6


def test_reference_tables_visits_only_folders_with_tables():
    assert all(reference.read_tables(folder) for folder in reference.folders(ROOT / REFERENCE))
