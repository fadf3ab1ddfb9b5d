"""The CPU profiles against a real Slurm."""

import subprocess
import time

import pytest
import yaml

import pipeline
from examples import own_method_example

pytestmark = pytest.mark.cluster
DEMO = pipeline.ROOT / "config/demo.yaml"
QUICK_POLLING = {
    "slurm": ["--slurm-init-seconds-before-status-checks", "1"],
    "cluster-generic": ["--seconds-between-status-checks", "1"],
}


@pytest.fixture
def launch():
    started = []

    def start(folder, profile, *arguments, config=pipeline.TINY):
        options = ["--profile", pipeline.ROOT / "profiles" / profile, *QUICK_POLLING[profile], *arguments]
        command = pipeline.command(folder, *options, config=config)
        with (folder / "launcher.log").open("w") as log:
            started.append(subprocess.Popen(command, cwd=folder, stdout=log, stderr=subprocess.STDOUT))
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
    return pipeline.tables(folder)


def spares(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("results/runs/*/.*.spare")}


def minutes(limit):
    return sum(int(part) * 60**power for power, part in enumerate(reversed(limit.split(":")[:-1])))


def test_the_demo_gives_the_local_tables_through_both_profiles(tmp_path, launch):
    demo = yaml.safe_load(DEMO.read_text(encoding="utf-8"))
    pipeline.snakemake(tmp_path / "local", config=demo)
    folders = {profile: tmp_path / f"{profile} à deux" for profile in QUICK_POLLING}
    launchers = {profile: launch(folder, profile, config=demo) for profile, folder in folders.items()}
    for profile, folder in folders.items():
        assert finish(launchers[profile], folder) == pipeline.tables(tmp_path / "local")
        submitted = jobs(folder)
        assert 1 <= len(submitted) <= 3  # for 20 training jobs
        assert {(state, cores) for _, state, _, _, cores in submitted} == {("COMPLETED", "1")}


@pytest.mark.slow
def test_an_own_method_runs_on_the_cluster(tmp_path, launch):
    config = own_method_example(tmp_path)
    config["experiments"]["mine"] |= {"methods": ["squared"], "figure": False}
    assert b"Squared" in finish(launch(tmp_path, "slurm", config=config), tmp_path)["mine.tex"]
    assert [state for _, state, *_ in jobs(tmp_path)] == ["COMPLETED"]


@pytest.mark.parametrize("profile", ["slurm", pytest.param("cluster-generic", marks=pytest.mark.slow)])
def test_a_cancelled_job_is_retried_with_more_and_keeps_its_finished_members(
    tmp_path, launch, local_tables, profile
):
    # With no hooks, the spare copies stay to be looked at. Only training writes one.
    launcher = launch(tmp_path, profile, "--no-hooks")
    wait_until(lambda: spares(tmp_path))
    slurm("scancel", jobs(tmp_path)[0][0])
    finished = spares(tmp_path)

    assert finish(launcher, tmp_path) == local_tables
    assert len(finished) < len(spares(tmp_path)) == 4
    assert finished.items() <= spares(tmp_path).items()
    first, second = jobs(tmp_path)
    assert (first[1], second[1]) == ("CANCELLED", "COMPLETED")
    assert int(second[2].removesuffix("M")) == 2 * int(first[2].removesuffix("M"))
    assert minutes(second[3]) == 2 * minutes(first[3])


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
