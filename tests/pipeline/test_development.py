"""What a researcher does with one experiment: watch it, debug it, and take its results out."""

import json
import shutil
import struct
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from sklearn.datasets import load_digits
from sklearn.metrics import balanced_accuracy_score, f1_score
from tensorboardX.proto.event_pb2 import Event

import complabel
import planning
from complabel import ComplabelError
from complabel.config.loading import with_shipped
from complabel.pipeline.wiring import Wiring
from complabel.results.describe import table_of
from complabel.results.export import export
from complabel.results.figures import table_figure
from complabel.results.reference import read_tables
from complabel.results.summary import summarise
from planning import dataset_of, plan_of
from running import ROOT, jobs_to_train, planned_jobs, snakemake

TAUGHT = """
import copy, os, complabel

class Taught(complabel.Objective):
    def __init__(self, training, pull):
        self.teacher = copy.deepcopy(training.model).requires_grad_(False)
        self.pull, self.scale, self.shift = pull, 1.0, None
        print("a teacher of", training.model.head.in_features, "features")

    def loss(self, model, batch):
        if os.environ.get("STOP"):
            breakpoint()
        scores = model.head(model.features(batch.x))
        self.log(confident=scores.softmax(1).amax(1) > 0.5, number=batch.step)
        return -scores.log_softmax(1).masked_fill(batch.ruled_out, -1e9).logsumexp(1)

    def after_step(self, model, batch):
        for slow, fast in zip(self.teacher.parameters(), model.parameters()):
            slow.lerp_(fast, self.pull)
        self.scale, self.shift = 1 + batch.step / 10, -model(batch.x).mean(0)

    def predict(self, model, x):
        return self.scale * self.teacher(x) + (0 if self.shift is None else self.shift)
"""
METRICS = ("balanced-accuracy", "macro-f1", "seconds")
MINE = {
    "model": "narrow",
    "methods": ["taught", "cpe-f", "fwd"],
    "training": {"steps": 30, "validate_every": 5},
    "search": {"weight_decay": [1e-4, 1e-2], "learning_rate": 0.02},
    "trials": 2,
    "settings": [{"dataset": "digits", "classes": [3, 5, 8], "train": [120, 60, 20], "test": 40}],
}
KEEP = ["curves", "predictions", "weights", "splits", "tensorboard"]
CONFIG = {
    "run": ["mine"],
    "engine": "plain",
    "models": {"narrow": {"kind": "mlp", "hidden": 12}},
    "methods": {
        "taught": {"risk": "teaching:Taught", "takes_masks": True, "options": {"pull": 0.3}},
        "long": {"risk": "pl", "training": {"epochs": 9}},
    },
    "experiments": {"mine": MINE | {"keep": KEEP}, **{name: MINE | {"metric": name} for name in METRICS}},
}
DIGITS = load_digits()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("research")
    (folder / "teaching.py").write_text(TAUGHT)
    assert planned_jobs(folder, config=CONFIG)["train"] == 3  # one for each method, whatever it keeps
    snakemake(folder, config=CONFIG)
    assert jobs_to_train(folder, CONFIG | {"run": list(METRICS)}) == 0
    snakemake(folder, config=CONFIG | {"run": ["mine", *METRICS]})
    return folder


@pytest.fixture
def here(trained, monkeypatch):
    monkeypatch.chdir(trained)
    monkeypatch.delitem(sys.modules, "teaching", raising=False)
    return trained


def trials_of(table):
    trials = pd.read_csv("results/tables/trials.csv")
    return trials[trials["table"] == table].set_index(["method", "trial"])


def kept_files():
    index = json.loads(Path("results/details/mine/index.json").read_text())
    assert len(index) == 6
    return {(each["method"], each["trial"]): f"results/details/mine/{each['file']}" for each in index}


def test_a_trial_in_this_process_gives_the_recorded_number_and_writes_no_record(here):
    before = sorted(here.glob("results/**/*"))
    for method, label in (("taught", "taught"), ("cpe-f", "CPE-F")):
        result = complabel.train_trial("tiny.yaml", "mine", method, trial=1)
        assert result.accuracy == pytest.approx(trials_of("mine").loc[(label, 1), "value"])
        assert result.curves.loc[result.chosen["step"], "test_accuracy"] == pytest.approx(result.accuracy)
    assert sorted(here.glob("results/**/*")) == before


