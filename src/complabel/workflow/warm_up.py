"""Filling the kernels' cache once, so that parallel jobs do not each compile them."""

from functools import partial

import numpy as np

from complabel.engines.fused.engine import train_fused
from complabel.recipe import Architecture, Recipe
from complabel.seeds import stream
from complabel.training import pose


def warm_up() -> None:
    """Models and losses are arguments of the kernels, so one tiny run compiles them all."""
    recipe = Recipe(Architecture(), (0.0,), steps=1)
    train_fused(
        recipe, pose(recipe, np.eye(4), np.arange(4), np.zeros(4, bool), 4, partial(stream, "warm up"))
    )
