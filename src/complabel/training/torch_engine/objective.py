"""A recipe's training loss: Eq. 16 around any method."""

from collections.abc import Sequence

import torch
from torch import Tensor

from complabel.methods.context import converted, make_context, stacked
from complabel.methods.functions import batch_risk, binary_loss
from complabel.methods.own import OwnRisk
from complabel.paper.losses import log_softmax
from complabel.paper.risks import ORDINARY
from complabel.training.problem import Problem
from complabel.training.recipe import UNBIASED_RISKS, Recipe


class Objective:
    """One value a run, from scores [trial, candidate, row, K] and labels or masks [trial, 1, row, ...]."""

    def __init__(self, recipe: Recipe, problems: Sequence[Problem], device: str) -> None:
        contexts = [
            make_context(
                each.train.labels[each.train.n_ordinary :], each.n_classes, each.transition, each.priors
            )
            for each in problems
        ]
        self.recipe, self.context = recipe, converted(stacked(contexts), device, torch.float32)
        self.complementary = (
            OwnRisk(recipe.risk, recipe.takes_masks)
            if recipe.is_own
            else batch_risk(recipe.risk, recipe.loss)
        )
        if recipe.risk in UNBIASED_RISKS:
            self.binary_loss = binary_loss(recipe.risk, recipe.loss)

    def __call__(self, scores: Tensor, labels: Tensor, n_ordinary: int) -> Tensor:
        """The first `n_ordinary` rows have true labels."""
        ordinary, complementary = self.recipe.loss_weights(scores.shape[-1])
        if not labels.shape[2]:  # the classifier's last fit holds no rows out
            return scores.new_zeros(scores.shape[:2])
        if not n_ordinary:
            return complementary * self.complementary(scores, labels, self.context)
        risk = ordinary * self._ordinary(scores[:, :, :n_ordinary], labels[:, :, :n_ordinary])
        if n_ordinary < labels.shape[2]:
            risk = risk + self(scores[:, :, n_ordinary:], labels[:, :, n_ordinary:], 0)
        return risk

    def _ordinary(self, scores: Tensor, labels: Tensor) -> Tensor:
        if self.recipe.risk in UNBIASED_RISKS:
            classes = labels.byte().argmin(-1) if labels.dtype == torch.bool else labels
            return ORDINARY[self.recipe.risk](scores, classes, self.binary_loss).mean(-1)
        # Only the classifier gets here, with masks.
        if self.recipe.risk in ("scl-nl", "fwd"):
            return -(log_softmax(scores) * ~labels).sum(-1).mean(-1)
        # The baselines have no loss for true labels, so to them this is a row with K-1 complementary ones.
        return self.complementary(scores, labels, self.context)
