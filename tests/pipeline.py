"""Running the real workflow in a temporary folder, on a configuration that trains in seconds."""

import copy
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import yaml

ROOT = Path(__file__).parents[1]
TINY = {
    "run": ["tiny"],
    "training": {"steps": 60},
    "experiments": {
        "tiny": {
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
    cores = [] if "--cores" in arguments else ["--cores", "2"]
    options = [*cores, "--snakefile", str(root / "Snakefile"), "--configfile", "tiny.yaml"]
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
    """Rule -> number of steps in a dry run. For `train`, the number of jobs in all its batches."""
    output = snakemake(folder, *arguments, "--dry-run", **options).stdout
    if "Nothing to be done" in output:
        return {}
    table = output.split("Job stats:")[1].split("\ntotal")[0]
    steps = {rule: int(count) for rule, count in re.findall(r"^(\S+) +(\d+)$", table, re.MULTILINE)}
    assert steps.pop("prepare", 0) == steps.get("train", 0)
    if "train" in steps:
        steps["train"] = sum(map(int, re.findall(r"(\d+) of \d+ jobs to train", output)))
    return steps


def wiring_of(config=TINY, cores=2, nodes=None):
    """What the Snakefile would plan in the working folder, without starting Snakemake."""
    from complabel.experiments.config import merged_config
    from complabel.pipeline.wiring import Wiring

    workflow = SimpleNamespace(
        resource_settings=SimpleNamespace(cores=cores, nodes=nodes),
        dag_settings=SimpleNamespace(forceall=False, forcerun=()),
    )
    wiring = Wiring(workflow, merged_config(ROOT / "config", config), ROOT)
    wiring.results_of(*wiring.config.run)
    return wiring


def jobs_to_train(folder, config=TINY):
    with chdir(folder):
        return sum(len(batch.members) for batch in wiring_of(config).batches.pending())


def record_times(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("results/runs/*/*.jsonl")}


def tables(folder):
    """File name -> bytes."""
    found = {path.name: path.read_bytes() for path in (folder / "results/tables").glob("[!.]*")}
    assert found
    return found
