"""Never stale and never wasteful. The finished run has 2 settings × 2 methods."""

import base64
import csv
import json
import os
import py_compile
import re
import shutil
import time

import numpy as np
import pytest
import torch

from loopback import serve
from planning import plan_of
from running import clone, edit, jobs_to_train, planned_jobs, record_times, snakemake, tables, tiny_config

RETABULATE = {"aggregate": 1, "table": 1, "collect": 1, "all": 1}
RETRAIN = {"prepare": 2, "draw_labels": 2, "train": 4, **RETABULATE}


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
    def records():  # they hold their seconds, so no two trainings give the same bytes
        return {path.name: path.read_bytes() for path in with_state.glob("results/runs/*/*")}

    before = records()
    snakemake(with_state, "--touch", "--forceall")
    assert records() == before
    snakemake(with_state, "--forceall")
    after = records()
    assert after.keys() == before.keys() and after != before
    assert tables(with_state) == tables(unbroken)


def test_forcerun_reruns_its_rule_and_what_follows(with_state):
    assert planned_jobs(with_state, "--forcerun", "train") == RETRAIN


@pytest.mark.slow
def test_other_flags_after_a_finished_run(with_state):
    assert planned_jobs(with_state, "--forcerun", "table") == {"table": 1, "all": 1}
    assert planned_jobs(with_state, "--forcerun", "download") == {"download": 1, **RETRAIN}
    assert planned_jobs(with_state, "--forcerun", "prepare") == RETRAIN
    assert planned_jobs(with_state, "--rerun-triggers", "mtime", "params", "input", "code") == {}


def test_a_record_is_an_output_like_any_other(unbroken, with_state):
    before = record_times(with_state)
    record = min(with_state.glob("results/runs/*/*")).relative_to(with_state)
    assert str(record) in snakemake(with_state, "--summary").stdout
    snakemake(with_state, "--forcerun", record)
    assert {name for name, _ in record_times(with_state).items() - before.items()} == {record.name}
    assert tables(with_state) == tables(unbroken)

    snakemake(with_state, "--delete-all-output")
    assert not record_times(with_state)
    snakemake(with_state, record, "--config", "run=table2")  # its experiment need not be in `run`
    assert list(record_times(with_state)) == [record.name]


def with_another(config, tiny):
    config["experiments"]["other"] = {**tiny, "methods": ["pl"]}
    config["run"].append("other")


def test_an_experiment_built_by_name_renews_the_list_of_cells_and_leaves_the_others(with_state):
    config, before = edited(with_another), record_times(with_state)
    snakemake(with_state, "other", config=config)
    lines = tables(with_state)["cells.csv"].decode().splitlines()
    assert [line.partition(",")[0] for line in lines[1:]] == ["tiny"] * 4 + ["other"] * 2
    snakemake(with_state, "other", "--delete-all-output", config=config)
    assert record_times(with_state) == before


@pytest.mark.parametrize("flag", ["--rulegraph", "--report"])
def test_the_graph_and_the_report_show_the_whole_story(with_state, flag):
    shown = snakemake(with_state, flag).stdout
    if flag == "--report":
        assert "Missing metadata" not in shown
        shown = (with_state / "report.html").read_text(encoding="utf-8")
    assert all(
        f'"{rule}"' in shown for rule in ("download", "prepare", "draw_labels", "train", "aggregate", "table")
    )


def test_fetching_data_again_for_new_cells_leaves_the_finished_ones(with_state):
    records, before = record_times(with_state), tables(with_state)
    shutil.rmtree(with_state / "results/data")
    snakemake(with_state, config=edited(add_method))
    assert records.items() < record_times(with_state).items()
    assert tables(with_state) != before

    shutil.rmtree(with_state / ".snakemake")
    snakemake(with_state)  # back to the first configuration, whose records are older than the tables
    assert tables(with_state) == before


def test_a_deleted_record_alone_is_trained_again(with_state):
    next(with_state.glob("results/runs/*/*")).unlink()
    assert jobs_to_train(with_state) == 1


def test_a_new_decay_trains_only_its_own_runs(with_state):
    config = edited(lambda _, tiny: tiny.update(search={"weight_decay": [1e-4, 0.5]}))
    old = {line for path in with_state.glob("results/runs/*/*") for line in path.read_text().splitlines()}
    known = record_times(with_state)
    snakemake(with_state, config=config)
    new = [path for path in with_state.glob("results/runs/*/*") if path.name not in known]
    runs = [line for path in new for line in path.read_text().splitlines()[1:]]
    assert [line in old for line in runs] == [True, False] * 8  # down to their seconds


