"""A method for a torch loop of one's own, checked against the labels that it is to learn from."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.labels.draws import check_ruled_out
from complabel.labels.transitions import check_priors, check_transition, is_biased, require_invertible
from complabel.methods.catalogue import TRAITS, UNBIASED_RISKS, require_several_labels
from complabel.methods.context import Context, converted, make_context
from complabel.methods.functions import DECODERS, Loss, batch_risk
from complabel.paper.theorem2 import loss_constants


class Method:
    """Made by `make_method`."""

    def __init__(self, name: str, loss: str | Loss, context: Context) -> None:
        self.name, self.citation = name, TRAITS[name].citation
        self._risk, self._context, self._copies = batch_risk(name, loss), context, dict[object, Context]()
        self._is_biased = is_biased(context.transition.numpy())

    def loss(self, scores: Tensor, labels: Tensor) -> Tensor:
        """The value to minimise on one batch."""
        scores, context = self._prepare(scores)
        n_classes, given = context.n_classes, torch.as_tensor(labels)
        if _has_several(given.cpu().numpy(), n_classes):
            require_several_labels(self.name, self._is_biased)
        if len(given) != len(scores):
            raise ComplabelError(f"got {len(scores)} rows of scores and {len(given)} of labels")
        risk = self._risk(scores, (given if given.ndim == 2 else given.long()).to(scores.device), context)
        if self.name not in UNBIASED_RISKS:
            return risk
        m1, m2 = loss_constants(self.name, n_classes)
        return (n_classes - 1) * risk - m1 + m2

    def predict(self, scores: Tensor) -> Tensor:
        """Each row's class. For CPE that is not the class with the highest score."""
        (scores, context), decode = self._prepare(scores), DECODERS.get(self.name)
        return (decode(scores, context) if decode else scores).argmax(-1)

    def _prepare(self, scores: Tensor) -> tuple[Tensor, Context]:
        """The scores in at least single precision, and the context in their type and on their device."""
        if scores.ndim != 2 or scores.shape[1] != self._context.n_classes:
            raise ComplabelError(f"expected scores [n, {self._context.n_classes}], got {list(scores.shape)}")
        scores = scores.to(torch.promote_types(scores.dtype, torch.float32))
        kind = scores.device, scores.dtype
        if kind not in self._copies:
            self._copies[kind] = converted(self._context, *kind)
        return scores, self._copies[kind]


def make_method(
    name: str,
    labels: ArrayLike,
    n_classes: int,
    *,
    transition: ArrayLike | None = None,
    priors: ArrayLike | None = None,
    loss: str | Loss | None = None,
) -> Method:
    """`labels` are all training labels: classes [n], or boolean masks [n, K] of the ruled-out classes."""
    if name not in TRAITS:
        raise ComplabelError(f"unknown method {name!r}; valid: {', '.join(TRAITS)}")
    traits, given = TRAITS[name], np.asarray(labels.cpu() if isinstance(labels, Tensor) else labels)
    matrix = None if transition is None else check_transition(transition, n_classes)
    if _has_several(given, n_classes):
        require_several_labels(name, matrix is not None and is_biased(matrix))
    shares = None if priors is None else check_priors(priors, n_classes)
    context = make_context(given, n_classes, matrix, shares)
    if matrix is not None and traits.inverts_matrix:
        require_invertible(matrix, f"{name} must invert it")
    if (impossible := (context.label_shares > 0) & (context.transition.sum(0) == 0)).any():
        label = int(impossible.nonzero()[0])
        raise ComplabelError(f"the label {label} occurs, but the transition matrix gives it no chance")
    return Method(name, _choose_loss(name, loss), context)


def _choose_loss(name: str, loss: str | Loss | None) -> str | Loss:
    valid = TRAITS[name].losses
    if loss is None:
        return valid[0] if valid else ""
    if not valid:
        raise ComplabelError(f"{name} has a loss of its own, and takes no other")
    if not callable(loss) and loss not in valid:
        kind = "a symmetric loss" if name in UNBIASED_RISKS else "a loss"
        raise ComplabelError(f"{name} needs {kind}, one of {', '.join(valid)} or a function; got {loss!r}")
    return loss


def _has_several(labels: np.ndarray, n_classes: int) -> bool:
    """Whether any row has several labels. Anything but labels is refused."""
    if labels.dtype == bool and labels.size and labels.shape[1:] == (n_classes,):
        check_ruled_out(labels)
        return bool((labels.sum(1) > 1).any())
    if labels.dtype.kind not in "iu" or labels.ndim != 1 or not labels.size:
        raise ComplabelError(
            f"labels must be integers [n] or boolean masks [n, {n_classes}] with n > 0; "
            f"got {labels.dtype} {list(labels.shape)}"
        )
    if labels.min() < 0 or labels.max() >= n_classes:
        raise ComplabelError(f"labels must be integers from 0 to {n_classes - 1}")
    return False
