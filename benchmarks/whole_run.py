"""Tables 1-3 through Snakemake, from an empty results folder, as a user waits for them."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.paper_cells import ROOT
from complabel.errors import ComplabelError


def measure(mirror: str | None, checkout: Path = ROOT) -> dict:
    """Another `checkout` runs in its own .venv. The demo goes first, so that the kernels are compiled."""
    python = sys.executable if checkout == ROOT else str(checkout / ".venv/bin/python")
    cores = len(os.sched_getaffinity(0))
    command = [python, "-m", "snakemake", "--snakefile", str(checkout / "Snakefile"), "--cores", str(cores)]
    with tempfile.TemporaryDirectory() as warm_up, tempfile.TemporaryDirectory() as folder:
        _run([*command, "--configfile", str(checkout / "config/demo.yaml")], warm_up)
        started = time.perf_counter()
        _run([*command, *(["--config", f"mirror={_absolute(mirror)}"] if mirror else [])], folder)
        seconds, results = time.perf_counter() - started, Path(folder, "results")
        lines = (line for path in results.glob("runs/*/*.jsonl") for line in path.read_bytes().splitlines())
        training = sum(json.loads(line).get("seconds", 0) for line in lines)
        logs = "".join(path.read_text(encoding="utf-8") for path in results.glob("logs/**/*.log"))
        return {
            "cores": cores,
            "seconds": seconds,
            "training_seconds": training,
            "outside_training": 1 - training / (seconds * cores),
            "largest_job_mb": max(map(int, re.findall(r"peak memory (\d+) MB", logs))),
            "tables": [(results / f"tables/table{number}.csv").read_text() for number in (1, 2, 3)],
        }


def _absolute(mirror: str) -> str:
    return str(Path(mirror).resolve()) if Path(mirror).is_dir() else mirror


def _run(command: list[str], folder: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise ComplabelError(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
