"""Never stale and never wasteful, by the jobs of a dry run. The finished run has 2 settings × 2 methods."""

import shutil

import pytest

from pipeline import ROOT, planned_jobs, snakemake, tables, tiny_config

RETABULATE = {"aggregate": 1, "write_tables": 1, "collect": 1, "all": 1}


def edited(change):
    config = tiny_config()
    change(config, config["experiments"]["tiny"])
    return config


def add_method(_, experiment):
    experiment["methods"].append("pl")


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        (lambda _, tiny: tiny["settings"][0].update(train=41), {"split": 1, "draw_labels": 1, "train": 2}),
        (lambda _, tiny: tiny["settings"][0].update(ordinary=9), {"draw_labels": 1, "train": 2}),
        (
            lambda config, _: config.update(methods={"cl": {"training": {"learning_rate": 0.01}}}),
            {"train": 2},
        ),
        (add_method, {"train": 2}),
        (
            lambda _, tiny: tiny["settings"].insert(0, {**tiny["settings"][0], "classes": [7, 8]}),
            {"split": 1, "draw_labels": 1, "train": 2},
        ),
        (lambda _, tiny: tiny.update(title="A new caption.", methods=["ol-cl", "cl"]), {}),
        (lambda config, _: config.update(statistics={"test": "welch"}), {}),
    ],
    ids=["rows", "labels", "one method", "new method", "new row", "caption and order", "t-test"],
)
def test_a_change_reruns_exactly_what_it_affects(finished, change, jobs):
    assert planned_jobs(finished, config=edited(change)) == {**jobs, **RETABULATE}


def test_deleted_data_and_another_core_count_rerun_nothing(finished):
    for folder in ("data", "splits", "labels"):
        shutil.rmtree(finished / "results" / folder)
    assert planned_jobs(finished, "--cores", "7") == {}


def test_fetching_data_again_for_new_cells_leaves_the_finished_ones(finished):
    records = {path: path.stat().st_mtime_ns for path in finished.glob("results/runs/*/*")}
    before = tables(finished)
    for folder in ("data", "splits", "labels"):
        shutil.rmtree(finished / "results" / folder)
    snakemake(finished, config=edited(add_method))
    assert records == {path: path.stat().st_mtime_ns for path in records}
    assert len(list(finished.glob("results/runs/*/*"))) == 6
    assert tables(finished) != before
    assert planned_jobs(finished, config=edited(add_method)) == {}

    shutil.rmtree(finished / ".snakemake")
    snakemake(finished)  # back to the first configuration, whose records are older than the tables
    assert tables(finished) == before


def test_a_deleted_record_alone_is_trained_again(finished):
    next(finished.glob("results/runs/*/*")).unlink()
    assert planned_jobs(finished) == {"train": 1, **RETABULATE}


def test_more_trials_keep_the_finished_blocks(finished):
    config = edited(lambda config, tiny: (config.update(trials_per_job=2), tiny.update(trials=5)))
    assert planned_jobs(finished, config=config) == {"split": 4, "draw_labels": 4, "train": 8, **RETABULATE}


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
    edit("workflow/rules/train.smk", '{log:q}"', '{log:q} "  # a comment')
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
    write(0)
    snakemake(finished, config=config)
    write(1)
    jobs = planned_jobs(finished, config=config)
    assert jobs == {"download": 1, "split": 1, "draw_labels": 1, "train": 2, **RETABULATE}
