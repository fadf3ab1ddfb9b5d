"""The committed records, and the documents that are generated from them."""

import pytest

from complabel.analysis import reference
from complabel.report import docs
from complabel.report.contents import READINGS
from complabel.report.effects import changes, variants
from complabel.report.evidence import REFERENCE, read_reference
from pipeline import ROOT
from report.made_up import STUDIES, paper_plan


@pytest.fixture(scope="module")
def evidence():
    return read_reference(ROOT, STUDIES)


@pytest.mark.parametrize("reading", READINGS)
def test_a_reading_has_every_cell_at_the_papers_trial_count(evidence, reading):
    if reading == "printed" and reading not in evidence.readings:
        pytest.skip("results/reference/printed has not been committed")
    trials = {place: score.trials for place, score in evidence.scores[reading].items()}
    assert trials == {place: score.trials for place, score in evidence.published.items()}
    assert {result.table.reading for result in evidence.readings[reading]} == {reading}


def test_the_documents_are_what_the_records_give(evidence):
    cure = "is out of date; run `snakemake --cores 1 reference_docs`"
    for path, text in docs.texts(evidence, ROOT).items():
        assert path.read_text(encoding="utf-8") == text, f"{path} {cure}"
    for path in docs.figures(evidence, ROOT):
        assert docs.fingerprint(evidence).encode() in path.read_bytes(), f"{path} {cure}"


def test_the_studies_are_the_configured_ones_and_vary_one_choice_at_a_time(evidence):
    results = [result for results in evidence.studies.values() for result in results]
    assert results
    for result in results:
        planned = paper_plan().table(result.table.name)
        for part in ("rows", "columns", "trials", "reading"):
            assert getattr(result.table, part) == getattr(planned, part)
        assert variants(result)
        for column, base in variants(result).items():
            assert len(changes(result.spec(base), result.spec(column))) == 1


def test_reference_tables_visits_only_folders_with_tables():
    assert all(reference.read_tables(folder) for folder in reference.folders(ROOT / REFERENCE))
