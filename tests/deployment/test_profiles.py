"""What the profiles would submit, without a scheduler."""

import os
import re
import subprocess

import pytest
import yaml

import running
from complabel.pipeline import placement

PROFILES = running.ROOT / "profiles"


def submissions(folder, profile, *arguments, config=running.TINY):
    """The resources of each `train` job of a dry run. test_slurm.py shows that nothing else is submitted."""
    done = running.snakemake(folder, "--dry-run", "--profile", PROFILES / profile, *arguments, config=config)
    steps = re.findall(r"^ *rule train:.*?resources: (.*?)$", done.stdout, re.MULTILINE | re.DOTALL)
    return [dict(pair.split("=") for pair in resources.split(", ")) for resources in steps]


def test_the_papers_jobs_ask_for_little(tmp_path):
    asked = submissions(tmp_path, "slurm", config={"reading": "matched"})
    assert len(asked) == 176
    for each in asked:
        assert "gpu" not in each
        assert 700 <= int(each["mem_mb"]) <= 2000
        assert 3 < int(each["runtime"]) <= 30


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], {"gpu": "1"}),
        (["--default-resources", "gres=gpu:1"], {"gres": "gpu:1"}),
        pytest.param(["--set-resources", "train:gres=gpu:1"], {"gres": "gpu:1"}, marks=pytest.mark.slow),
    ],
)
def test_a_gpu_submission_asks_for_one_gpu_in_one_way(tmp_path, arguments, expected):
    asked = submissions(tmp_path, "slurm-gpu", *arguments, config=running.tiny_config() | {"engine": "torch"})
    gpus = [{name: each[name] for name in ("gpu", "gres") if name in each} for each in asked]
    assert gpus == [expected] * 4


def test_a_job_of_the_fused_engine_asks_for_no_gpu(tmp_path):
    assert ["gpu" in each for each in submissions(tmp_path, "slurm-gpu")] == [False] * 4


def test_the_gpu_profile_refuses_to_lose_its_device(tmp_path):
    arguments = ["--dry-run", "--profile", PROFILES / "slurm-gpu", "--config", "seed=1"]
    done = running.snakemake(tmp_path, *arguments, check=False)
    assert done.returncode != 0
    assert "add device=cuda to --config" in done.stdout


def test_the_gpu_profile_is_otherwise_the_slurm_profile():
    cpu, gpu = (
        yaml.safe_load((PROFILES / name / "config.yaml").read_text()) for name in ("slurm", "slurm-gpu")
    )
    assert {key: value for key, value in gpu.items() if key not in ("config", "resources")} == cpu


FORGOTTEN = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"


@pytest.mark.parametrize(
    ("squeue", "sacct", "expected"),
    [
        ("echo PENDING", "exit 1", "running"),
        ("echo COMPLETING", "exit 1", "running"),
        ("echo COMPLETED", "exit 1", "success"),
        ("echo NODE_FAIL", "exit 1", "failed"),
        ("echo PREEMPTED", "exit 1", "failed"),
        ("echo 'Unable to contact slurm controller' >&2; exit 1", "exit 1", "running"),
        (FORGOTTEN, "echo COMPLETED", "success"),
        (FORGOTTEN, "echo CANCELLED by 1000", "failed"),
        (FORGOTTEN, "exit 1", "failed"),
    ],
)
def test_the_status_script(tmp_path, squeue, sacct, expected):
    for name, body in {"squeue": squeue, "sacct": sacct}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    script = PROFILES / "cluster-generic/status.sh"
    assert subprocess.check_output([script, "7;cluster"], env=environment, text=True) == expected + "\n"


def test_a_long_run_asks_for_a_bounded_time_and_gpu_jobs_share_no_submission_of_several_cores(tmp_path):
    config = running.tiny_config()
    long = {
        "dataset": "cifar10",
        "train": "all",
        "test": "all",
        "model": "resnet34",
        "training": {"epochs": 200},
    }
    config["experiments"]["tiny"] |= {"methods": ["proden"], "trials": 1, "search": {"weight_decay": 0}}
    config["experiments"]["tiny"]["settings"].append(long)
    arguments = ["--dry-run", "--profile", PROFILES / "slurm-gpu", "--cores", "8"]
    shown = running.snakemake(tmp_path, *arguments, config=config).stdout
    assert max(map(int, re.findall(r"runtime=(\d+)", shown))) == 240
    assert "Group job" not in shown and set(re.findall(r"gpu=(\d+),", shown)) == {"1"}


def test_local_jobs_spread_over_the_gpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [placement.least_used(3) for _ in range(5)] == [0, 1, 2, 0, 1]
