"""The engines beside a plain torch loop, on one thread each, and then the whole run: `make bench`."""

import argparse
import json
import math
import multiprocessing
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks import images, timings, whole_run
from benchmarks.paper_cells import Name, load_dataset, paper_specs, with_trials
from complabel.config.specs import JobSpec
from complabel.data.catalogue import BUILTIN
from complabel.errors import ComplabelError
from complabel.experiments.costs import estimate
from complabel.util.environment import peak_memory_mb, processor

CONTENDERS = {"plain": timings.plain, "torch": timings.stacked, "fused": timings.fused}
SAMPLE = [
    Name("table1", "mnist", "4", "ova-ramp"),
    Name("table1", "mnist", "6", "pc-sigmoid"),
    Name("table1", "mnist", "9", "ova-sigmoid"),
    Name("table2", "pendigits", "1-5", "pc-sigmoid"),
    Name("table2", "drive", "1-5", "pl"),
    Name("table2", "usps", "1-5", "ml"),
    Name("table2", "drive", "1-10", "pc-sigmoid"),
    Name("table3", "letter", "1-5", "ol"),
    Name("table3", "satimage", "1-7", "ol-cl"),
    Name("table3", "drive", "odd", "cl"),
    Name("table3", "usps", "1-10", "cl"),
]
OWN_LOSS = Name("table2", "pendigits", "1-5", "pc-sigmoid")
LATER_STEPS = {
    Name("later_methods", "mnist", "linear", "fwd"): 6000,
    Name("later_methods", "mnist", "linear", "op-w"): 6000,
    Name("later_methods", "mnist", "mlp", "fwd"): 1055,  # five epochs
    Name("real_labels", "lost", "all", "cc"): 3000,
}


def runs_represented(specs: dict[Name, JobSpec]) -> Counter[Name]:
    """Every cell's runs count for the sampled cell of its table that is nearest in estimated cost a run."""
    runs = {name: len(spec.split.trials) * len(spec.recipe.weight_decays) for name, spec in specs.items()}
    size = {
        name: math.log(estimate(specs[name], BUILTIN[name.dataset].facts)[0] / runs[name]) for name in specs
    }
    represented = Counter()
    for name in specs:
        sampled = (each for each in SAMPLE if each.table == name.table)
        represented[min(sampled, key=lambda each: abs(size[each] - size[name]))] += runs[name]
    return represented