def test_details_can_be_asked_for_later_and_a_damaged_file_is_named(finished):
    def keeping(*kept):
        return edited(lambda _, tiny: tiny.update(methods=["cl"], keep=list(kept)))

    before, folder = record_times(finished), finished / "results/details/tiny"
    snakemake(finished, config=keeping("predictions"))
    shutil.rmtree(finished / ".snakemake")
    snakemake(finished, config=keeping("predictions", "weights"))
    assert "weights/first_weights" in np.load(next(folder.glob("*/cl-0.npz")))
    assert record_times(finished) == before

    details = next(finished.glob("results/runs/*/*.details.npz"))
    details.write_bytes(details.read_bytes()[:-40])
    failed = snakemake(finished, config=keeping("weights"), check=False).stdout
    assert f"{details.name} is damaged" in failed and "Traceback" not in failed


def test_more_trials_keep_the_finished_blocks(finished):
    config = edited(lambda config, tiny: (config.update(trials_per_job=2), tiny.update(trials=5)))
    assert jobs_to_train(finished, config) == 8


@pytest.mark.slow
def test_comments_retrain_nothing_and_a_new_version_retrains_all(finished, tmp_path):
    root = clone(tmp_path / "clone")
    package = root / "src/complabel"
    snakemake(finished, root=root)
    edit(package / "paper/losses.py", '"""', '# A comment.\n\n"""Reworded. ')
    edit(root / "Snakefile", '{log}"', '{log} "  # a comment')
    edit(package / "results/caption.py", "A training row has", "Each training row has")
    assert planned_jobs(finished, root=root) == RETABULATE
    edit(package / "experiments/numerics.py", 'TRAINING = "', 'TRAINING = "2')
    assert planned_jobs(finished, root=root) == RETRAIN


def test_changed_data_retrains_only_its_own_cells(finished):
    def write(shift):
        rows = [f"{i / 7 + shift},{i % 3}" for i in range(180)]
        (finished / "mine.csv").write_text("\n".join(["x,kind", *rows]))

    config = tiny_config()
    config["datasets"] = {"mine": {"source": "csv", "path": "mine.csv", "target": "kind"}}
    config["experiments"]["tiny"]["settings"].append(
        {"dataset": "mine", "train": 40, "ordinary": 10, "test": 20}
    )

    write(0)
    snakemake(finished, config=config)
    write(1)
    assert jobs_to_train(finished, config) == 2


def accuracies(folder, config, **options):
    snakemake(folder, config=config, **options)
    with (folder / "results/tables/cells.csv").open(encoding="utf-8") as cells:
        return {cell["method"]: float(cell["mean"]) for cell in csv.DictReader(cells)}


def test_a_flipped_factor_changes_the_table_until_it_is_undone(tmp_path):
    root, folder, config = clone(tmp_path / "clone"), tmp_path / "run", tiny_config()
    tiny, formulas = config["experiments"]["tiny"], root / "src/complabel/paper/constants.py"
    tiny.update(methods=["cl"], settings=tiny["settings"][:1], training={"learning_rate": 0.05})
    before, records = accuracies(folder, config, root=root), record_times(folder)

    stamp = formulas.stat()
    edit(formulas, "alpha) * (n_classes", "alpha) *-(n_classes")
    os.utime(formulas, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))  # with its size and its time as they were
    assert accuracies(folder, config, root=root)["CL"] < before["CL"] - 20
    assert b"edited paper/constants.py" in tables(folder)["tiny.md"]
    (new,) = record_times(folder).items() - records.items()

    edit(formulas, "alpha) *-(n_classes", "alpha) * (n_classes")
    assert accuracies(folder, config, root=root) == before
    assert record_times(folder).items() == {*records.items(), new}


OWN_LOSS = """
def loss(scores, labels):
    with open("sign.txt") as file:
        sign = +float(file.read())
    return sign * scores.softmax(1).gather(1, labels[:, None]).squeeze(1)
"""


