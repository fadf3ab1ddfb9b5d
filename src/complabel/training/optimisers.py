"""A recipe's optimiser and schedule, from torch.optim."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, optim
from torch.optim import lr_scheduler
from torch.optim.adam import adam

from complabel.training.recipe import Recipe


def make_optimiser(
    recipe: Recipe, decays: Iterable[tuple[Tensor, float]]
) -> tuple["optim.Optimizer | FunctionalAdam", lr_scheduler.LRScheduler | None]:
    """For parameters, each with its weight decay. Step the schedule, if there is one, after each update."""
    by_decay: dict[float, list[Tensor]] = {}
    for parameter, decay in decays:
        by_decay.setdefault(decay, []).append(parameter)
    # One kernel in place of ten for each tensor, where all of them are ours.
    is_ours = not (recipe.user_code or recipe.model.factory)
    fused = True if is_ours and parameter.device.type in ("cpu", "cuda") else None
    if recipe.has_plain_adam and not recipe.warmup:
        return FunctionalAdam(recipe, by_decay, fused), None

    groups = [{"params": parameters, "weight_decay": decay} for decay, parameters in by_decay.items()]
    optimiser: optim.Optimizer
    if recipe.optimiser == "sgd":
        optimiser = optim.SGD(groups, recipe.learning_rate, recipe.momentum, nesterov=recipe.nesterov)
    else:
        kind = optim.AdamW if recipe.optimiser == "adamw" else optim.Adam
        optimiser = kind(groups, recipe.learning_rate, recipe.betas, recipe.epsilon, fused=fused)
    schedules: list[lr_scheduler.LRScheduler] = []
    if recipe.schedule == "cosine":
        schedules.append(lr_scheduler.CosineAnnealingLR(optimiser, recipe.steps))
    elif recipe.schedule == "step":
        every = recipe.drop_every or -(-recipe.steps // 3)
        schedules.append(lr_scheduler.StepLR(optimiser, every, recipe.drop_factor))
    if recipe.warmup:  # its factor, step / warmup, multiplies the schedule's
        schedules.append(lr_scheduler.LinearLR(optimiser, 1 / recipe.warmup, 1, recipe.warmup - 1))
    return optimiser, lr_scheduler.ChainedScheduler(schedules) if schedules else None


class FunctionalAdam:
    """Calls torch's function `adam`. The classes load a compiler, which takes longer than a small run."""

    def __init__(self, recipe: Recipe, by_decay: dict[float, list[Tensor]], fused: bool | None) -> None:
        self.recipe, self.by_decay, self.done = recipe, by_decay, 0
        self.settings: dict[str, Any] = {"beta1": recipe.betas[0], "beta2": recipe.betas[1], "fused": fused}
        self.settings |= {"eps": recipe.epsilon, "amsgrad": False, "maximize": False}
        parameters = [each for group in by_decay.values() for each in group]
        self.settings["has_complex"] = any(each.is_complex() for each in parameters)
        self.state = {
            each: {
                "mean": torch.zeros_like(each),
                "square": torch.zeros_like(each),
                "step": torch.zeros((), device=each.device if fused else "cpu"),
            }
            for each in parameters
        }

    def zero_grad(self) -> None:
        for each in self.state:
            each.grad = None

    @torch.no_grad()
    def step(self) -> None:
        rate = self.recipe.learning_rate * max(0, 1 - self.done / (self.recipe.anneal_over or torch.inf))
        for decay, parameters in self.by_decay.items():
            moved = (
                (each, each.grad, *self.state[each].values()) for each in parameters if each.grad is not None
            )
            if tensors := list(map(list, zip(*moved, strict=True))):
                weights, slopes, means, squares, steps = tensors
                adam(weights, slopes, means, squares, [], steps, lr=rate, weight_decay=decay, **self.settings)
        self.done += 1
