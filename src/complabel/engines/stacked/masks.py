"""A recipe's loss where the labels are ruled-out masks, so that a row can have several."""

import numpy as np
import torch
from torch import Tensor

from complabel.engines.stacked.objective import BINARY_LOSSES, COMPLEMENTARY_LOSSES
from complabel.losses import scl_nl_loss
from complabel.recipe import Recipe
from complabel.risks import ORDINARY


class MaskLoss:
    """As `training_loss`, for masks [..., rows, K] in place of labels [..., rows]."""

    def __init__(self, recipe: Recipe, transition: np.ndarray | None, device: str) -> None:
        self.recipe, self.log_transition = recipe, None
        if transition is not None:
            # The floor keeps 0 × log 0 out of the products.
            logs = np.log(np.maximum(transition, 1e-30))
            self.log_transition = torch.tensor(logs, dtype=torch.float32, device=device)

    def __call__(self, scores: Tensor, ruled_out: Tensor, n_ordinary: int) -> Tensor:
        ordinary, complementary = self.recipe.loss_weights(scores.shape[-1])
        total = scores.new_zeros(())
        for weight, loss, rows in (
            (ordinary, self._ordinary, slice(n_ordinary)),
            (complementary, self._complementary, slice(n_ordinary, None)),
        ):
            if (masks := ruled_out[..., rows, :]).numel():
                total = total + weight * loss(scores[..., rows, :], masks).mean(-1)
        return total

    def _ordinary(self, scores: Tensor, ruled_out: Tensor) -> Tensor:
        if self.recipe.risk == "scl-nl":
            return scl_nl_loss(scores, ~ruled_out)
        if self.recipe.risk in ORDINARY:
            labels = ruled_out.byte().argmin(-1)
            return ORDINARY[self.recipe.risk](scores, labels, BINARY_LOSSES[self.recipe.loss])
        # The baselines have no loss for true labels, so to them this is a row with K-1 complementary ones.
        return self._complementary(scores, ruled_out)

    def _complementary(self, scores: Tensor, ruled_out: Tensor) -> Tensor:
        if self.recipe.risk == "scl-nl":
            return scl_nl_loss(scores, self._likelihoods(ruled_out))
        # The mean over a row's labels keeps Eq. 8 unbiased. Rows with fewer are padded, with no weight.
        present, labels = ruled_out.float().topk(int(ruled_out.sum(-1).max()))
        repeated = scores.unsqueeze(-2).expand(*scores.shape[:-1], labels.shape[-1], -1)
        losses = COMPLEMENTARY_LOSSES[self.recipe.risk](repeated, labels, BINARY_LOSSES[self.recipe.loss])
        return (losses * present).sum(-1) / present.sum(-1)

    def _likelihoods(self, ruled_out: Tensor) -> Tensor:
        """Of a row's labels under each class, up to a factor, if they were drawn independently."""
        if self.log_transition is None:
            return ~ruled_out
        logs = ruled_out.float() @ self.log_transition.T
        # Below this lie subnormal products, which slow a CPU badly.
        return (logs - logs.amax(-1, keepdim=True)).clamp(min=-30).exp()
