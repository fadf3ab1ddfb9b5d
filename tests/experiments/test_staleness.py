"""An edit to complabel's own code gives new keys to the jobs that follow it, and an engine that reads it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from complabel.errors import ComplabelError
from complabel.experiments import staleness
from complabel.keys import PACKAGE
from complabel.results.describe import table_of
from planning import plan_of
from running import edit

METHODS = ["pc-sigmoid", "pl", "scl-nl", "op", "mixup", "own"]
CONFIG = {
    "run": ["mine"],
    "methods": {"own": {"risk": "calls_ramp:loss"}},
    "experiments": {
        "mine": {
            "model": "linear",
            "methods": METHODS,
            "trials": 1,
            "training": {"validation": "hits", "steps": 3},
            "search": {"weight_decay": 0},
            "settings": [{"dataset": "digits", "classes": [0, 1, 2], "train": 40, "ordinary": 10, "test": 9}],
        }
    },
}
OWN = "from complabel import ramp_loss\n\ndef loss(scores, labels):\n    return ramp_loss(scores).sum(1)\n"
USUAL = dict.fromkeys(METHODS, "fused") | {"op": "hybrid", "mixup": "plain", "own": "hybrid"}
BY_FORMULAS = dict.fromkeys(METHODS, "hybrid") | {"mixup": "plain"}


def jobs(*overrides):
    staleness.all_edits.cache_clear()
    return dict(zip(METHODS, plan_of(CONFIG, *overrides).jobs_of("mine"), strict=False))


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the source, which planning reads in place of the package."""
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "calls_ramp.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(staleness, "PACKAGE", copy)
    yield copy
    staleness.all_edits.cache_clear()


def test_this_checkout_has_the_code_that_is_listed_as_released():
    cure = "If the golden runs still pass, run `python -m complabel.experiments.staleness`."
    assert json.loads(staleness.RELEASED.read_bytes()) == staleness.listing(), cure


# Runs the stages of some jobs as the rules do, and notes the files that each job loads or calls.
TRACE = """
import json, sys
from pathlib import Path
from complabel.pipeline import training_stages as stages
from complabel.training import engines

engines.warm_up = lambda *_: None  # its runs are thrown away
data, rows, classes, labels = (Path(f"{name}.npz") for name in ("data", "rows", "classes", "labels"))
stages.download(data, {"source": "builtin", "name": "digits"}, "", {})
for job in json.load(sys.stdin):
    called = set()
    def note(frame, event, _):
        if event == "call":
            called.add(frame.f_code.co_filename)
    def run():
        stages.prepare(data, rows, classes, **job["rows"])
        stages.draw_labels(classes, [rows], labels, **job["labels"], reads={})
        stages.train(rows, labels, [classes], [], Path("run.jsonl"), job["spec"], ["weights"], {}, None, None)
    run()  # first without the trace, because importing calls every module
    sys.setprofile(note)
    run()
    sys.setprofile(None)
    loaded = [vars(sys.modules[name]).get("__file__", "") for name in sys.modules if "complabel." in name]
    print(json.dumps([sorted(called), loaded]))
"""
# What a job may run, or only load, although its key does not follow it.
RUN_WITHOUT_EFFECT = {
    "experiments/live.py",
    "data/catalogue.py",
    "experiments/staleness.py",
    "keys.py",
}  # these check or show
LOADED_WITHOUT_EFFECT = {
    *("errors.py", "limits.py", "sections.py", "old_pickles.py"),
    *("data/sources.py", "data/download.py"),
}


