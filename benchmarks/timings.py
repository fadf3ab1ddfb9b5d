"""Single measurements, in processor seconds. Each contender runs them in a process of its own."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.paper_cells import load_rows, with_trials
from complabel.experiments.runs import pose_trial, train_job
from complabel.experiments.specs import JobSpec
from complabel.training.engines import train

# A torch step costs the same early and late, so a few are timed. The fused engine's shortcuts depend on
# the course of training, so it runs a whole trial.
PLAIN_STEPS, STACKED_STEPS, WARM_UP_STEPS = 300, 40, 3


def seconds_of(action: Callable[[], object]) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started


def compile_seconds() -> float:
    from complabel.pipeline.warm_up import warm_up

    return seconds_of(warm_up)


def sgemm_gflops() -> float:
    """The faster of NumPy's and torch's libraries, at their best of five."""
    import torch

    size = 1024
    matrix = np.ones((size, size), np.float32)
    times = [seconds_of(lambda each=each: each @ each) for each in (matrix, torch.tensor(matrix)) * 5]
    return 2 * size**3 / min(times) / 1e9


def plain(spec: JobSpec, mirror: str | None) -> dict[str, float]:
    from complabel.training.plain_loop import train_plainly

    spec = with_trials(spec, 1)
    problem, decays = pose_trial(spec, *load_rows(spec, mirror), 0), spec.recipe.weight_decays

    def run(steps: int) -> float:
        recipe = replace(spec.recipe, steps=steps)
        return seconds_of(lambda: train_plainly(recipe, problem, decays[len(decays) // 2]))

    run(WARM_UP_STEPS)
    return {"seconds": run(PLAIN_STEPS) * spec.recipe.steps / PLAIN_STEPS}


def stacked(spec: JobSpec, mirror: str | None) -> dict[str, float]:
    rows = load_rows(spec, mirror)
    problems = [pose_trial(spec, *rows, position) for position in range(len(spec.split.trials))]

    def run(steps: int) -> float:
        return seconds_of(lambda: train(replace(spec.recipe, steps=steps), problems, "torch"))

    run(1)
    a_step = (run(WARM_UP_STEPS + STACKED_STEPS) - run(WARM_UP_STEPS)) / STACKED_STEPS
    return {"seconds": a_step * spec.recipe.steps / (len(problems) * len(spec.recipe.weight_decays))}


def fused(spec: JobSpec, mirror: str | None) -> dict[str, float]:
    from complabel.training.fused_engine.engine import Work, train_fused

    spec, work = with_trials(spec, 1), Work()
    problem, runs = pose_trial(spec, *load_rows(spec, mirror), 0), len(spec.recipe.weight_decays)
    seconds = seconds_of(lambda: train_fused(spec.recipe, problem, work=work))
    return {
        "seconds": seconds / runs,
        "flops": work.flops / runs,
        "scored": work.rows_scored / work.rows_in_full,
    }


def growth(small: JobSpec, large: JobSpec, mirror: str | None) -> dict[str, float]:
    """How time and memory grow from `small` to `large`, whole cells on the fused engine.

    The small cell is timed ten times in a row, so that both timings are equally exposed to a busy machine.
    """
    cells = [(spec, *load_rows(spec, mirror)) for spec in (small, large)]
    rounds = [
        (
            seconds_of(lambda: [train_job(*cells[0]) for _ in range(10)]) / 10,
            seconds_of(lambda: train_job(*cells[1])),
        )
        for _ in range(3)
    ]
    peaks = []
    for cell in cells:
        tracemalloc.start()
        train_job(*cell)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return {
        "time": float(np.median([after / before for before, after in rounds])),
        "memory": peaks[1] / peaks[0],
    }
