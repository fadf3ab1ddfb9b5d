"""The training loop of Section 6, written plainly: one model, one batch at a time.

Read this to see what a run is. The two engines compute the same thing faster, and the tests hold them to it.
It is also the benchmarks' yardstick, so it shares no code with them.
"""

import copy
from dataclasses import dataclass

import torch
from torch import Tensor

from complabel.methods.adapters import LoadedMethod
from complabel.methods.context import converted, make_context
from complabel.methods.interface import Batch, TrainingSet, masks
from complabel.paper import losses
from complabel.paper.risks import COMPLEMENTARY, ORDINARY
from complabel.training.modules import NetworkModule
from complabel.training.optimisers import make_optimiser
from complabel.training.problem import Problem
from complabel.training.recipe import Recipe


@dataclass(frozen=True)
class PlainRun:
    validations: dict[int, float]  # step -> score, without the constants of Eqs. 8 and 15; lower is better
    best_step: int
    best: NetworkModule
    last: NetworkModule


def train_plainly(recipe: Recipe, problem: Problem, decay: float) -> PlainRun:
    """One run: a trial's rows, with one of its candidates for the weight decay."""
    train, held_out, n_classes = problem.train, problem.validation, problem.n_classes
    recipe = recipe.in_steps(max(train.n_ordinary, train.n_complementary))
    x, labels, held_x = map(torch.as_tensor, (train.x, train.labels, held_out.x))
    ruled_out = masks(labels, n_classes, train.n_ordinary)

    context = make_context(train.labels[train.n_ordinary :], n_classes, problem.transition, problem.priors)
    context = converted(context, "cpu", torch.float32)
    method = LoadedMethod(recipe.method, recipe.loss, dict(recipe.options))
    objective = method.objective(TrainingSet(train.x, ruled_out, context, problem.streams("method")))
    model = NetworkModule(problem.start(decay), problem.dropout(recipe.dropout))
    optimiser, schedule = make_optimiser(
        recipe, [(each, decay * (recipe.decay_biases or each.ndim > 1)) for each in model.parameters()]
    )
    ordinary_weight, complementary_weight = recipe.loss_weights(n_classes)
    n_true = recipe.batch_size if train.n_ordinary else 0  # a batch starts with its true labels

    validations: dict[int, float] = {}
    best_step, best = 0, model
    for step, rows in enumerate(torch.as_tensor(next(problem.batches(recipe.steps))), 1):
        batch = Batch(x[rows], labels[rows], ruled_out[rows], rows, step)
        terms = []  # of Eq. 16
        if train.n_ordinary:
            terms.append(ordinary_weight * objective.true_label_loss(model, batch.part(slice(n_true))))
        if train.n_complementary:
            rest = batch.part(slice(n_true, None)) if n_true else batch
            terms.append(complementary_weight * objective.loss(model, rest))
        optimiser.zero_grad()
        sum(terms[1:], terms[0]).backward()
        optimiser.step()
        if schedule:
            schedule.step()

        with torch.no_grad():
            objective.after_step(model, batch)
            if step % int(recipe.validate_every) and step < recipe.steps:
                continue
            scores = method.decode(model(held_x), context) if method.decode else model(held_x)
            score = validate(recipe, scores, torch.as_tensor(held_out.labels), held_out.n_ordinary)
        lowest, validations[step] = validations.get(best_step, torch.inf), score
        if score < lowest or (score == lowest and recipe.ties == "latest"):
            best_step, best = step, copy.deepcopy(model)
    return PlainRun(validations, best_step, best, model)


def validate(recipe: Recipe, scores: Tensor, labels: Tensor, n_ordinary: int) -> float:
    """Eq. 16 with the zero-one loss, or the share of labels that the predictions contradict."""
    form, score = recipe.validation_form, 0.0
    for is_true, weight, rows in (
        (True, recipe.alpha, slice(n_ordinary)),
        (False, 1 - recipe.alpha, slice(n_ordinary, None)),
    ):
        if not weight:
            continue
        of_rows, named = scores[rows], labels[rows]
        if recipe.validation == "covering" and named.ndim == 2:
            score += weight * float(named.gather(1, of_rows.argmax(1, keepdim=True)).double().mean())
            continue
        if named.ndim == 2:  # a row with several labels counts once for each
            repeated, named = (~named if is_true else named).nonzero().T
            of_rows = of_rows[repeated]
        if form == "hits":
            costs = (of_rows.argmax(1) == named) != is_true
        elif form == "ml":
            costs = losses.multi_label_loss(-of_rows if is_true else of_rows, named, losses.zero_one_loss)
        elif is_true:
            costs = ORDINARY[form](of_rows, named, losses.zero_one_loss)
        else:
            costs = (scores.shape[1] - 1) * COMPLEMENTARY[form](of_rows, named, losses.zero_one_loss)
        score += weight * float(costs.sum()) / len(costs)
    return score
