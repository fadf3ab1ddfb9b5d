"""Filling the kernels' cache once, so that parallel jobs do not each compile them."""

from functools import partial

import numpy as np

from complabel.training.choice import MANY_FEATURES
from complabel.training.fused_engine.descent import advance
from complabel.training.fused_engine.engine import FusedTrial, train_fused
from complabel.training.make_problem import make_problem
from complabel.training.recipe import Architecture, Recipe
from complabel.util.seeds import stream


def warm_up() -> None:
    """Models and losses are arguments of the kernels, so one tiny problem compiles them all."""
    recipe = Recipe(Architecture(), (0.0,), steps=1)
    problem = make_problem(
        recipe, np.eye(4, MANY_FEATURES), np.arange(4), np.zeros(4, bool), 4, partial(stream, "warm up")
    )
    train_fused(recipe, problem)
    train_fused(recipe, problem, shortcuts=False)  # a single step is found by its bounds alone
    advance(0, *FusedTrial(recipe, problem).next_chunk())
