"""The one entrance to both engines. Each is imported only when used: torch alone takes seconds."""

from collections.abc import Sequence

from complabel.training.problem import Outcome, Problem, StepsDone
from complabel.training.recipe import Engine, Recipe, choose_engine


def train(
    recipe: Recipe,
    problems: Sequence[Problem],
    engine: Engine = "auto",
    device: str = "cpu",
    progress: StepsDone | None = None,
) -> list[list[Outcome | None]]:
    """For each problem and decay candidate, the step with the best validation score; None if it diverged.

    Only a stack of built-in models on the torch engine reports its `progress`.
    """
    rows = problems[0].train
    recipe = recipe.in_steps(max(rows.n_ordinary, rows.n_complementary))
    if choose_engine(recipe, engine, device, masks=rows.labels.ndim == 2) == "fused":
        from complabel.training.fused_engine.engine import train_fused

        return [train_fused(recipe, problem) for problem in problems]
    from complabel.training.torch_engine.engine import train_stacked

    return train_stacked(recipe, problems, device, progress)
