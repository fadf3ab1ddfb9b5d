"""The engines against a plain torch loop on the FWD cells of `later_methods` (docs/performance.md).

Run as `python -m benchmarks.later_methods`, on an idle machine.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from threadpoolctl import threadpool_limits

from benchmarks.paper_cells import load_rows, paper_plan, with_trials
from complabel.experiments.runs import pose_trial
from complabel.training.engines import train
from complabel.training.modules import NetworkModule
from complabel.training.problem import Problem
from complabel.training.recipe import Recipe

EPOCHS = {"linear": 30, "d-500-K": 2}  # of the 150; enough that packing the rows once does not rule the time


def train_plainly(recipe: Recipe, problem: Problem) -> None:
    """With the bare formula, data in memory and subnormal numbers flushed."""
    recipe, (decay,) = recipe.in_steps(len(problem.train.x)), recipe.weight_decays
    model, matrix = NetworkModule(problem.starts[decay]), torch.tensor(problem.transition).float()
    optimiser = torch.optim.Adam(model.parameters(), recipe.learning_rate, weight_decay=decay)
    x, labels, held_x, held_labels = (
        torch.as_tensor(part)
        for rows in (problem.train, problem.validation)
        for part in (rows.x, rows.labels)
    )
    torch.set_flush_denormal(True)
    for step, rows in enumerate(torch.as_tensor(next(problem.batches(recipe.steps))), 1):
        optimiser.zero_grad()
        torch.nn.functional.nll_loss((model(x[rows]).softmax(1) @ matrix).log(), labels[rows]).backward()
        optimiser.step()
        if step % recipe.validate_every == 0:
            with torch.no_grad():
                int((model(held_x).argmax(1) == held_labels).sum())
    torch.set_flush_denormal(False)


def seconds_an_epoch(run: Callable[[Recipe], object], recipe: Recipe) -> float:
    run(replace(recipe, epochs=None, steps=1))  # imports and compiling
    started = time.process_time()
    run(recipe)
    return (time.process_time() - started) / recipe.epochs


def main(mirror: str | None) -> None:
    plan = paper_plan("matched")
    table = plan.table("later_methods")
    for cell in (cell for cell in table.cells if table.columns[cell.column].method == "fwd"):
        (key,) = cell.records.values()
        spec = with_trials(plan.jobs[key].spec, 1)
        model, problem = table.rows[cell.row].model, pose_trial(spec, *load_rows(spec, mirror), 0)
        recipe = replace(spec.recipe, epochs=EPOCHS[model])
        plain = seconds_an_epoch(partial(train_plainly, problem=problem), recipe)
        ours = seconds_an_epoch(partial(train, problems=[problem]), recipe)
        print(f"{model}: plain loop {plain:.2f} s an epoch, {spec.engine} engine {plain / ours:.1f} x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", help="a folder or URL with the publishers' files")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main(parser.parse_args().mirror)
