"""Running the real workflow in a temporary folder, on a configuration that trains in seconds."""

import copy
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
MIRROR = Path(os.environ.get("COMPLABEL_TEST_MIRROR") or ROOT.parent / "shared/data")
needs_mirror = pytest.mark.skipif(not MIRROR.is_dir(), reason="no real data files: set COMPLABEL_TEST_MIRROR")
TINY = {
    "run": ["tiny"],
    "training": {"steps": 60},
    "experiments": {
        "tiny": {
            "reading": "top-level",
            "methods": ["cl", "ol-cl"],
            "trials": 2,
            "settings": [
                {"dataset": "digits", "classes": [0, 1, 2], "train": 40, "ordinary": 10, "test": 20},
                {"dataset": "digits", "classes": [3, 4, 5, 6], "train": 40, "ordinary": 10, "test": 20},
            ],
        }
    },
}


def tiny_config():
    return copy.deepcopy(TINY)


def command(folder, *arguments, config=TINY, root=ROOT):
    """Write `config` into `folder` and give the command to run there. Targets come first in `arguments`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tiny.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    cores = [] if {"--cores", "--profile"} & {*arguments} else ["--cores", "2"]
    prompt_exit = ["--max-jobs-per-timespan", "100/1s"]  # Snakemake waits one timespan before it exits
    options = [*cores, *prompt_exit, "--snakefile", str(root / "Snakefile"), "--configfile", "tiny.yaml"]
    return [sys.executable, "-m", "snakemake", *map(str, arguments), *options]


def snakemake(folder, *arguments, config=TINY, root=ROOT, check=True, **options):
    done = subprocess.run(
        command(folder, *arguments, config=config, root=root),
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        **options,
    )
    assert not check or done.returncode == 0, done.stdout
    return done


def planned_jobs(folder, *arguments, **options):
    """Rule -> number of jobs in a dry run."""
    output = snakemake(folder, *arguments, "--dry-run", **options).stdout
    if "Nothing to be done" in output:
        return {}
    table = output.split("Job stats:")[1].split("\ntotal")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\S+) +(\d+)$", table, re.MULTILINE)}


def jobs_to_train(folder, config=TINY, **options):
    return planned_jobs(folder, config=config, **options).get("train", 0)


def clone(folder):
    """A copy of the workflow and the package, to edit. It comes with any kernels that are compiled."""
    for part in ("src", "workflow", "config", "envs", "profiles"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(ROOT / "Snakefile", folder)
    return folder


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def record_times(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("results/runs/*/*.jsonl")}


def tables(folder):
    """File name -> bytes."""
    found = {path.name: path.read_bytes() for path in (folder / "results/tables").glob("[!.]*")}
    assert found
    return found
