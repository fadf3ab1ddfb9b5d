"""The plain loop as an engine: it trains a job's runs one after the other, and reports as the others do."""

import copy
from collections.abc import Sequence

from torch import nn

from complabel.methods.adapters import LoadedMethod
from complabel.methods.context import Context
from complabel.training.modules import Decoded, ModuleScorer
from complabel.training.plain_loop import train_plainly
from complabel.training.problem import Outcome, Problem, Scorer, Tally
from complabel.training.recipe import Recipe
from complabel.util.user_code import seeded


def train_each_plainly(recipe: Recipe, problems: Sequence[Problem]) -> list[list[Outcome | None]]:
    return [[_run(recipe, problem, decay) for decay in recipe.weight_decays] for problem in problems]


def _run(recipe: Recipe, problem: Problem, decay: float) -> Outcome | None:
    decode = LoadedMethod(recipe.method, recipe.loss, dict(recipe.options)).decode
    losses: list[float] = []
    watched, last_watched = recipe.curve_steps(), 0

    def scorer(model: nn.Module, context: Context) -> Scorer:
        scores = ModuleScorer(copy.deepcopy(model).eval().requires_grad_(False), "cpu")
        return Decoded(scores, decode, context) if decode else scores

    def note(step: int, model: nn.Module, context: Context, loss: float) -> None:
        nonlocal last_watched
        losses.append(loss)
        if problem.watch and step in watched:
            problem.watch(
                decay, step, scorer(model, context), sum(losses[last_watched:]) / (step - last_watched)
            )
            last_watched = step

    with seeded(problem.global_seed(decay)):
        run = train_plainly(recipe, problem, decay, note)
    if not run.best_step or not all(each.isfinite().all() for each in run.last.parameters()):
        return None
    constant = Tally.of(recipe, problem.validation, problem.n_classes).constant
    validation, last_tenth = run.validations[run.best_step] + constant, losses[recipe.steps * 9 // 10 :]
    final_loss = sum(last_tenth) / len(last_tenth)
    best, last = map(scorer, (run.best, run.last), run.contexts)
    return Outcome(run.best_step, validation, best, last, final_loss)
