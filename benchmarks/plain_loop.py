"""The yardstick: one model at a time, as a careful researcher would write it in torch.

Data is in memory, there is no data loader, validation has no autograd, and subnormal numbers are flushed.
It uses the library's public equations and torch's Adam, and none of the engines' code.
"""

import copy

import torch

from complabel.paper import losses, risks
from complabel.training.modules import NetworkModule
from complabel.training.problem import Problem
from complabel.training.recipe import Recipe

BINARY = {
    "sigmoid": losses.sigmoid_loss,
    "ramp": losses.ramp_loss,
    "squared-hinge": losses.squared_hinge_loss,
}
COMPLEMENTARY = {**risks.COMPLEMENTARY, "ml": losses.multi_label_loss, "pl": losses.partial_label_loss}


def train_plainly(
    recipe: Recipe, problem: Problem, decay: float
) -> tuple[list[float], torch.nn.Module, dict]:
    """Every step's validation score (Eq. 16 without constants), the last model and the best weights."""
    model = NetworkModule(problem.starts[decay])
    groups = [
        {"params": list(model.weights)[0::2], "weight_decay": decay},
        {"params": list(model.weights)[1::2], "weight_decay": decay * recipe.decay_biases},
    ]
    parameters = model.parameters() if recipe.decay_biases else groups
    optimiser = torch.optim.Adam(parameters, recipe.learning_rate, recipe.betas, recipe.epsilon, decay)
    x, labels = torch.as_tensor(problem.train.x), torch.as_tensor(problem.train.labels)
    held_x, held_labels = torch.as_tensor(problem.validation.x), torch.as_tensor(problem.validation.labels)
    factor = problem.n_classes - 1 if recipe.class_factor and recipe.risk in risks.ORDINARY else 1
    n_ordinary = recipe.batch_size if recipe.alpha else 0
    history, lowest, best = [], float("inf"), {}
    torch.set_flush_denormal(True)
    for rows in torch.as_tensor(next(problem.batches(recipe.steps))):
        optimiser.zero_grad()
        risk = _risk(
            recipe.risk, BINARY[recipe.loss], recipe.alpha, factor, model(x[rows]), labels[rows], n_ordinary
        )
        (risk if recipe.loss_scale == 1 else recipe.loss_scale * risk).backward()
        optimiser.step()
        with torch.no_grad():
            history.append(_validate(recipe, model(held_x), held_labels, problem.validation.n_ordinary))
        if history[-1] < lowest:
            lowest, best = history[-1], copy.deepcopy(model.state_dict())
    torch.set_flush_denormal(False)
    return history, model, best


def _risk(form, loss, alpha, factor, scores, labels, m):
    if not alpha:
        return factor * COMPLEMENTARY[form](scores, labels, loss).mean()
    risk = alpha * risks.ORDINARY[form](scores[:m], labels[:m], loss).mean()
    return (
        risk if alpha == 1 else risk + (1 - alpha) * _risk(form, loss, 0, factor, scores[m:], labels[m:], 0)
    )


def _validate(recipe, scores, labels, m):
    form = recipe.validation_form
    if form != "hits":
        factor = scores.shape[1] - 1 if form in risks.ORDINARY else 1
        return float(_risk(form, losses.zero_one_loss, recipe.alpha, factor, scores, labels, m))
    hits = scores.argmax(1) == labels
    errors = recipe.alpha * (1 - int(hits[:m].sum()) / m) if m else 0
    return errors + ((1 - recipe.alpha) * int(hits[m:].sum()) / (len(hits) - m) if m < len(hits) else 0)
