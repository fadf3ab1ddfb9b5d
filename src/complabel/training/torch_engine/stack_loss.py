"""A recipe's training loss for every run of a stack: Eq. 16 around any method."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from complabel.methods.adapters import LoadedMethod, Risk, checked_loss
from complabel.methods.context import stacked
from complabel.methods.interface import Batch, TrainingSet, masks
from complabel.methods.registry import REGISTRY
from complabel.training.modules import context_of
from complabel.training.problem import Problem
from complabel.training.recipe import Recipe
from complabel.training.torch_engine.stacks import Stack


class Unbatchable(Exception):
    """A user's code would give a run other numbers among its neighbours than alone. The text says why."""


def require_no_draws(has_drawn: Callable[[], bool], step: int, recipe: Recipe) -> None:
    """Stop runs that share the global generators, if anything has drawn from those."""
    if (is_probed(step) or step == recipe.steps) and has_drawn():
        raise Unbatchable("it draws random numbers")


def is_probed(step: int) -> bool:
    """Steps 1, 2, 4 and so on: a fault shows early, and looking costs little."""
    return step & (step - 1) == 0


class StackLoss:
    """For a method that is a function of scores, which one forward pass gives for all runs."""

    def __init__(
        self, recipe: Recipe, method: LoadedMethod, problems: Sequence[Problem], device: str
    ) -> None:
        self.method, self.weights = method, recipe.loss_weights(problems[0].n_classes)
        self.n_true = recipe.batch_size if problems[0].train.n_ordinary else 0
        self.contexts = [context_of(problem, device) for problem in problems]
        self.context = stacked(self.contexts)

    def of_batch(self, stack: Stack, x: Tensor, labels: Tensor, rows: Tensor, step: int) -> Tensor:
        """One value a run, [trial, candidate], from each trial's batch."""
        return self.of_scores(stack.scores(x, training=True), labels[:, None], self.n_true)

    def after_step(self, stack: Stack) -> None:
        pass

    def of_scores(self, scores: Tensor, labels: Tensor, n_true: int) -> Tensor:
        """From scores [trial, candidate, row, K] and labels [trial, 1, row, ...], the first `n_true` true."""
        if not labels.shape[2]:  # the classifier's last fit holds no rows out
            return scores.new_zeros(scores.shape[:2])
        if not n_true:
            return _weighted(self.weights[1], self._of_runs(self.method.risk, scores, labels))
        true = scores[:, :, :n_true], labels[:, :, :n_true]
        loss = self.weights[0] * self._of_runs(self.method.true_label_risk, *true)
        if n_true < labels.shape[2]:
            loss = loss + self.of_scores(scores[:, :, n_true:], labels[:, :, n_true:], 0)
        return loss

    def _of_runs(self, risk: Risk, scores: Tensor, labels: Tensor) -> Tensor:
        if not (self.method.is_own or (self.method.copies_rows and labels.dtype == torch.bool)):
            return risk(scores, labels, self.context)
        trials = zip(scores, labels[:, 0], self.contexts, strict=True)
        if not self.method.is_own:  # trials differ in their numbers of pairs
            return torch.stack([risk(*trial) for trial in trials])
        values = [risk(run, named, context) for runs, named, context in trials for run in runs]
        return torch.stack(values).view(scores.shape[:2])


class ObjectiveLoss(StackLoss):
    """For the classifier's methods with state, in a stack of one run. On held-out rows, SCL-NL stands in."""

    def __init__(
        self, recipe: Recipe, method: LoadedMethod, problems: Sequence[Problem], device: str
    ) -> None:
        super().__init__(recipe, LoadedMethod(REGISTRY["scl-nl"]), problems, device)
        (problem,), self.name = problems, method.spec.name
        labels = torch.as_tensor(problem.train.labels, device=device)
        self.ruled_out = masks(labels, problem.n_classes, problem.train.n_ordinary)
        training = TrainingSet(problem.train.x, self.ruled_out, self.contexts[0], problem.streams("method"))
        self.objective = method.objective(training)

    def of_batch(self, stack: Stack, x: Tensor, labels: Tensor, rows: Tensor, step: int) -> Tensor:
        self.batch = Batch(x[0], labels[0], self.ruled_out[rows[0]], rows[0], step)
        terms = []
        for weight, loss, part in (
            (self.weights[0], self.objective.true_label_loss, slice(self.n_true)),
            (self.weights[1], self.objective.loss, slice(self.n_true, None)),
        ):
            if size := len(range(x.shape[1])[part]):
                batch = self.batch.part(part) if self.n_true else self.batch
                terms.append(
                    _weighted(weight, checked_loss(self.name, loss(stack.forward, batch), size, True))
                )
        return sum(terms[1:], terms[0])

    def after_step(self, stack: Stack) -> None:
        self.objective.after_step(stack.forward, self.batch)


def _weighted(weight: float, loss: Tensor) -> Tensor:
    """Any operation of torch, with its slope, takes as long as a small layer's product."""
    return loss if weight == 1 else weight * loss
