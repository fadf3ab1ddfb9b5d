"""Never stale and never wasteful. The finished run has 2 settings × 2 methods."""

import json
import os
import shutil
from contextlib import chdir

import pytest

from pipeline import (
    ROOT,
    jobs_to_train,
    planned_jobs,
    record_times,
    snakemake,
    tables,
    tiny_config,
    wiring_of,
)

RETABULATE = {"aggregate": 1, "table": 1, "collect": 1, "all": 1}


def edited(change):
    config = tiny_config()
    change(config, config["experiments"]["tiny"])
    return config


def add_method(_, experiment):
    experiment["methods"].append("pl")


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        (lambda _, tiny: tiny["settings"][0].update(train=41), 2),
        (lambda _, tiny: tiny["settings"][0].update(ordinary=9), 2),
        (
            lambda config, _: config.update(methods={"cl": {"training": {"learning_rate": 0.01}}}),
            2,
        ),
        (add_method, 2),
        (
            lambda _, tiny: tiny["settings"].insert(0, {**tiny["settings"][0], "classes": [7, 8]}),
            2,
        ),
        (lambda _, tiny: tiny.update(title="A new caption.", methods=["ol-cl", "cl"]), 0),
        (lambda config, _: config.update(statistics={"test": "welch"}), 0),
    ],
    ids=["rows", "labels", "one method", "new method", "new row", "caption and order", "t-test"],
)
def test_a_change_trains_exactly_what_it_affects(finished, change, jobs):
    assert jobs_to_train(finished, edited(change)) == jobs


def test_a_new_caption_rewrites_the_table_even_as_a_target_of_its_own(with_state):
    config = edited(lambda _, tiny: tiny.update(title="A new caption."))
    assert planned_jobs(with_state, "results/tables/tiny.tex", config=config) == {"aggregate": 1, "table": 1}


def test_a_copy_with_any_timestamps_or_without_data_trains_nothing(finished):
    for age, path in enumerate(sorted(finished.rglob("*.*"))):  # data are now newest, and tables oldest
        os.utime(path, (2e9 - 9 * age,) * 2)
    assert planned_jobs(finished, "--cores", "7") == RETABULATE
    shutil.rmtree(finished / "results/data")
    assert jobs_to_train(finished) == 0


def test_data_that_an_earlier_release_fetched_is_kept(with_state):
    noted = {path: json.loads(path.read_text()) for path in with_state.glob(".snakemake/metadata/*")}
    (path,) = (path for path, entry in noted.items() if entry["rule"] == "download")
    path.write_text(json.dumps(noted[path] | {"params": ["['/old/python', 'download']"]}))
    assert planned_jobs(with_state, config=edited(add_method)).keys().isdisjoint({"download"})


def test_deleted_tables_are_rebuilt_without_training(unbroken, finished):
    before = record_times(finished)
    for name in ("cells.csv", "tiny.md"):
        (finished / "results/tables" / name).unlink()
    snakemake(finished)
    assert (tables(finished), record_times(finished)) == (tables(unbroken), before)


def test_forceall_trains_again_and_touch_does_not(unbroken, with_state):
    before = record_times(with_state)
    snakemake(with_state, "--touch", "--forceall")
    assert record_times(with_state) == before
    snakemake(with_state, "--forceall")
    after = record_times(with_state)
    assert after.keys() == before.keys() and not after.items() & before.items()
    assert tables(with_state) == tables(unbroken)


def test_forcerun_reruns_its_rule_and_what_follows(with_state):
    assert planned_jobs(with_state, "--forcerun", "train") == {"train": 4, **RETABULATE}


@pytest.mark.slow
def test_other_flags_after_a_finished_run(with_state):
    assert planned_jobs(with_state, "--forcerun", "table") == {"table": 1, "all": 1}
    assert planned_jobs(with_state, "--forcerun", "download") == {"download": 1, "train": 4, **RETABULATE}
    record = next(with_state.glob("results/runs/*/*")).relative_to(with_state)
    assert "again, delete it" in snakemake(with_state, "--forcerun", record, check=False).stdout
    assert "results/tables/tiny.tex" in snakemake(with_state, "--summary").stdout


@pytest.mark.parametrize("flag", ["--rulegraph", "--report"])
def test_the_graph_and_the_report_show_the_whole_story(with_state, flag):
    shown = snakemake(with_state, flag).stdout
    if flag == "--report":
        assert "Missing metadata" not in shown
        shown = (with_state / "report.html").read_text(encoding="utf-8")
    assert all(f'"{rule}"' in shown for rule in ("download", "prepare", "train", "aggregate", "table"))


def test_fetching_data_again_for_new_cells_leaves_the_finished_ones(with_state):
    records, before = record_times(with_state), tables(with_state)
    shutil.rmtree(with_state / "results/data")
    output = snakemake(with_state, config=edited(add_method)).stdout
    assert "2 of 2 jobs trained, 7 of 7 steps" in output
    assert records.items() < record_times(with_state).items()
    assert tables(with_state) != before

    shutil.rmtree(with_state / ".snakemake")
    snakemake(with_state)  # back to the first configuration, whose records are older than the tables
    assert tables(with_state) == before


def test_a_deleted_record_alone_is_trained_again(with_state):
    next(with_state.glob("results/runs/*/*")).unlink()
    assert planned_jobs(with_state) == {"train": 1, **RETABULATE}


def test_more_trials_keep_the_finished_blocks(finished):
    config = edited(lambda config, tiny: (config.update(trials_per_job=2), tiny.update(trials=5)))
    assert jobs_to_train(finished, config) == 8


@pytest.mark.slow
def test_comments_retrain_nothing_and_a_new_version_retrains_all(finished, tmp_path):
    root = tmp_path / "clone"
    for part in ("src", "workflow", "config", "envs", "profiles"):
        shutil.copytree(ROOT / part, root / part, ignore=shutil.ignore_patterns("*.nb?"))
    shutil.copy(ROOT / "Snakefile", root)

    def edit(name, old, new):
        text = (root / name).read_text(encoding="utf-8")
        assert old in text
        (root / name).write_text(text.replace(old, new, 1), encoding="utf-8")

    edit("src/complabel/training/fused_engine/descent.py", '"""', '# A comment.\n\n"""Reworded. ')
    edit("Snakefile", '{log:q}"', '{log:q} "  # a comment')
    assert planned_jobs(finished, root=root) == {}
    edit("src/complabel/results/tables/table_files.py", "RENDERERS =", "NEW = 1\nRENDERERS =")
    assert planned_jobs(finished, root=root) == RETABULATE
    edit("src/complabel/experiments/numerics.py", 'TRAINING = "', 'TRAINING = "2')
    assert planned_jobs(finished, root=root)["train"] == 4


def test_changed_data_retrains_only_its_own_cells(finished):
    def write(shift):
        rows = [f"{i + shift},{i % 3}" for i in range(180)]
        (finished / "mine.csv").write_text("\n".join(["x,kind", *rows]))

    config = tiny_config()
    config["datasets"] = {"mine": {"source": "csv", "path": "mine.csv", "target": "kind"}}
    config["experiments"]["tiny"]["settings"].append(
        {"dataset": "mine", "train": 40, "ordinary": 10, "test": 20}
    )

    def keys():
        with chdir(finished):
            return {each.job.key for batch in wiring_of(config).batches.pending() for each in batch.members}

    write(0)
    first = keys()
    write(1)
    assert len(first) == len(keys()) == 2 and not first & keys()