def test_overrides_fix_what_the_configuration_searches_or_states(here):
    result = complabel.train_trial(
        "tiny.yaml", "mine", "taught", steps=10, weight_decay=0.5, pull=1, model="linear"
    )
    assert (result.chosen["weight_decay"], result.method.pull, list(result.curves.index)) == (0.5, 1, [5, 10])
    assert list(result.curves["number"]) == [3, 8]  # the means of the steps 1-5 and 6-10
    assert result.network(torch.zeros(1, 64)).shape == (1, 3) and result.network.head.in_features == 64


def test_a_number_of_steps_replaces_the_methods_own_epochs(here, tmp_path):
    config = CONFIG | {"experiments": {"mine": MINE | {"methods": ["long"]}}}
    (path := tmp_path / "long.yaml").write_text(yaml.safe_dump(config))
    assert complabel.train_trial(path, "mine", "long", steps=7).curves.index.max() == 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"experiment": "nine"}, "did you mean mine"),
        ({"method": "pl"}, "unknown method 'pl'"),
        ({"setting": 1}, "from 0 to 0"),
        ({"trial": 2}, "no trial 2"),
        ({"learnin_rate": 1}, "did you mean learning_rate"),
        ({"configfile": "absent.yaml"}, "no configuration file"),
    ],
)
def test_a_faulty_call_is_named(here, arguments, message):
    with pytest.raises(ComplabelError, match=message):
        complabel.train_trial(
            **{"configfile": "tiny.yaml", "experiment": "mine", "method": "fwd"} | arguments
        )


def test_a_debugger_stops_inside_a_loss(here, monkeypatch):
    monkeypatch.setenv("STOP", "1")
    script = "import complabel; complabel.train_trial('tiny.yaml', 'mine', 'taught', steps=1, weight_decay=0)"
    commands = "p 'rows', len(batch.x), self.pull\ncontinue\n"
    done = subprocess.run([sys.executable, "-c", script], input=commands, capture_output=True, text=True)
    assert done.returncode == 0 and "('rows', 100, 0.3)" in done.stdout, done.stderr


def events_in(folder):
    """Each event is framed by its length and two checksums."""
    content = b"".join(path.read_bytes() for path in sorted(folder.iterdir()))
    while content:
        (size,) = struct.unpack("<Q", content[:8])
        event, content = Event.FromString(content[12 : 12 + size]), content[16 + size :]
        yield from ((value.tag, event.step, value.simple_value) for value in event.summary.value)


def test_logged_values_reach_the_live_files_the_curves_and_tensorboard(here):
    expected = [("number", step, step - 2) for step in range(5, 31, 5)]
    (live,) = here.glob("results/live/digits/taught-*")
    growing = pd.read_csv(live / "trial-1-decay-0.01.csv")
    assert list(growing) == ["step", "training_loss", "validation", "confident", "number"]
    curves = pd.read_csv("results/details/mine/curves.csv").set_index("method")
    assert list(curves.loc["taught", "number"]) == 2 * list(growing["number"]) == 2 * [*range(3, 30, 5)]
    assert curves.loc["FWD", "number"].isna().all() and curves.loc["taught", "confident"].between(0, 1).all()
    for folder in (live / "trial-1-decay-0.01", *here.glob("results/details/mine/tensorboard/*/taught-0")):
        assert [event for event in events_in(folder) if event[0] == "number"] == expected
    (log,) = here.glob("results/logs/train/digits/taught-*.log")
    assert "a teacher of 12 features" in log.read_text()


def test_the_other_metrics_are_scikit_learns_on_the_kept_predictions(here):
    for place, path in kept_files().items():
        true, predicted = (np.load(path)[name] for name in ("test_classes", "predictions"))
        theirs = balanced_accuracy_score(true, predicted), f1_score(true, predicted, average="macro")
        ours = [trials_of(name).loc[place, "value"] / 100 for name in METRICS[:2]]
        assert ours == pytest.approx(theirs, abs=1e-7)
    assert "Macro-F1 on the test rows" in (here / "results/tables/macro-f1.tex").read_text()


def test_the_shortest_time_is_bold(here):
    cells = pd.read_csv("results/tables/seconds.csv")
    assert list(cells["bold"]) == list(cells["mean"] == cells["mean"].min())
    assert "The time is that of the plain engine." in (here / "results/tables/seconds.md").read_text()


def test_all_runs_come_as_one_frame_that_the_trials_join(here):
    runs = complabel.load_runs("results")
    assert len(runs) == 12 and {*runs["method"]} == {"taught", "cpe-f", "fwd"}
    assert {*runs["learning_rate"]} == {0.02} and {*runs["pull"].dropna()} == {0.3}
    joined = trials_of("mine").reset_index().merge(runs, on=["record", "trial"])
    is_selected = (joined["value"] - joined["accuracy"]).abs() < 1e-5
    assert list(is_selected.groupby([joined["record"], joined["trial"]]).any()) == [True] * 6
    with pytest.raises(ComplabelError, match="no records in"):
        complabel.load_runs(here)