def tenfold(specs: dict[Name, JobSpec]) -> dict[str, tuple[JobSpec, JobSpec]]:
    drive, pens = (
        with_trials(specs["table2", name, "1-5", "pc-sigmoid"], 1) for name in ("drive", "pendigits")
    )
    thirty_decays = tuple(np.geomspace(1e-7, 1e-1, 10 * len(pens.recipe.weight_decays)).tolist())
    return {
        "rows": (replace(drive, split=replace(drive.split, train=drive.split.train // 10)), drive),
        "steps": (pens, replace(pens, recipe=replace(pens.recipe, steps=10 * pens.recipe.steps))),
        "trials": (pens, with_trials(pens, 10)),
        "candidates": (pens, replace(pens, recipe=replace(pens.recipe, weight_decays=thirty_decays))),
    }


def measure_engines(mirror: str | None) -> dict:
    for dataset in {name.dataset for name in (*SAMPLE, *LATER_STEPS)}:
        load_dataset(dataset, mirror)
    with ExitStack() as stack:
        variables = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}
        variables["NUMBA_CACHE_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())  # compile anew
        stack.enter_context(mock.patch.dict(os.environ, variables))
        spawn = multiprocessing.get_context("spawn")
        processes = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in CONTENDERS}

        def ask(contender: str, *call: object):  # one at a time
            return processes[contender].submit(*call).result()

        figures = {"processor": processor(), "compile_seconds": ask("fused", timings.compile_seconds)}
        figures["sgemm_gflops"], cells = ask("plain", timings.sgemm_gflops), []
        for reading in ("matched", "printed"):
            specs = paper_specs(reading)
            runs = runs_represented(specs)
            for name in SAMPLE:
                print(f"timing {reading} {name}", file=sys.stderr, flush=True)
                found = {each: ask(each, timing, specs[name], mirror) for each, timing in CONTENDERS.items()}
                seconds = {each: found[each].pop("seconds") for each in CONTENDERS}
                cells.append(
                    {"reading": reading, "cell": str(name), "runs": runs[name], **seconds, **found["fused"]}
                )
        figures["peak_memory_mb"] = {each: ask(each, peak_memory_mb) for each in CONTENDERS}
        pairs = tenfold(paper_specs("matched"))
        figures["tenfold"] = {
            what: ask("fused", timings.growth, *pair, mirror) for what, pair in pairs.items()
        }
        print("timing an own loss and the later methods", file=sys.stderr, flush=True)
        figures["own_loss"] = ask("plain", timings.own_loss, paper_specs("matched")[OWN_LOSS], mirror)
        later = paper_specs("matched", "later_methods", "real_labels")
        figures["later"] = {
            f"{name} ({later[name].engine})": ask("plain", timings.later_method, later[name], steps, mirror)
            for name, steps in LATER_STEPS.items()
        }
    return {
        **figures,
        "lenet": {"LeNet": images.lenet_step(mirror)},
        "cells": _with_ratios(cells, figures),
        "paper": _with_ratios(_extrapolate(cells), figures),
    }


def measure_runs(figures: dict, mirror: str | None, other: Path | None) -> dict[str, dict]:
    """The plain loop is given every core, and no time outside training."""
    (plain,) = (
        row["plain"]
        for row in figures["paper"]
        if (row["reading"], row["part"]) == ("matched", "whole paper")
    )
    print("timing the whole run", file=sys.stderr, flush=True)
    runs = {"this checkout": whole_run.measure(mirror)}
    if other:
        runs["the other"] = whole_run.measure(mirror, other.resolve())
    tables = runs["this checkout"]["tables"]
    for run in runs.values():
        run["plain/run"] = plain / run["cores"] / run["seconds"]
        run["same_cells"] = run.pop("tables") == tables
    return runs


def _extrapolate(cells: list[dict]) -> list[dict]:
    frame = pd.DataFrame(cells)
    totals = frame[[*CONTENDERS, "flops"]].mul(frame["runs"], axis=0).assign(runs=frame["runs"])
    parts = pd.concat(
        [totals.assign(part=frame["cell"].str.split().str[0]), totals.assign(part="whole paper")]
    )
    return (
        parts.assign(reading=frame["reading"])
        .groupby(["reading", "part"])
        .sum()
        .reset_index()
        .to_dict("records")
    )


def _with_ratios(rows: list[dict], figures: dict) -> list[dict]:
    return [
        {
            **row,
            "plain/torch": row["plain"] / row["torch"],
            "plain/fused": row["plain"] / row["fused"],
            "share_of_sgemm": row["flops"] / row["fused"] / 1e9 / figures["sgemm_gflops"],
        }
        for row in rows
    ]


def describe(figures: dict) -> str:
    def table(rows: list[dict]) -> str:
        return pd.DataFrame(rows).drop(columns="flops").to_string(index=False, float_format="{:.2f}".format)

    def named(rows: dict[str, dict]) -> str:
        return pd.DataFrame.from_dict(rows, "index").to_string(float_format="{:.2f}".format)

    memory = ", ".join(f"{name} {size:.0f} MB" for name, size in figures["peak_memory_mb"].items())
    growth = (
        f"Ten times the {what}: time × {by['time']:.1f}, memory × {by['memory']:.2f}"
        for what, by in figures["tenfold"].items()
    )
    return "\n".join(
        [
            f"{figures['processor']}, sgemm peak {figures['sgemm_gflops']:.1f} GFLOP/s\n",
            f"Seconds a run, and the paper's runs that each cell stands for:\n{table(figures['cells'])}\n",
            f"Extrapolated seconds on one core:\n{table(figures['paper'])}\n",
            f"Compiling, not counted above: {figures['compile_seconds']:.1f} s",
            f"Peak memory: {memory}",
            *growth,
            f"\n{OWN_LOSS}, seconds for the cell:\n{named(figures['own_loss'])}\n",
            f"Milliseconds a step:\n{named(figures['later'])}\n",
            f"Milliseconds a step, beside a bare torch loop:\n{named(figures['lenet'])}\n",
            f"The whole run:\n{named(figures['runs'])}" if "runs" in figures else "",
        ]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", help="a folder or URL with the publishers' files")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--engines-only", action="store_true", help="leave out the whole run")
    parser.add_argument("--against", type=Path, help="also time the whole run of this checkout, in its .venv")
    options = parser.parse_args()
    try:
        measured = measure_engines(options.mirror)
        if not options.engines_only:
            measured["runs"] = measure_runs(measured, options.mirror, options.against)
    except ComplabelError as error:
        sys.exit(f"error: {error}")
    print(json.dumps(measured, indent=1) if options.json else describe(measured))