def test_a_users_code_runs_as_it_was_hashed_and_reads_only_what_is_listed(tmp_path):
    config = tiny_config() | {"methods": {"own": {"risk": "signed:loss"}}}
    tiny, code = config["experiments"]["tiny"], tmp_path / "signed.py"
    tiny.update(methods=["own"], settings=tiny["settings"][:1], training={"learning_rate": 0.05})
    code.write_text(OWN_LOSS)
    (tmp_path / "sign.txt").write_text("1")
    assert "reads: {signed: [sign.txt]}" in snakemake(tmp_path, config=config, check=False).stdout
    assert not record_times(tmp_path)

    config["reads"] = {"signed": "sign.txt"}
    py_compile.compile(code)  # as the user's own `import signed` would
    stamp = code.stat()
    edit(code, "+float", "-float")
    os.utime(code, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert accuracies(tmp_path, config)["own"] < 50  # it learns to predict the ruled-out classes
    (tmp_path / "sign.txt").write_text("-1")
    assert jobs_to_train(tmp_path, config) == 1


@pytest.mark.parametrize("ahead", [-9999, 9999])
def test_a_co_authors_results_leave_my_tables_as_my_configuration_has_them(unbroken, with_state, ahead):
    theirs = with_state / "results"
    for path in (*theirs.glob("tables/*"), *theirs.glob("summaries/*")):
        path.write_text(path.read_text(encoding="utf-8").replace("CL", "XX"), encoding="utf-8")
    for path in theirs.rglob("*.*"):
        os.utime(path, (time.time() + ahead,) * 2)
    snakemake(with_state)
    assert tables(with_state) == tables(unbroken)
    assert planned_jobs(with_state) == {}


def test_no_target_leaves_a_table_of_another_configuration(with_state):
    config = edited(with_another)
    config["experiments"]["other"]["methods"] = ["cl"]
    snakemake(with_state, config=config)
    config["latex"] = {"decimals": 3}
    snakemake(with_state, "tiny", config=config)
    assert re.search(rb"\d\.\d{3}\(", tables(with_state)["other.tex"])

    config["experiments"]["other"]["methods"] = ["pl"]  # which is not trained
    config["experiments"]["tiny"]["title"] = "Retitled."
    assert "results/outdated" in snakemake(with_state, "results/tables/tiny.md", config=config).stdout
    assert {name.partition(".")[0] for name in tables(with_state)} == {"tiny"}
    assert b"Retitled" in tables(with_state)["tiny.tex"]
    assert (with_state / "results/outdated/tables/other.tex").exists()


@pytest.mark.parametrize("flags", [[], pytest.param(["--workflow-profile", "none"], marks=pytest.mark.slow)])
def test_another_profile_removes_no_finished_record(with_state, flags):
    (with_state / "profiles/default").mkdir(parents=True)
    (with_state / "profiles/default/config.yaml").write_text("cores: 2\n")
    before = record_times(with_state)
    snakemake(with_state, *flags, config=edited(add_method))
    assert len(record_times(with_state).items() - before.items()) == 2
    assert before.items() < record_times(with_state).items()


def test_forcing_starts_afresh_and_nothing_in_results_is_executed(with_state):
    class SideEffect:
        def __reduce__(self):
            return open, (str(with_state / "executed"), "w")

    config = edited(lambda config, tiny: tiny.update(methods=["proden"], settings=tiny["settings"][:1]))
    (job,) = plan_of(config).jobs_of("tiny")
    record = with_state / "results" / job.record
    ours = with_state / ".snakemake/unfinished" / f"{record.name}.checkpoint"
    ours.parent.mkdir(exist_ok=True)
    for checkpoint in (ours, record.with_name(ours.name)):
        torch.save(SideEffect(), checkpoint)
    snakemake(with_state, "--forcerun", "train", config=config, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert record.exists() and not (with_state / "executed").exists()


def test_a_mirrors_password_is_used_and_written_nowhere(tmp_path):
    config, asked = edited(lambda _, tiny: tiny["settings"][0].update(dataset="pendigits")), []
    with serve() as server:
        server.on("/pendigits.tra", lambda request: asked.append(request.headers["Authorization"]))
        mirror = server.url.replace("://", "://me:hunter2@")
        flags = ["--printshellcmds", "--config", f"mirror={mirror}"]
        shown = snakemake(tmp_path, "data", *flags, config=config, check=False).stdout
    assert asked[0] == "Basic " + base64.b64encode(b"me:hunter2").decode()
    assert "cannot get PENDIGITS" in shown and "hunter2" not in shown
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()] == []
