"""The committed runs."""

import shutil
from dataclasses import replace

import pytest
from benchmarks.verify import compare, verify

from complabel.experiments.records import read_record
from complabel.reproduction.contents import READINGS
from complabel.reproduction.evidence import BENCHMARKS
from complabel.results.describe import table_of
from complabel.results.reference import folders, read_tables, save, table_files
from complabel.results.summary import summarise
from reproduction.made_up import paper_plan, write_records
from running import MIRROR, ROOT, needs_mirror, planned_jobs, snakemake

REFERENCE = ROOT / "results/reference"


@pytest.mark.parametrize("reading", READINGS)
def test_a_reading_has_every_run_of_the_papers_protocol(reading):
    folder = REFERENCE / reading
    planned = [each for table in read_tables(folder) for cell in table.cells for each in cell.records.items()]
    records = [read_record(folder / path, key) for path, key in planned]
    assert sum(len(record.runs) for record in records) == 7920
    assert {record.header.spec["recipe"]["steps"] for record in records} == {5000}


@pytest.mark.parametrize("name", [*READINGS, *BENCHMARKS])
def test_todays_plan_makes_the_committed_tables_of_the_committed_records(name):
    folder, summaries = REFERENCE / name, []
    for saved in read_tables(folder):
        planned = table_of(paper_plan(), saved.name, name if name in READINGS else None)
        summaries.append(summarise(replace(planned, cells=saved.cells), folder))
    for path, text in table_files(summaries).items():
        assert (folder / path).read_text(encoding="utf-8") == text, f"{path}: run save_reference"


def test_the_first_releases_manifest_gives_the_same_numbers(tmp_path):
    shutil.copy(ROOT / "tests/released/manifest-1eeaf34.json", tmp_path / "manifest.json")
    folder = REFERENCE / "later_methods"
    files = table_files([summarise(*read_tables(tmp_path), folder)])
    lines = (folder / "trials.csv").read_text(encoding="utf-8").splitlines()
    assert files["trials.csv"].splitlines() == [line.rpartition(",")[0] for line in lines]  # without records


def test_a_folder_of_leftover_figures_is_no_reference_run(tmp_path):
    for path in ("alpha/figures", "studies/alpha/runs"):
        (tmp_path / path).mkdir(parents=True)
    assert folders(tmp_path) == [tmp_path / "studies/alpha"]


def test_a_saved_run_replaces_the_old_one_and_stands_alone(tmp_path):
    folder = tmp_path / "saved"
    for name in ("confirm-ol", "alpha"):
        table = table_of(paper_plan(), name)
        write_records(paper_plan(), table, tmp_path)
        save([table], tmp_path, folder)
    assert summarise(*read_tables(folder), folder).cells == summarise(table, tmp_path).cells
    assert len(list(folder.glob("runs/*/*"))) == len(table.cells)
    assert {path.stem for path in (folder / "tables").iterdir()} == {"alpha"}


@pytest.mark.slow
def test_a_study_is_saved_among_the_studies(tmp_path):
    write_records(paper_plan(), table_of(paper_plan(), "alpha"), tmp_path / "results")
    snakemake(tmp_path, "save_reference", config={"run": ["alpha"]})
    assert (tmp_path / "results/reference/studies/alpha/manifest.json").exists()


@pytest.mark.slow
def test_reference_tables_come_from_the_records_and_never_stand_in_for_a_run(tmp_path):
    snakemake(tmp_path, "reference_tables")
    files = tmp_path.glob("results/reference/**/*.*")
    written = [path.relative_to(tmp_path) for path in files if not {"figures", "studies"} & {*path.parts}]
    assert len([path for path in written if "matched" in path.parts]) == 12
    for path in written:
        assert (tmp_path / path).read_bytes() == (ROOT / path).read_bytes(), path
    assert {path.name for path in (tmp_path / "results").iterdir()} == {"reference", "logs"}
    assert planned_jobs(tmp_path, "table2")["train"] == 72


@needs_mirror
def test_todays_code_still_gives_the_committed_numbers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert verify("matched", str(MIRROR))


def test_verify_allows_for_rounding_and_for_nothing_more():
    record = read_record(min(REFERENCE.glob("matched/runs/waveform1/pl-*.jsonl")))
    nearly, far = (
        [replace(run, test_correct=run.test_correct - by) for run in record.runs] for by in (1, 12)
    )
    assert compare(record, nearly)[0]
    assert not compare(record, far)[0]
    assert not compare(record, [replace(run, digest="other") for run in record.runs])[0]
