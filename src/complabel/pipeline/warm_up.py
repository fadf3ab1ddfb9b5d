"""Tiny runs that pay for an engine's start: compiling its kernels, and loading its libraries."""

from dataclasses import replace
from functools import partial

import numpy as np

from complabel.experiments.specs import JobSpec
from complabel.training.choice import MANY_FEATURES
from complabel.training.engines import load_engine
from complabel.training.make_problem import make_problem
from complabel.training.problem import Problem
from complabel.training.recipe import Architecture, Recipe
from complabel.util.seeds import stream

_RECIPE = Recipe(Architecture(), (0.0,), steps=1)


def compile_all() -> None:
    """Models and losses are arguments of the kernels, so one tiny problem compiles them all."""
    from complabel.training.fused_engine.descent import advance
    from complabel.training.fused_engine.engine import FusedTrial, train_fused

    problem = _tiny_problem(MANY_FEATURES)
    train_fused(_RECIPE, problem)
    train_fused(_RECIPE, problem, shortcuts=False)  # a single step is found by its bounds alone
    advance(0, *FusedTrial(_RECIPE, problem).next_chunk())


def warm_up(job: JobSpec) -> None:
    """Start the job's engine, so that its first run's seconds are training alone."""
    load_engine(job.engine, job.device)(
        replace(_RECIPE, steps=40, optimiser=job.recipe.optimiser), [_tiny_problem(4)]
    )


def _tiny_problem(dim: int) -> Problem:
    return make_problem(
        _RECIPE, np.eye(4, dim), np.arange(4), np.zeros(4, bool), 4, partial(stream, "warm up")
    )
