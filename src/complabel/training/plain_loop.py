"""The training loop of Section 6, written plainly: one model, one batch at a time.

Read this to see what a run is; `engine: plain` trains with it. The other engines compute the same thing
faster, and the tests hold them to it.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, islice
from typing import cast

import torch
from torch import Tensor, nn

from complabel.methods.adapters import LoadedMethod, checked_loss
from complabel.methods.context import Context
from complabel.methods.interface import Batch, Objective, TrainingSet, masks
from complabel.paper import losses
from complabel.paper.losses import BinaryLoss
from complabel.paper.risks import COMPLEMENTARY, ORDINARY, Form, combined_risk, unbiased_risk
from complabel.training.modules import context_of, starting_module
from complabel.training.optimisers import make_optimiser
from complabel.training.problem import Problem
from complabel.training.recipe import Recipe
from complabel.training.scores import score_function

VALIDATION_LOSSES = {**COMPLEMENTARY, "ml": losses.multi_label_loss}


@dataclass(frozen=True)
class PlainRun:
    validations: dict[int, float]  # step -> score, without the constants of Eqs. 8 and 15; lower is better
    best_step: int
    best: nn.Module
    last: nn.Module
    contexts: tuple[Context, Context]  # at those two steps; they differ only if the method learns its matrix


def train_plainly(
    recipe: Recipe,
    problem: Problem,
    decay: float,
    note: Callable[[int, nn.Module, Context, float], None] | None = None,
) -> PlainRun:
    """Train one run: a trial's rows, with one weight decay. `note` is shown each step's model and loss."""
    train, held_out, n_classes = problem.train, problem.validation, problem.n_classes
    recipe = recipe.in_steps(max(train.n_ordinary, train.n_complementary))
    x, labels, held_x = map(torch.as_tensor, (train.x, train.labels, held_out.x))
    ruled_out, context = masks(labels, n_classes, train.n_ordinary), context_of(problem)

    model = starting_module(recipe, problem, decay)
    method = LoadedMethod(recipe.method, recipe.loss, dict(recipe.options))
    objective = method.objective(TrainingSet(train.x, ruled_out, context, problem.streams("method")))
    decays = [(each, decay * (recipe.decay_biases or each.ndim > 1)) for each in model.parameters()]
    learnt = [(each, 0.0) for each in objective._learnt_parameters()]
    optimiser, schedule = make_optimiser(recipe, [*decays, *learnt])
    score_of = validation_score(recipe, method, problem)
    n_true = recipe.batch_size if train.n_ordinary else 0  # a batch starts with its true labels

    validations: dict[int, float] = {}
    best_step, best, best_context = 0, model, context
    batches = map(torch.as_tensor, chain.from_iterable(problem.batches(recipe.steps_a_chunk())))
    for step, rows in enumerate(islice(batches, recipe.steps), 1):
        batch = Batch(x[rows], labels[rows], ruled_out[rows], rows, step)
        model.train()
        if recipe.risk in COMPLEMENTARY and labels.ndim == 1:
            loss = papers_risk(recipe, model(batch.x), batch.labels, n_true, method.keywords["loss"])
        else:
            loss = methods_risk(recipe, objective, model, batch, n_true)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if schedule:
            schedule.step()

        model.eval()
        with torch.no_grad():
            objective.after_step(model, batch)
            context = objective._learnt_context(context)
            if note:
                note(step, model, context, float(loss))
            if step % int(recipe.validate_every) and step < recipe.steps:
                continue
            score = score_of(model(held_x), context)
        lowest, validations[step] = validations.get(best_step, torch.inf), score
        if score < lowest or (score == lowest and recipe.ties == "latest"):
            best_step, best, best_context = step, copy.deepcopy(model), context
    return PlainRun(validations, best_step, best, model, (best_context, context))


def papers_risk(recipe: Recipe, scores: Tensor, labels: Tensor, n_true: int, loss: BinaryLoss) -> Tensor:
    """Return Eq. 8 of a batch or, with true labels, Eq. 16. A reading may weigh their terms otherwise."""
    n_classes, form = scores.shape[1], cast(Form, recipe.risk)
    ordinary_weight, complementary_weight = recipe.loss_weights(n_classes)
    scale = ordinary_weight + complementary_weight / (n_classes - 1)  # 1, as printed
    if not n_true:
        return scale * unbiased_risk(scores, labels, form, loss)
    true, others = (scores[:n_true], labels[:n_true]), (scores[n_true:], labels[n_true:])
    return scale * combined_risk(*true, *others, ordinary_weight / scale, form, loss)


def methods_risk(recipe: Recipe, objective: Objective, model: nn.Module, batch: Batch, n_true: int) -> Tensor:
    """Return any method's loss of a batch, with its two kinds of label weighed as in Eq. 16."""
    ordinary_weight, complementary_weight = recipe.loss_weights(batch.ruled_out.shape[1])
    risk = torch.zeros(())
    for weight, loss, part in (
        (ordinary_weight, objective.true_label_loss, batch.part(slice(n_true))),
        (complementary_weight, objective.loss, batch.part(slice(n_true, None))),
    ):
        if n_rows := len(part.x):
            risk = risk + weight * checked_loss(recipe.risk, loss(model, part), n_rows, needs_gradient=True)
    return risk


def validation_score(
    recipe: Recipe, method: LoadedMethod, problem: Problem
) -> Callable[[Tensor, Context], float]:
    """Make the function that scores a model's outputs on the held-out rows. Lower is better."""
    rows, labels = problem.validation, torch.as_tensor(problem.validation.labels)
    if recipe.validates_by_function:
        function = score_function(recipe, method, rows, problem.n_classes, "cpu")
        return lambda scores, context: float(function(scores, context))
    decode = method.decode or (lambda scores, context: scores)
    return lambda scores, context: validate(recipe, decode(scores, context), labels, rows.n_ordinary)


def validate(recipe: Recipe, scores: Tensor, labels: Tensor, n_ordinary: int) -> float:
    """Return Eq. 16 with the zero-one loss, or the share of labels that the predictions contradict."""
    form, score = recipe.validation_form, 0.0
    for is_true, weight, rows in (
        (True, recipe.alpha, slice(n_ordinary)),
        (False, 1 - recipe.alpha, slice(n_ordinary, None)),
    ):
        if not weight:
            continue
        of_rows, named = scores[rows], labels[rows]
        if recipe.counts_rows and named.ndim == 2:
            score += weight * float(named.gather(1, of_rows.argmax(1, keepdim=True)).double().mean())
            continue
        if named.ndim == 2:  # a row with several labels counts once for each
            repeated, named = (~named if is_true else named).nonzero().T
            of_rows = of_rows[repeated]
        if form == "hits":
            costs = (of_rows.argmax(1) == named) != is_true
        elif form == "ml":
            costs = VALIDATION_LOSSES[form](-of_rows if is_true else of_rows, named, losses.zero_one_loss)
        elif is_true:
            costs = ORDINARY[form](of_rows, named, losses.zero_one_loss)
        else:
            costs = (scores.shape[1] - 1) * VALIDATION_LOSSES[form](of_rows, named, losses.zero_one_loss)
        score += weight * float(costs.sum()) / len(costs)
    return score
