"""What the profiles would submit, without a scheduler."""

import os
import subprocess
from types import SimpleNamespace

import pytest
import yaml

import pipeline
from complabel.pipeline.submissions import Submissions

PROFILES = pipeline.ROOT / "profiles"
# Prints what Snakemake would ask the scheduler for, which a dry run does not show for a group.
SPY = """\
import json, sys
from snakemake import cli, jobs

def show(group):
    asked = {name: group.resources.get(name) for name in ("_cores", "mem_mb", "runtime", "gpu")}
    print("SUBMISSION", json.dumps({**asked, "jobs": len(group), "rules": sorted(group.rules)}))

jobs.GroupJob.log_info = show
cli.main(sys.argv[1:])
"""


def submissions(folder, profile, config):
    arguments = ["--dry-run", "--cores", "16", "--profile", PROFILES / profile]
    python, _, _, *options = pipeline.command(folder, *arguments, config=config)
    output = subprocess.check_output([python, "-c", SPY, *options], cwd=folder, text=True)
    lines = [line for line in output.splitlines() if line.startswith("SUBMISSION")]
    return [yaml.safe_load(line.removeprefix("SUBMISSION")) for line in lines]


def test_the_paper_is_tens_of_modest_submissions(tmp_path):
    asked = submissions(tmp_path, "slurm", {"reading": "matched"})
    assert 10 <= len(asked) <= 60
    assert sum(each["jobs"] for each in asked) == 176
    for each in asked:
        assert (each["rules"], each["_cores"], each["gpu"]) == (["train"], 1, None)
        assert 700 <= each["mem_mb"] <= 2000
        assert each["jobs"] < each["runtime"] <= 120


def test_a_gpu_submission_asks_for_one_gpu(tmp_path):
    (asked,) = submissions(tmp_path, "slurm-gpu", pipeline.TINY)
    assert (asked["jobs"], asked["gpu"], asked["_cores"]) == (4, 1, 1)


def test_the_gpu_profile_refuses_to_lose_its_device(tmp_path):
    arguments = ["--dry-run", "--profile", PROFILES / "slurm-gpu", "--config", "seed=1"]
    done = pipeline.snakemake(tmp_path, *arguments, check=False)
    assert done.returncode != 0
    assert "add device=cuda to --config" in done.stdout


def test_the_gpu_profile_is_otherwise_the_slurm_profile():
    cpu, gpu = (
        yaml.safe_load((PROFILES / name / "config.yaml").read_text()) for name in ("slurm", "slurm-gpu")
    )
    assert {key: value for key, value in gpu.items() if key not in ("config", "resources")} == cpu


def test_a_long_job_goes_alone_and_short_ones_share():
    workflow = SimpleNamespace(remote_exec=False, group_settings=SimpleNamespace(group_components={}))
    jobs = [SimpleNamespace(key=str(n), seconds=seconds) for n, seconds in enumerate([5, 9000, 5, 5])]
    packing = Submissions(workflow, jobs)
    assert [packing.group(job) for job in jobs * 2] == ["batch1", "batch2", "batch1", "batch1"] * 2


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
