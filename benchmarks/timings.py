"""Single measurements, in processor seconds. Each contender runs them in a process of its own."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import fmean, stdev
from unittest import mock

import numpy as np

from benchmarks.paper_cells import load_rows, with_trials
from complabel.config.specs import JobSpec
from complabel.experiments.runs import train_job
from complabel.experiments.trials import trial_problem
from complabel.training.engines import able_engines, is_wide, train
from complabel.training.problem import Problem
from complabel.training.recipe import Recipe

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
    """The best of NumPy's and torch's libraries, over several sizes and warm repeats."""
    import torch

    rates = []
    for size in (256, 512, 768, 1024, 1536):
        matrix, repeats = np.ones((size, size), np.float32), max(1, 1024**3 // size**3)
        for each in (matrix, torch.tensor(matrix)) * 4:
            seconds = seconds_of(partial(_multiply, each, repeats))
            rates.append(2 * size**3 * repeats / seconds / 1e9)
    return max(rates)


def _multiply(matrix: np.ndarray, repeats: int) -> None:
    for _ in range(repeats):
        matrix @ matrix


def plain(spec: JobSpec, mirror: str | None) -> dict[str, float]:
    spec = with_trials(spec, 1)
    problem, decays = trial_problem(spec, *load_rows(spec, mirror), 0), spec.recipe.weight_decays

    def run(steps: int) -> float:
        return _plain_seconds(replace(spec.recipe, steps=steps), problem, decays[len(decays) // 2])

    run(WARM_UP_STEPS)
    return {"seconds": run(PLAIN_STEPS) * spec.recipe.steps / PLAIN_STEPS}


def _plain_seconds(recipe: Recipe, problem: Problem, decay: float) -> float:
    """With subnormal numbers flushed, as a careful user would: they can slow it several times."""
    import torch

    from complabel.training.loop import train_plainly

    torch.set_flush_denormal(True)
    seconds = seconds_of(lambda: train_plainly(recipe, problem, decay))
    torch.set_flush_denormal(False)
    return seconds


def stacked(spec: JobSpec, mirror: str | None) -> dict[str, float]:
    rows = load_rows(spec, mirror)
    problems = [trial_problem(spec, *rows, position) for position in range(len(spec.split.trials))]

    def run(steps: int) -> float:
        return seconds_of(lambda: train(replace(spec.recipe, steps=steps), problems, "torch"))

    run(1)
    a_step = (run(WARM_UP_STEPS + STACKED_STEPS) - run(WARM_UP_STEPS)) / STACKED_STEPS
    return {"seconds": a_step * spec.recipe.steps / (len(problems) * len(spec.recipe.weight_decays))}


def fused(spec: JobSpec, mirror: str | None) -> dict[str, float]:
    from complabel.training.fused.engine import Work, train_fused

    spec, work = with_trials(spec, 1), Work()
    problem, runs = trial_problem(spec, *load_rows(spec, mirror), 0), len(spec.recipe.weight_decays)
    seconds = seconds_of(lambda: train_fused(spec.recipe, problem, work=work))
    return {
        "seconds": seconds / runs,
        "flops": work.flops / runs,
        "scored": work.rows_scored / work.rows_in_full,
    }


def own_loss(spec: JobSpec, mirror: str | None) -> dict[str, dict[str, float]]:
    """A whole cell of PC/sigmoid, built in and as a user's function."""
    from benchmarks.verify import accuracies

    recipe = replace(spec.recipe, risk="benchmarks.own_loss:pairwise_sigmoid", loss="")
    own, rows = (
        replace(spec, recipe=recipe, engine=able_engines(recipe, "auto", "cpu")[0]),
        load_rows(spec, mirror),
    )
    found = {}
    for name, each in {"built in": spec, "own function": own}.items():
        train_job(replace(each, recipe=replace(each.recipe, steps=WARM_UP_STEPS)), *rows)
        runs = train_job(each, *rows)
        of_trials = accuracies(runs)
        found[name] = {
            "seconds": sum(run.seconds for run in runs),
            "plain": plain(each, mirror)["seconds"] * len(runs),
            "mean": fmean(of_trials),
            "standard error": stdev(of_trials) / len(of_trials) ** 0.5,
        }
    return found


def later_method(spec: JobSpec, steps: int, mirror: str | None) -> dict[str, float]:
    """Time a step in milliseconds, with validation at the cell's own interval. The contenders take turns."""
    spec = with_trials(spec, 1)
    problem = trial_problem(spec, *load_rows(spec, mirror), 0)
    recipe = replace(spec.recipe.in_steps(len(problem.train.x)), steps=steps)
    contenders = {
        "plain": lambda: _plain_seconds(recipe, problem, recipe.weight_decays[0]),
        "engine": lambda: seconds_of(lambda: train(recipe, [problem], spec.engine)),
    }
    if is_wide(recipe, "cpu"):
        contenders["fused Adam"] = partial(_fused_adam_seconds, recipe, problem)
    rounds = [[timing() for timing in contenders.values()] for _ in range(3)]  # the first loads libraries
    found = dict(zip(contenders, 1000 * np.min(rounds, axis=0) / steps, strict=True))
    return found | {f"{name}/engine": found[name] / found["engine"] for name in found if name != "engine"}


def _fused_adam_seconds(recipe: Recipe, problem: Problem) -> float:
    """Time what would replace the wide kernels: torch's products and its fused Adam, in the faster loop."""
    import torch

    from complabel.training import optimisers, run
    from complabel.training.stacked import engine, stacks

    def make_fused(*arguments: object) -> tuple:
        optimiser, schedule = optimisers.make_optimiser(*arguments)
        for group in optimiser.param_groups:
            group["fused"] = True
        return optimiser, schedule

    with (
        mock.patch.object(run, "make_optimiser", make_fused),
        mock.patch.object(adam, "make_optimiser", make_fused),
        mock.patch.object(stacks, "Adam", stacks.TorchOptimiser),
        mock.patch.object(engine, "is_wide", return_value=False),
    ):
        torch.set_flush_denormal(True)
        in_engine = seconds_of(lambda: train(recipe, [problem], "torch"))
        return min(in_engine, _plain_seconds(recipe, problem, recipe.weight_decays[0]))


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
