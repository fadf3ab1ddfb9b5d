"""After any interruption, the same command gives the tables of an unbroken run."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from running import command, record_times, snakemake, tables

# The first sign of each stage. A log's folder is made just before its job starts.
MOMENTS = [
    ".snakemake/alive",
    "results/logs/download",
    "results/data/*.npz",
    "results/prepared/*/*.npz",
    "results/labels/*/*.npz",
    "results/logs/train",
    "results/runs/*/*.jsonl",
    "results/summaries/*.json",
    "results/tables/*.tex",
]


def start_until(folder, moment, *flags):
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    run = subprocess.Popen(command(folder, *flags), cwd=folder, start_new_session=True, **silent)
    deadline = time.monotonic() + 300
    while not any(folder.glob(moment)):
        assert run.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return run


def kill(run, whole_group=True):
    (os.killpg if whole_group else os.kill)(run.pid, signal.SIGKILL)
    assert run.wait() == -signal.SIGKILL


@pytest.mark.slow
@pytest.mark.parametrize("moment", MOMENTS)
def test_sigkill_at_any_moment(unbroken, tmp_path, moment):
    # Every other time only the launcher dies, and its jobs run on beside the new run's.
    kill(start_until(tmp_path, moment), whole_group=MOMENTS.index(moment) % 2 == 1)
    snakemake(tmp_path)
    assert tables(tmp_path) == tables(unbroken)


@pytest.mark.parametrize("backend", ["file", pytest.param("db", marks=pytest.mark.slow)])
def test_a_second_run_is_refused_and_a_killed_one_resumes(unbroken, tmp_path, backend):
    flags = "--persistence-backend", backend
    run = start_until(tmp_path, "results/runs/*/*.jsonl", *flags)
    os.killpg(run.pid, signal.SIGSTOP)
    try:
        second = snakemake(tmp_path, *flags, check=False)
    finally:
        kill(run)
    assert second.returncode
    assert "another run is using" in second.stdout
    kept = record_times(tmp_path)
    snakemake(tmp_path, *flags)
    assert tables(tmp_path) == tables(unbroken)
    assert kept.items() <= record_times(tmp_path).items()


@pytest.mark.slow
def test_a_damaged_intermediate_file_is_named(unbroken, tmp_path):
    snakemake(tmp_path, "--notemp", "--until", "draw_labels")  # with its rows gone, it would be drawn again
    labels = next(tmp_path.glob("results/labels/*/*.npz"))
    labels.write_bytes(labels.read_bytes()[:-40])
    assert f"{labels.name} is damaged" in snakemake(tmp_path, check=False).stdout
    labels.unlink()
    snakemake(tmp_path)
    assert tables(tmp_path) == tables(unbroken)


@pytest.mark.slow
def test_a_full_disk_loses_nothing(unbroken, tmp_path):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", tmp_path], capture_output=True
    ).returncode:
        pytest.skip("mounting a small file system needs root")
    try:
        ballast, stopped = tmp_path / "ballast", 0
        for free_kb in (8, 100, 160, 120, 100):  # each try gets a little further
            ballast.write_bytes(bytes(max(shutil.disk_usage(tmp_path).free - 1024 * free_kb, 0)))
            done = snakemake(tmp_path, check=False)
            ballast.unlink()
            assert done.returncode == 0 or "No space left on device" in done.stdout, done.stdout
            stopped += done.returncode != 0
        assert stopped >= 3
        snakemake(tmp_path)
        assert tables(tmp_path) == tables(unbroken)
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)
