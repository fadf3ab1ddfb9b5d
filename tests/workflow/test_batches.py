"""Packing jobs into batches, and training one, without Snakemake."""

from types import SimpleNamespace

import pytest

from complabel.pipeline import training_stages
from pipeline import TINY, record_times, tiny_config, wiring_of


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("cores", "most"), [(2, 30), (32, 176)])
def test_the_paper_is_packed_once_and_evenly(cores, most):
    batches = wiring_of({}, cores).batches.pending()
    keys = [member.job.key for batch in batches for member in batch.members]
    assert len(keys) == len(set(keys)) == 176
    assert cores <= len(batches) <= most
    share = sum(batch.seconds for batch in batches) / cores
    assert all(batch.seconds <= share or len(batch.members) == 1 for batch in batches)


def test_engines_are_kept_apart_and_a_shared_job_is_trained_once():
    config = tiny_config()
    config["methods"] = {"other": {"risk": "proden"}}
    config["experiments"]["more"] = {**TINY["experiments"]["tiny"], "methods": ["cl", "other"]}
    config["run"].append("more")
    wiring = wiring_of(config)
    engines = [[member.job.spec.engine for member in batch.members] for batch in wiring.batches.pending()]
    assert engines == [["fused"] * 4, ["torch"] * 2]
    assert len(wiring.receipts(wiring.table("more"))) == 2


def test_a_second_attempt_at_a_batch_trains_only_what_is_missing(finished, monkeypatch):
    monkeypatch.chdir(finished)
    for record in list(finished.glob("results/runs/*/*")):
        record.unlink()
    wiring = wiring_of()
    (batch,) = wiring.batches.pending()
    wiring.command = lambda stage, **arguments: arguments
    training_stages.prepare(**wiring.prepare_command(SimpleNamespace(batch=batch.name), ["order.json"]))
    training_stages.train(batch.receipt, "order.json")
    before = record_times(finished)
    lost = finished / batch.members[2].record
    lost.unlink()
    training_stages.train(batch.receipt, "order.json")
    assert [name for name, _ in record_times(finished).items() - before.items()] == [lost.name]
    assert list(wiring_of().batches.named) == [batch.name]
