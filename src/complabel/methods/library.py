"""A method for a torch loop of one's own, checked against the labels that it is to learn from."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.labels.draws import check_classes, check_ruled_out
from complabel.labels.transitions import check_priors, check_transition
from complabel.methods.adapters import LoadedMethod, Loss
from complabel.methods.interface import (
    Batch,
    Context,
    Forward,
    Objective,
    TrainingSet,
    converted,
    make_context,
    masks,
)
from complabel.methods.registry import METHODS, REGISTRY, MethodSpec, Option, check_labels
from complabel.paper.constants import loss_constants, term_weights


class Method:
    """Made by `make_method`."""

    def __init__(self, method: LoadedMethod, labels: np.ndarray, context: Context) -> None:
        self.name, self.citation = method.spec.name, method.spec.citation
        self._method, self._labels, self._context = method, torch.tensor(labels), context
        self._copies: dict[object, Context] = {}
        self._objective: Objective | None = None
        self._steps = 0

    def loss(self, scores: Tensor, labels: Tensor) -> Tensor:
        """The value to minimise on one batch. A method with state takes it from these scores alone."""
        scores, context = self._prepare(scores)
        n_classes, given = context.n_classes, torch.as_tensor(labels)
        # Reading labels back would stall a GPU at every batch, and make_method has seen them all.
        if given.device.type == "cpu" and _has_several(given.numpy(), n_classes):
            check_labels(self._method.spec, True, self._context.transition.numpy())
        if len(given) != len(scores):
            raise ComplabelError(f"got {len(scores)} rows of scores and {len(given)} of labels")
        given = (given if given.ndim == 2 else given.long()).to(scores.device)
        if not self._method.is_objective:
            return self._in_full(self._method.risk(scores, given, context))
        ruled_out, model = masks(given, n_classes), torch.nn.Identity()
        objective = self._method.objective(TrainingSet(None, ruled_out, context, np.random.default_rng(0)))
        batch = Batch(scores, given, ruled_out, torch.arange(len(given), device=scores.device), 1)
        with torch.no_grad():
            objective.after_step(model, batch)
        return objective.loss(model, batch)

    def start(self, x: Tensor, rng: np.random.Generator | int | None = None) -> None:
        """Begin a run with state and inputs, on all training rows `x`, in the order of the labels."""
        if len(x) != len(self._labels):
            raise ComplabelError(f"got {len(x)} rows of x for {len(self._labels)} labels")
        labels = self._labels.to(x.device)
        self._x, self._labels = x, labels if labels.ndim == 2 else labels.long()
        self._ruled_out = masks(self._labels, self._context.n_classes)
        context, generator = converted(self._context, x.device, x.dtype), np.random.default_rng(rng)
        training = TrainingSet(x.flatten(1).cpu().numpy(), self._ruled_out, context, generator)
        self._objective, self._steps = self._method.objective(training), 0

    def step(self, model: Forward, optimiser: torch.optim.Optimizer, rows: ArrayLike) -> Tensor:
        """One update on the training rows at these positions. Returns their loss."""
        if self._objective is None:
            raise ComplabelError("call start(x) with the training rows before step")
        at, self._steps = torch.as_tensor(rows, device=self._x.device), self._steps + 1
        batch = Batch(self._x[at], self._labels[at], self._ruled_out[at], at, self._steps)
        optimiser.zero_grad()
        loss = self._in_full(self._objective.loss(model, batch))
        loss.backward()
        optimiser.step()
        with torch.no_grad():
            self._objective.after_step(model, batch)
        return loss.detach()

    def predict(self, scores: Tensor) -> Tensor:
        """Each row's class. For CPE that is not the class with the highest score."""
        (scores, context), decode = self._prepare(scores), self._method.decode
        return (decode(scores, context) if decode else scores).argmax(-1)

    def _in_full(self, risk: Tensor) -> Tensor:
        """With the factor and the constants of Eq. 8, where the method has them."""
        if not self._method.spec.unbiased:
            return risk
        m1, m2 = loss_constants(self.name, self._context.n_classes)
        return term_weights(0, self._context.n_classes)[1] * risk - m1 + m2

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
    **options: Option,
) -> Method:
    """`labels` are all training labels: classes [n], or boolean masks [n, K] of the ruled-out classes."""
    if name not in METHODS:
        fault = f"{name} is for experiments only" if name in REGISTRY else f"unknown method {name!r}"
        raise ComplabelError(f"{fault}; valid: {', '.join(METHODS)}")
    spec, given = REGISTRY[name], np.asarray(labels.cpu() if isinstance(labels, Tensor) else labels)
    if unknown := sorted(options.keys() - spec.options.keys()):
        raise ComplabelError(f"{name} has no option {unknown[0]}; valid: {', '.join(spec.options) or 'none'}")
    matrix = None if transition is None else check_transition(transition, n_classes)
    check_labels(spec, _has_several(given, n_classes), matrix)
    shares = None if priors is None else check_priors(priors, n_classes)
    context = make_context(given, n_classes, matrix, shares)
    if (impossible := (context.label_shares > 0) & (context.transition.sum(0) == 0)).any():
        label = int(impossible.nonzero()[0])
        raise ComplabelError(f"the label {label} occurs, but the transition matrix gives it no chance")
    return Method(LoadedMethod(spec, _choose_loss(spec, loss), options), given, context)


def _choose_loss(spec: MethodSpec, loss: str | Loss | None) -> str | Loss:
    if loss is None:
        return spec.default_loss
    if not spec.losses:
        raise ComplabelError(f"{spec.name} has a loss of its own, and takes no other")
    if not callable(loss) and loss not in spec.losses:
        kind = "a symmetric loss" if spec.unbiased else "a loss"
        raise ComplabelError(
            f"{spec.name} needs {kind}, one of {', '.join(spec.losses)} or a function; got {loss!r}"
        )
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
    check_classes(labels, n_classes)
    return False
