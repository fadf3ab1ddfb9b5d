"""The one entrance to the engines. Each is imported only when used: torch alone takes seconds."""

from collections.abc import Callable, Sequence
from functools import partial

from complabel.config.choices import Engine
from complabel.training.choice import ChosenEngine, able_engines
from complabel.training.problem import Outcome, Problem, StepsDone
from complabel.training.recipe import Recipe

Outcomes = list[list[Outcome | None]]


def train(
    recipe: Recipe,
    problems: Sequence[Problem],
    engine: Engine | ChosenEngine = "auto",
    device: str = "cpu",
    progress: StepsDone | None = None,
) -> Outcomes:
    """Train every problem with every decay candidate. A run that diverged has None for its outcome.

    Only the torch engine reports its `progress`.
    """
    rows = problems[0].train
    recipe = recipe.in_steps(max(rows.n_ordinary, rows.n_complementary))
    is_offered = recipe.method.is_objective and not recipe.method.for_experiments
    if engine == "torch" and is_offered and not recipe.needs_plain_loop:
        # The classifier asks for this: it needs sparse rows, and a model that predicts without torch.
        return load_engine("torch", device, progress)(recipe, problems)
    fastest, *_ = able_engines(recipe, engine, device, masks=rows.labels.ndim == 2)
    return load_engine("plain" if is_own_class(recipe) else fastest, device, progress)(recipe, problems)


def is_own_class(recipe: Recipe) -> bool:
    """Whether a user's method is a class. Planning cannot see that of a name that their file imports."""
    if not recipe.is_own:
        return False
    from complabel.util.user_code import load

    return isinstance(load(recipe.risk, "method"), type)


def load_engine(
    engine: ChosenEngine, device: str = "cpu", progress: StepsDone | None = None
) -> Callable[[Recipe, Sequence[Problem]], Outcomes]:
    match engine:
        case "fused":
            from complabel.training.fused_engine.engine import train_fused

            return lambda recipe, problems: [train_fused(recipe, problem) for problem in problems]
        case "hybrid":
            from complabel.training.hybrid_engine import train_hybrid

            return train_hybrid
        case "torch":
            from complabel.training.torch_engine.engine import train_stacked

            return partial(train_stacked, device=device, progress=progress)
        case "plain":
            from complabel.training.plain_engine import train_each_plainly

            return partial(train_each_plainly, device=device)
