"""A stack's optimiser: our Adam, or any of torch's."""

from collections.abc import Sequence

import torch
from torch import Tensor

from complabel.training.optimisers import make_optimiser
from complabel.training.recipe import Recipe

SMALLEST_WEIGHT, SMALLEST_MEAN = 1e-12, 1e-20  # below these lie subnormal products, which slow a CPU badly


def adam_settings(recipe: Recipe, step: int) -> tuple[float, float, float, float]:
    """The rate, both betas and epsilon, with the corrections of Adam's bias folded in."""
    beta1, beta2 = map(float, recipe.betas)
    root = (1 - beta2**step) ** 0.5
    rate = recipe.learning_rate * root / (1 - beta1**step)
    if recipe.anneal_over:
        rate *= max(1 - (step - 1) / recipe.anneal_over, 0)
    return rate, beta1, beta2, recipe.epsilon * root


class TorchOptimiser:
    """For a stack with one decay."""

    def __init__(self, recipe: Recipe, parameters: list[Tensor], decays: list[Tensor]) -> None:
        self.parameters, self.variances = parameters, list[Tensor]()
        self.optimiser, self.schedule = make_optimiser(
            recipe, zip(parameters, map(float, decays), strict=True)
        )

    def update(self, step: int, gradients: Sequence[Tensor]) -> None:
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter.grad = gradient
        self.optimiser.step()
        if self.schedule:
            self.schedule.step()


class Adam:
    """As torch.optim.Adam, which cannot give each run of a stacked tensor its own decay."""

    def __init__(self, recipe: Recipe, parameters: list[Tensor], decays: list[Tensor]) -> None:
        self.recipe, self.parameters, self.decays = recipe, parameters, decays
        self.means = [torch.zeros_like(each) for each in parameters]
        self.variances = [torch.zeros_like(each) for each in parameters]

    def update(self, step: int, gradients: Sequence[Tensor]) -> None:
        settings = adam_settings(self.recipe, step)
        for index, gradient in enumerate(gradients):
            self._move(index, gradient, *settings)

    def _move(
        self, index: int, gradient: Tensor, rate: float, beta1: float, beta2: float, epsilon: float
    ) -> None:
        parameter, mean, variance = self.parameters[index], self.means[index], self.variances[index]
        gradient = torch.addcmul(gradient, self.decays[index], parameter)
        torch.hardshrink(mean.lerp_(gradient, 1 - beta1), SMALLEST_MEAN, out=mean)
        variance.mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
        parameter.addcdiv_(mean, variance.sqrt().add_(epsilon), value=-rate)
        torch.hardshrink(parameter, SMALLEST_WEIGHT, out=parameter)
