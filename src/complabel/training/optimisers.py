"""A recipe's optimiser and schedule, from torch.optim."""

from collections.abc import Iterable

from torch import Tensor, optim
from torch.optim import lr_scheduler

from complabel.training.recipe import Recipe


def make_optimiser(
    recipe: Recipe, decays: Iterable[tuple[Tensor, float]]
) -> tuple[optim.Optimizer, lr_scheduler.LRScheduler | None]:
    """For parameters, each with its weight decay. Step the schedule, if there is one, after each update."""
    by_decay: dict[float, list[Tensor]] = {}
    for parameter, decay in decays:
        by_decay.setdefault(decay, []).append(parameter)
    groups = [{"params": parameters, "weight_decay": decay} for decay, parameters in by_decay.items()]
    # One kernel in place of ten for each tensor, where all of them are ours.
    is_fusable = not (recipe.user_code or recipe.model.factory) and parameter.device.type in ("cpu", "cuda")
    optimiser: optim.Optimizer
    if recipe.optimiser == "sgd":
        optimiser = optim.SGD(groups, recipe.learning_rate, recipe.momentum, nesterov=recipe.nesterov)
    else:
        kind = optim.AdamW if recipe.optimiser == "adamw" else optim.Adam
        optimiser = kind(groups, recipe.learning_rate, recipe.betas, recipe.epsilon, fused=is_fusable or None)
    schedules: list[lr_scheduler.LRScheduler] = []
    if recipe.anneal_over:
        schedules.append(lr_scheduler.LinearLR(optimiser, 1, 0, recipe.anneal_over))
    elif recipe.schedule == "cosine":
        schedules.append(lr_scheduler.CosineAnnealingLR(optimiser, recipe.steps))
    elif recipe.schedule == "step":
        every = recipe.drop_every or -(-recipe.steps // 3)
        schedules.append(lr_scheduler.StepLR(optimiser, every, recipe.drop_factor))
    if recipe.warmup:  # its factor, step / warmup, multiplies the schedule's
        schedules.append(lr_scheduler.LinearLR(optimiser, 1 / recipe.warmup, 1, recipe.warmup - 1))
    return optimiser, lr_scheduler.ChainedScheduler(schedules) if schedules else None
