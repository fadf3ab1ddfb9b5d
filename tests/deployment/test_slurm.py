"""The CPU profiles against a real Slurm."""

import subprocess
import time
from pathlib import Path

import pytest
import yaml

import running
from examples import own_method_example

pytestmark = pytest.mark.cluster
DEMO = running.ROOT / "config/demo.yaml"
QUICK_POLLING = {
    "slurm": ["--slurm-init-seconds-before-status-checks", "1"],
    "cluster-generic": ["--seconds-between-status-checks", "1"],
}


@pytest.fixture
def launch():
    started = []

    def start(folder, profile, *arguments, config=running.TINY):
        options = ["--profile", running.ROOT / "profiles" / profile, *QUICK_POLLING[profile], *arguments]
        command = running.command(folder, *options, config=config)
        with (folder / "launcher.log").open("w") as log:
            started.append(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))
        return started[-1]

    yield start
    for launcher in started:
        launcher.kill()
        launcher.wait()
    slurm("scancel", "--partition=test")


def slurm(*command):
    return subprocess.check_output(command, text=True)


def jobs(folder):
    """(id, state, megabytes, time limit, cores) of what was submitted from `folder`, oldest first."""
    listing = slurm("squeue", "--noheader", "--states=all", "--sort=i", "--format=%i|%T|%m|%l|%C|%Z")
    rows = [line.split("|") for line in listing.splitlines()]
    return [row[:-1] for row in rows if row[-1] == str(folder)]


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def finish(launcher, folder):
    assert launcher.wait(timeout=600) == 0, (folder / "launcher.log").read_text()
    return running.tables(folder)


def minutes(limit):
    return sum(int(part) * 60**power for power, part in enumerate(reversed(limit.split(":")[:-1])))


def test_both_profiles_give_the_local_tables_where_only_slurm_conf_leads_to_slurm(
    tmp_path, launch, local_tables
):
    assert not any(Path("/etc/slurm").iterdir())
    folders = {profile: tmp_path / f"{profile} à deux" for profile in QUICK_POLLING}
    launchers = {
        profile: launch(folder, profile, "--config", "seed=2017") for profile, folder in folders.items()
    }
    for profile, folder in folders.items():
        assert finish(launchers[profile], folder) == local_tables
        assert [(state, cores) for _, state, _, _, cores in jobs(folder)] == [("COMPLETED", "1")]


@pytest.mark.slow
@pytest.mark.parametrize("profile", QUICK_POLLING)
def test_the_demo_gives_the_local_tables(tmp_path, launch, profile):
    demo, folder = yaml.safe_load(DEMO.read_text(encoding="utf-8")), tmp_path / "cluster"
    running.snakemake(tmp_path / "local", config=demo)
    assert finish(launch(folder, profile, config=demo), folder) == running.tables(tmp_path / "local")
    assert len(jobs(folder)) == 2  # for 20 training jobs


@pytest.mark.slow
def test_an_own_method_runs_on_the_cluster(tmp_path, launch):
    config = own_method_example(tmp_path)
    config["experiments"]["mine"] |= {"methods": ["squared"], "figure": False}
    with (tmp_path / "squared.py").open("a") as file:
        file.write("\nimport warnings\nwarnings.warn('said on a node')\n")
    assert b"Squared" in finish(launch(tmp_path, "slurm", config=config), tmp_path)["mine.tex"]
    assert [state for _, state, *_ in jobs(tmp_path)] == ["COMPLETED"]
    assert "said on a node" in (tmp_path / "launcher.log").read_text()


@pytest.mark.parametrize("profile", ["slurm", pytest.param("cluster-generic", marks=pytest.mark.slow)])
def test_a_cancelled_group_is_retried_with_more(tmp_path, launch, profile):
    config = running.tiny_config()
    config["methods"] = {"ol-cl": {"training": {"steps": 50_000}}}  # long enough to be cancelled
    launcher = launch(tmp_path, profile, "--latency-wait", "1", config=config)
    (number, *_), *_ = wait_until(lambda: jobs(tmp_path))
    wait_until(lambda: running.record_times(tmp_path))
    finished = {path: path.read_bytes() for path in tmp_path.glob("results/runs/*/*.jsonl")}
    wait_until(lambda: len([*tmp_path.glob(".snakemake/unfinished/*.spare")]) >= len(finished))
    slurm("scancel", number)

    assert b"OL" in finish(launcher, tmp_path)["tiny.tex"]
    assert len(running.record_times(tmp_path)) == 4
    assert {path: path.read_bytes() for path in finished} == finished  # down to their seconds
    first, second = jobs(tmp_path)
    assert (first[1], second[1]) == ("CANCELLED", "COMPLETED")
    assert int(second[2].removesuffix("M")) == 2 * int(first[2].removesuffix("M"))
    assert minutes(second[3]) == 2 * minutes(first[3])


SLOW = """
import os, time, complabel

PAUSE = 0 if os.path.exists("was-started") else 3
os.makedirs("was-started", exist_ok=True)

class Slow(complabel.Objective):
    def loss(self, model, batch):
        time.sleep(PAUSE)
        return model(batch.x).softmax(1)[batch.ruled_out]
"""


@pytest.mark.slow
def test_a_run_that_outlasts_its_submission_goes_on_without_a_retry(tmp_path, launch):
    (tmp_path / "slow.py").write_text(SLOW)
    config = running.tiny_config() | {"methods": {"slow": {"risk": "slow:Slow"}}}
    tiny = config["experiments"]["tiny"]
    tiny |= {"methods": ["slow"], "settings": tiny["settings"][:1]}
    launcher = launch(
        tmp_path, "slurm", "--retries", "0", "--set-resources", "train:runtime=2", config=config
    )
    assert b"slow" in finish(launcher, tmp_path)["tiny.tex"]
    ((number, state, *_),) = jobs(tmp_path)
    assert state == "COMPLETED" and "Restarts=1" in slurm("scontrol", "show", "job", number)


@pytest.mark.slow
def test_a_killed_launchers_running_job_is_not_wasted(tmp_path, launch, local_tables):
    launcher = launch(tmp_path, "slurm")
    wait_until(lambda: jobs(tmp_path))
    launcher.kill()
    wait_until(lambda: jobs(tmp_path)[0][1] not in ("PENDING", "RUNNING", "COMPLETING"))

    assert finish(launch(tmp_path, "slurm"), tmp_path) == local_tables
    assert len(jobs(tmp_path)) == 1


@pytest.mark.slow
def test_a_killed_launchers_queued_job_gives_way_to_the_next_launcher(tmp_path, launch, local_tables):
    slurm("scontrol", "update", "PartitionName=test", "State=DOWN")
    try:
        launcher = launch(tmp_path, "slurm", "--latency-wait", "1")
        orphan = wait_until(lambda: jobs(tmp_path))[0][0]
        launcher.kill()
        slurm("scontrol", "hold", orphan)
    finally:
        slurm("scontrol", "update", "PartitionName=test", "State=UP")
    assert finish(launch(tmp_path, "slurm"), tmp_path) == local_tables
    records = {path: path.stat().st_mtime_ns for path in tmp_path.glob("results/runs/*/*.jsonl")}

    slurm("scontrol", "release", orphan)
    wait_until(lambda: jobs(tmp_path)[0][1] not in ("PENDING", "RUNNING", "COMPLETING"))
    assert len(records) == 4
    assert {path: path.stat().st_mtime_ns for path in records} == records
