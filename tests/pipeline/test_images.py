"""The example of docs/images.md through the real workflow, with a kill in mid-run, and then real images."""

import runpy
import sys
from dataclasses import asdict, replace
from unittest import mock

import numpy as np
import pytest
import torch
import yaml
from scipy.stats import binomtest

import complabel
from complabel.data import builtin
from complabel.data.catalogue import BUILTIN
from complabel.experiments.records import read_record
from complabel.limits import Limits
from complabel.results.describe import table_of
from complabel.results.export import export
from complabel.training.convolutional import NETWORKS
from examples import example
from planning import dataset_of, plan_of, trained
from running import MIRROR, snakemake

# Added to the example's method: dropout, a draw from each other generator, and one kill -9.
KILLED = """

import os, pathlib, random, signal
import numpy as np
import complabel
from complabel.training import checkpoints


class Killed(Taught):
    def __init__(self, training, pull):
        super().__init__(training, pull)
        training.model.features.append(nn.Dropout(0.2))
        self.rng, self.noise = training.rng, lambda: random.random() + np.random.rand()

    def loss(self, model, batch):
        if pathlib.Path("kill").exists():
            checkpoints.SECONDS = 0 if batch.step <= 4 else 1000
        if pathlib.Path("kill").exists() and batch.step == 6:
            os.remove("kill")
            os.kill(os.getpid(), signal.SIGKILL)
        return super().loss(model, batch) * (self.noise() + self.rng.random())
"""


@pytest.fixture
def config(tmp_path, monkeypatch):
    for number, name in enumerate(["save.py", "taught.py"]):
        (tmp_path / name).write_text(example("docs/images.md", "python", number), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "taught", raising=False)
    runpy.run_path("save.py")
    return yaml.safe_load(example("docs/images.md", "yaml"))


def test_the_example_learns_and_what_it_keeps_gives_the_tables_number(config, tmp_path):
    config["experiments"]["pictures"] |= {"methods": ["taught"], "trials": 1}
    config["experiments"]["pictures"]["keep"] = ["weights", "splits"]
    plan = plan_of(config)
    accuracy = trained(plan, "pictures", tmp_path).cells[0].mean
    assert accuracy > 60

    data = {"pictures": lambda: dataset_of(plan.data("pictures"))}
    export(asdict(table_of(plan, "pictures")), tmp_path, ["weights", "splits"], data, tmp_path / "kept")
    kept, teacher = np.load(*tmp_path.glob("kept/*/*.npz")), NETWORKS["resnet18"]((1, 8, 8), 10, 8, False)
    teacher.load_state_dict(
        {name: torch.tensor(kept[f"weights/method/teacher/{name}"]) for name in teacher.state_dict()}
    )
    x = torch.tensor((kept["test_x"].reshape(-1, 64) - kept["centre"]) / kept["scale"]).view(-1, 1, 8, 8)
    assert 100 * np.mean(teacher.eval()(x).argmax(1).numpy() == kept["test_classes"]) == pytest.approx(
        accuracy
    )
    network, images = complabel.load_network(*tmp_path.glob("kept/*/*.npz")), np.load("pictures.npz")["X"]
    assert np.array_equal(network.predict(images[kept["test_rows"]]), kept["classes"][teacher(x).argmax(1)])
    with pytest.raises(complabel.ComplabelError, match="shape"):
        network.predict(images.reshape(-1, 4, 16))


def test_a_killed_run_resumes_to_the_record_of_an_unbroken_one(config, tmp_path):
    with (tmp_path / "taught.py").open("a") as file:
        file.write(KILLED)
    config["methods"]["taught"]["risk"] = "taught:Killed"
    config["experiments"]["pictures"] |= {"methods": ["taught"], "trials": 1}
    config["experiments"]["pictures"]["training"] |= {"epochs": 1, "validate_every": 4}
    config["models"]["narrow"]["resources"] = {"runtime": 77}
    trained(plan_of(config), "pictures", tmp_path / "unbroken")
    (tmp_path / "kill").touch()
    # A retry is the same command again, without a second start of Snakemake.
    output = snakemake(tmp_path, "--retries", 1, "--printshellcmds", config=config).stdout
    assert "resuming after step 4" in output and "runtime=77" in output
    records = [read_record(*tmp_path.glob(f"{name}/runs/*/*")) for name in ("unbroken", "results")]
    unbroken, resumed = (asdict(record.runs[0]) | {"seconds": 0} for record in records)
    assert resumed == unbroken and unbroken["status"] == "ok"
    assert "Taught" in (tmp_path / "results/tables/pictures.tex").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.skipif(
    not (MIRROR / "cifar10/data_batch_5.bin").exists(), reason="needs CIFAR-10's training files"
)
def test_resnet18_learns_from_cifar10_within_its_memory(tmp_path):
    entry = BUILTIN["cifar10"]
    entry = replace(entry, files=entry.files[:5], facts=replace(entry.facts, test_counts=None))
    with mock.patch.dict(BUILTIN, cifar10=entry):
        dataset = builtin.obtain("cifar10", str(MIRROR), Limits())
    np.savez(tmp_path / "cifar.npz", X=dataset.features.reshape(-1, 3, 32, 32), y=dataset.labels)
    experiment = {
        "model": "resnet18",
        "methods": ["scl-nl"],
        "search": {"weight_decay": 0},
        "training": {"steps": 200, "batch_size": 32, "augment": ["crop", "flip"], "validation": "none"},
        "trials": 1,
        "settings": [{"dataset": "cifar", "test_share": 0.04, "label_model": {"per_row": 5}}],
    }
    datasets = {"cifar": {"source": "npz", "path": "cifar.npz"}}
    snakemake(tmp_path, config={"run": ["deep"], "datasets": datasets, "experiments": {"deep": experiment}})
    (run,), logs = (
        read_record(*tmp_path.glob("results/runs/*/*")).runs,
        tmp_path.glob("results/logs/**/*.log"),
    )
    assert binomtest(run.test_correct, run.test_count, 0.1, "greater").pvalue < 0.001
    assert max(int(log.read_text().split()[-2]) for log in logs) < 2500
