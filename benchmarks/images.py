"""A step of LeNet in the plain loop beside a bare torch loop. `make bench` includes it."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from unittest import mock

import numpy as np

from benchmarks.paper_cells import Name, load_rows, paper_specs
from benchmarks.timings import seconds_of
from complabel.experiments.trials import trial_problem
from complabel.training.engines import train

CELL = Name("convolutional", "mnist", "lenet", "op")
STEPS, ROUNDS = 40, 41


def lenet_step(mirror: str | None) -> dict[str, float]:
    """Time a step in milliseconds, in a process that keeps its freed memory as the workflow's jobs do."""
    from complabel.pipeline.launch import speed_up_short_jobs

    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        speed_up_short_jobs()
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            return process.submit(_in_turns, mirror).result()


def _in_turns(mirror: str | None) -> dict[str, float]:
    """Both loops have the same network, loss, optimiser and rows."""
    import torch

    from complabel.training.convolutional import lenet

    spec = paper_specs("matched", CELL.table)[CELL]
    problem = trial_problem(spec, *load_rows(spec, mirror), 0)
    recipe = replace(spec.recipe, epochs=None, steps=STEPS)
    images, labels = (
        torch.tensor(problem.train.x).view(-1, 1, 28, 28) / 255,
        torch.tensor(problem.train.labels),
    )

    def bare() -> None:
        torch.set_flush_denormal(True)
        model = lenet((1, 28, 28), 10)
        optimiser = torch.optim.Adam(model.parameters(), 1e-3, weight_decay=1e-5)
        for rows in torch.randperm(len(images)).split(recipe.batch_size)[:STEPS]:
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(-model(images[rows]), labels[rows]).backward()
            optimiser.step()

    rounds = [[seconds_of(bare), seconds_of(lambda: train(recipe, [problem]))] for _ in range(ROUNDS)]
    of_bare, of_ours = 1000 * np.array(rounds).T / STEPS
    return {"bare": np.median(of_bare), "ours": np.median(of_ours), "ours/bare": np.median(of_ours / of_bare)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", help="a folder or URL with the publishers' files")
    print(
        *(f"{name}: {value:.3f}" for name, value in lenet_step(parser.parse_args().mirror).items()), sep="\n"
    )