def test_a_key_follows_every_file_that_its_job_really_runs(tmp_path, monkeypatch):
    (tmp_path / "calls_ramp.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    images = {"model": "resnet18", "methods": ["crdpll"], "training": {"strong_augment": "flip", "steps": 1}}
    masks = {"methods": ["fwd", "ure-ga"], "label_model": {"per_row": 2}, "training": {"validation": "scel"}}
    variants = [{}, images, masks]
    narrow = {"models": {"resnet18": {"options": {"width": 2}}}}
    planned = [job for each in variants for job in jobs({"experiments": {"mine": each}}, narrow).values()]
    assert {job.spec.engine for job in planned} == {"fused", "hybrid", "torch", "plain"}
    given = [
        {"rows": job.rows_spec, "labels": job.labels_spec, "spec": job.spec.to_json()} for job in planned
    ]
    traces = subprocess.check_output([sys.executable, "-c", TRACE], input=json.dumps(given), text=True)

    followed = {*staleness.followed_files()}
    for job, trace in zip(planned, traces.splitlines(), strict=True):
        called, loaded = (
            {Path(each).relative_to(PACKAGE).as_posix() for each in files if each.startswith(str(PACKAGE))}
            for files in json.loads(trace)
        )
        assert "experiments/splits.py" in called
        by_this_job = {file for file in followed if staleness.follows(job.spec, file)}
        assert called - by_this_job <= RUN_WITHOUT_EFFECT, job.method
        assert loaded - followed <= RUN_WITHOUT_EFFECT | LOADED_WITHOUT_EFFECT


@pytest.mark.parametrize(
    ("file", "engines"),
    [
        ("paper/losses.py", BY_FORMULAS),
        ("methods/surrogates.py", {"scl-nl": "hybrid", "op": "hybrid", "mixup": "plain", "own": "hybrid"}),
        ("training/loop.py", dict.fromkeys(METHODS, "plain")),
        ("training/recipe.py", USUAL),
        ("labels/draws.py", USUAL),
        ("a_new_file.py", USUAL),
        ("training/fused/slopes.py", {name: USUAL[name] for name in METHODS if name != "mixup"}),
        ("training/convolutional.py", {"own": "hybrid"}),
        ("tables/columns.py", {}),  # the rows of digits have a pin
        ("results/caption.py", {}),
    ],
)
def test_an_edit_reaches_the_jobs_that_follow_its_file(package, file, engines):
    before = jobs()
    with (package / file).open("a") as code:
        code.write("EDITED = True\n")
    changed = {name: job.spec.engine for name, job in jobs().items() if job.key != before[name].key}
    assert changed == engines


def test_an_edited_validation_score_is_computed_by_an_engine_that_reads_it(package):
    edit(package / "paper/losses.py", "(1 - torch.sign(z)) / 2", "(z <= 0) * 1.0")
    job = jobs({"experiments": {"mine": {"training": {"validation": "zero-one"}}}})["pl"]
    assert (job.spec.engine, job.spec.edited_names) == ("torch", ["paper/losses.py"])


def test_an_edited_reader_reads_a_users_file_again(package, tmp_path):
    (tmp_path / "mine.csv").write_text("x,y\n" + "".join(f"{row / 7},{row % 3}\n" for row in range(200)))
    own = {"datasets": {"own": {"source": "csv", "path": "mine.csv", "target": "y"}}}
    rows = "experiments: {mine: {settings: [{dataset: own, test_share: 0.2}]}}"
    before = jobs(own, rows)["pl"]
    edit(package / "data/own_table.py", "features = np.", "features = 2 * np.")
    after = jobs(own, rows)["pl"]
    assert after.key != before.key and after.data.file != before.data.file


def test_comments_and_docstrings_are_no_edits(package):
    edit(package / "paper/losses.py", '"""Eq. 13."""', '"""The logistic function, mirrored."""  # Eq. 13')
    assert not any(job.spec.edits for job in jobs().values())


def test_an_engine_that_would_ignore_the_edit_is_refused_and_the_caption_names_it(package):
    edit(package / "paper/losses.py", "sigmoid(-z)", "sigmoid(-5 * z)")
    with pytest.raises(ComplabelError, match=r"fused engine would ignore your edit of paper/losses\.py"):
        jobs({"engine": "fused"})
    plan = plan_of(CONFIG)
    assert "pc-sigmoid uses your edit of paper/losses.py, on the hybrid engine" in plan.notes()
    assert "The training used an edited paper/losses.py." in table_of(plan, "mine").remarks


def test_an_edit_during_a_run_stops_the_jobs_that_were_planned_before_it(package):
    spec = jobs()["pc-sigmoid"].spec
    edit(package / "paper/losses.py", "sigmoid(-z)", "sigmoid(z)")
    staleness.all_edits.cache_clear()
    with pytest.raises(ComplabelError, match=r"paper/losses\.py changed during this run"):
        staleness.require_unchanged(staleness.edits_of(spec), spec.edits)
