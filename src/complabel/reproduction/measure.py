"""Measuring the estimator on a distribution of finitely many points, where every risk is an exact sum."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from complabel.labels.draws import uniform_complementary_labels
from complabel.paper.losses import ramp_loss, sigmoid_loss, zero_one_loss
from complabel.paper.risks import COMPLEMENTARY, ORDINARY, Form, unbiased_risk
from complabel.reproduction.theory import Convergence, Design, Estimates, Theory
from complabel.seeds import stream

FORMS: tuple[Form, ...] = ("ova", "pc")
LOSSES = {"zero-one": zero_one_loss, "sigmoid": sigmoid_loss, "ramp": ramp_loss}
_BINS = 24


@dataclass(frozen=True)
class Population:
    """Equally likely points."""

    features: Tensor  # [point, feature], of norm at most 1
    classes: Tensor

    def scores(self, weights: Tensor) -> Tensor:
        """[..., class, feature] -> [..., point, class]"""
        return (weights @ self.features.T).mT

    def risk(self, form: Form, weights: Tensor) -> Tensor:
        return ORDINARY[form](self.scores(weights), self.classes).mean(-1)


def measure(seed: int, design: Design) -> Theory:
    population = draw_population(seed, design)
    margins = torch.arange(-40, 41, dtype=torch.float64) / 10
    return Theory(
        seed,
        design,
        _rounded(margins),
        {name: _rounded(loss(margins)) for name, loss in LOSSES.items()},
        [_estimates(seed, design, population, form, loss) for form in FORMS for loss in ("sigmoid", "ramp")],
        [_convergence(seed, design, population, form) for form in FORMS],
    )


def draw_population(seed: int, design: Design) -> Population:
    """Overlapping normal clouds around a circle, and a constant feature for the bias."""
    classes = np.repeat(np.arange(design.n_classes), design.points_per_class)
    angles = 2 * np.pi * classes / design.n_classes
    noise = stream(seed, "theory", "points").normal(0, 0.7, (2, len(classes)))
    features = np.column_stack([np.cos(angles) + noise[0], np.sin(angles) + noise[1], np.ones(len(classes))])
    return Population(torch.tensor(features / np.linalg.norm(features, axis=1).max()), torch.tensor(classes))


def minimise(objective: Callable[[Tensor], Tensor], starts: Tensor, design: Design) -> Tensor:
    """Projected descent with momentum from [start, ..., class, feature]; the best start wins."""
    weights, velocity = starts, torch.zeros_like(starts)
    for _ in range(design.steps):
        ahead = (weights + 0.85 * velocity).requires_grad_()
        moved = ahead.detach() - 8 * torch.autograd.grad(objective(ahead).sum(), ahead)[0]
        moved /= (moved.norm(dim=-1, keepdim=True) / design.weight_norm).clamp(min=1)
        weights, velocity = moved, moved - weights
    return torch.take_along_dim(weights, objective(weights).argmin(0)[None, ..., None, None], 0)[0]


def _estimates(seed: int, design: Design, population: Population, form: Form, loss: str) -> Estimates:
    means = torch.stack(
        [population.features[population.classes == k].mean(0) for k in range(design.n_classes)]
    )
    scores = population.scores(design.weight_norm * means / means.norm(dim=1, keepdim=True))
    true = np.tile(population.classes.numpy(), (design.draws, 1))
    labels = uniform_complementary_labels(
        true, design.n_classes, stream(seed, "theory", "labels", form, loss)
    )
    values = unbiased_risk(scores.expand(design.draws, -1, -1), torch.tensor(labels), form, LOSSES[loss])
    exact = ORDINARY[form](scores, population.classes, LOSSES[loss]).mean()
    counts, edges = np.histogram(values.numpy(), _BINS)
    risk, mean, std = _rounded(torch.stack([exact, values.mean(), values.std()]))
    return Estimates(form, loss, risk, mean, std, _rounded(torch.tensor(edges)), counts.tolist())


def _convergence(seed: int, design: Design, population: Population, form: Form) -> Convergence:
    k, rng = design.n_classes, stream(seed, "theory", "samples", form)
    # Eq. 5 as [label, point]. A sample matters only through its counts, so a large n costs nothing.
    chances = (np.arange(k)[:, None] != population.classes.numpy()) / ((k - 1) * len(population.classes))
    counts = np.stack([rng.multinomial(n, chances.ravel(), design.repeats) for n in design.sizes])
    sizes = torch.tensor(design.sizes, dtype=torch.float64)[:, None]
    shares = (torch.tensor(counts) / sizes[..., None]).unflatten(-1, chances.shape)

    def estimate(masses: Tensor, weights: Tensor) -> Tensor:
        """Eq. 8 without its constant."""
        scores = population.scores(weights)
        losses = torch.stack([COMPLEMENTARY[form](scores, label) for label in torch.arange(k)], -2)
        return (k - 1) * (masses * losses).sum((-2, -1))

    def starts(count: int, *shape: int) -> Tensor:
        weights = torch.tensor(rng.normal(size=(count, *shape, k, population.features.shape[1])))
        weights[0] = 0
        return weights

    best = minimise(lambda weights: population.risk(form, weights), starts(10 * design.starts), design)
    grid = len(design.sizes), design.repeats
    fitted = minimise(lambda weights: estimate(shares, weights), starts(design.starts, *grid), design)
    errors = population.risk(form, fitted) - population.risk(form, best)
    # Scaled by the root of n, so that one step length suits every size. Both signs are searched.
    noise = (shares - torch.tensor(chances)) * sizes.sqrt()[..., None, None]
    signed = torch.stack([noise, -noise])
    worst = minimise(lambda weights: estimate(signed, weights), starts(design.starts, 2, *grid), design)
    deviations = estimate(signed, worst).abs().amax(0) / sizes.sqrt()
    return Convergence(form, list(map(_rounded, errors)), list(map(_rounded, deviations)))


def _rounded(values: Tensor) -> list[float]:
    return [float(f"{value:.6g}") for value in values.tolist()]