def test_a_loaded_network_gives_its_tables_number_from_raw_rows(here):
    for place, path in kept_files().items():
        rows, network = np.load(path)["test_rows"], complabel.load_network(path)
        accuracy = 100 * np.mean(network.predict(DIGITS.data[rows]) == DIGITS.target[rows].astype(str))
        assert accuracy == pytest.approx(trials_of("mine").loc[place, "value"])
    for x, message in ((DIGITS.data[:, :9], r"shape \[64\], not \[9\]"), (np.full((1, 64), np.nan), "a gap")):
        with pytest.raises(ComplabelError, match=message):
            network.predict(x)


def test_a_network_is_refused_if_its_code_has_changed_or_is_a_packages(here, tmp_path, monkeypatch):
    arrays = dict(np.load(kept_files()["taught", 0]))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "teaching.py").write_text(TAUGHT.replace("self.scale * self", "-self.scale * self"))
    about = arrays["network/about"].item()
    for changes, message in (
        ({}, "does not score as it did"),
        ({"network/about": about.replace("teaching:Taught", "subprocess:Popen")}, "would call subprocess"),
        ({"network/about": about.replace('"format": 1', '"format": 2')}, "needs a newer"),
    ):
        np.savez("changed.npz", **arrays | changes)
        with pytest.raises(ComplabelError, match=message):
            complabel.load_network("changed.npz")


def test_records_stay_in_use_under_an_old_name(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")
    for path in list(folder.glob("results/runs/*/taught-*")):
        path.rename(path.with_name(path.name.replace("taught-", "own-")))
    assert jobs_to_train(folder, CONFIG) == 0


@pytest.mark.parametrize(
    ("model", "method"), [("d-3-1", "pc"), ("d-3-K", "op"), ("narrow", "cpe-i"), ("linear", "cpe-t")]
)
def test_every_engines_network_loads(tmp_path, model, method):
    mine = MINE | {"model": model, "methods": [method], "trials": 1, "keep": ["weights"]}
    plan = plan_of(CONFIG | {"engine": "auto", "experiments": {"mine": mine}})
    accuracy = planning.trained(plan, "mine", tmp_path).cells[0].mean
    data = {"digits": lambda: dataset_of(plan.data("digits"))}
    export(asdict(table_of(plan, "mine")), tmp_path, ["weights", "splits"], data, tmp_path / "kept")
    (path,) = tmp_path.glob("kept/*/*.npz")
    rows = np.load(path)["test_rows"]
    is_right = complabel.load_network(path).predict(DIGITS.images[rows]) == DIGITS.target[rows].astype(str)
    assert 100 * is_right.mean() == pytest.approx(accuracy)


def test_a_record_without_the_metric_names_the_cure():
    folder = ROOT / "results/reference/matched"
    with pytest.raises(ComplabelError, match=r"from before macro-f1 was noted.* Add --forcerun train"):
        summarise(replace(read_tables(folder)[0], metric="macro-f1"), folder)


@pytest.mark.parametrize(
    ("values", "scale"),
    [([0, 0.01, 0.1, 1], "symlog"), ([0.01, 0.1, 1], "log"), ([0, 0.05, 0.1, 1], "linear")],
)
def test_powers_of_ten_get_a_logarithmic_axis(tmp_path, values, scale):
    methods = {f"m{at}": {"risk": "pl", "search": {"weight_decay": each}} for at, each in enumerate(values)}
    mine = MINE | {"model": "linear", "methods": list(methods)}
    plan = plan_of({"run": ["mine"], "methods": methods, "experiments": {"mine": mine}})
    assert table_figure(planning.trained(plan, "mine", tmp_path)).axes[0].get_xscale() == scale


def test_a_cluster_job_keeps_what_an_experiment_outside_its_run_wants(here):
    workflow = SimpleNamespace(
        is_main_process=False, dag_settings=SimpleNamespace(forceall=False, forcerun=())
    )
    plan = Wiring(workflow, with_shipped(CONFIG | {"run": ["seconds"]})).plan
    assert {job.keep for job in plan.jobs_of("seconds")} == {frozenset(KEEP) - {"splits"}}


def test_a_table_with_curves_follows_its_configuration_in_one_run(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")
    renamed = {"mine": CONFIG["experiments"]["mine"] | {"title": "Another title."}}
    snakemake(folder, config=CONFIG | {"experiments": renamed})
    assert "Another title." in (folder / "results/tables/mine.tex").read_text()
