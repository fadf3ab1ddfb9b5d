"""The committed runs."""

import csv
from dataclasses import replace

import pytest
from benchmarks.verify import compare, verify

from complabel.experiments.records import read_record
from complabel.reproduction.contents import READINGS
from complabel.results.reference import read_tables
from running import MIRROR, ROOT, needs_mirror, planned_jobs, snakemake

REFERENCE = ROOT / "results/reference"


def cells_of(path):
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    return {(row["table"], row["dataset"], row["classes"], row["method"]): row for row in rows}


@pytest.mark.parametrize("reading", READINGS)
def test_every_cell_is_there_in_full(reading):
    folder = REFERENCE / reading
    ours, published = cells_of(folder / "cells.csv"), cells_of(ROOT / "config/published/ishida2017.csv")
    assert {name: row["trials"] for name, row in ours.items()} == {
        n: row["trials"] for n, row in published.items()
    }
    planned = [each for table in read_tables(folder) for cell in table.cells for each in cell.records.items()]
    records = [read_record(folder / path, key) for path, key in planned]
    assert sum(len(record.runs) for record in records) == 7920
    assert {record.header.spec["recipe"]["steps"] for record in records} == {5000}


def test_later_methods_has_its_cells_by_model_and_at_most_two_far_from_the_published():
    with (REFERENCE / "later_methods/cells.csv").open() as file:
        cells = list(csv.DictReader(file))
    names = ["PC", "FWD", "GA", "L-UW", "L-W", "OP", "OP-W"]
    assert list(cells[0]) == ["model", "method", "mean", "std", "trials"]
    expected = [(model, name, trials) for model, trials in (("linear", "5"), ("mlp", "3")) for name in names]
    assert [(cell["model"], cell["method"], cell["trials"]) for cell in cells] == expected
    published = [
        row for row in cells_of(ROOT / "config/published/liu2023.csv").values() if row["dataset"] == "mnist"
    ]
    gaps = [
        float(ours["mean"]) - float(theirs["mean"]) for ours, theirs in zip(cells, published, strict=True)
    ]
    assert sum(abs(gap) > 3 for gap in gaps) <= 2


def test_reference_tables_come_from_the_records_and_never_stand_in_for_a_run(tmp_path):
    snakemake(tmp_path, "reference_tables")
    files = tmp_path.glob("results/reference/**/*.*")
    written = [path.relative_to(tmp_path) for path in files if path.parent.name != "figures"]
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
