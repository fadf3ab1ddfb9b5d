"""One trial of a job: the problem that an engine gets, and the test of what it gives back."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from complabel.config.specs import JobSpec
from complabel.errors import ComplabelError
from complabel.experiments.details import Details
from complabel.experiments.labelling import TrialLabels
from complabel.experiments.records import Run
from complabel.experiments.splits import Split, split_items
from complabel.labels.model import LabelModel
from complabel.seeds import stream
from complabel.training.problem import Outcome, Pixels, Problem, Scorer, make_problem


def trial_problem(spec: JobSpec, split: Split, labels: TrialLabels, position: int) -> Problem:
    """Make one trial's problem. True classes reach it only for `supervised` and for the oracle."""
    named, is_ordinary = labels.labels[position], labels.is_ordinary[position]
    if spec.recipe.needs_truth:
        assert labels.true_classes is not None
        all_but_true = labels.true_classes[position][:, None] != np.arange(labels.n_classes)
    if spec.recipe.method.is_supervised:
        named, is_ordinary = all_but_true, np.zeros_like(is_ordinary)
    streams = partial(stream, *spec.split.stream_names(spec.split.trials[position]))
    x, pixels = split.for_training(spec.split, position, split.train_rows), None
    if spec.split.shape:
        moments = np.stack([split.centre[position], split.scale[position]])
        pixels = Pixels(spec.split.shape, moments, float(x.min()), float(x.max()))
    posed = spec.recipe, x, named, is_ordinary, labels.n_classes, streams
    sides = None
    if split.items.size and spec.recipe.selects:
        sides = split_items(split.items[position], spec.validation_fraction, streams("item holdout"))
    problem = make_problem(*posed, spec.validation_fraction, spec.initialiser, pixels=pixels, sides=sides)
    held_out, matrix = problem.validation, labels.transitions[position]
    if spec.recipe.needs_truth:
        held_out = replace(held_out, labels=all_but_true[held_out.positions])
    if spec.assumed:
        matrix = LabelModel(matrix=None if spec.assumed == "uniform" else spec.assumed).transition(
            len(matrix)
        )
    return replace(problem, validation=held_out, transition=matrix, priors=spec.priors)


@dataclass(frozen=True)
class Trial:
    spec: JobSpec
    split: Split
    labels: TrialLabels
    position: int

    @property
    def number(self) -> int:
        return self.spec.split.trials[self.position]

    def test_rows(self) -> tuple[np.ndarray, np.ndarray]:
        x = self.split.for_training(self.spec.split, self.position, self.split.test_rows)
        return x, self.split.test_classes[self.position]

    def problem(self, details: Details | None) -> Problem:
        problem = trial_problem(self.spec, self.split, self.labels, self.position)
        return (
            details.watching(self.spec.recipe, problem, self.number, *self.test_rows())
            if details
            else problem
        )

    def counting(self, problem: Problem, counts: list[int]) -> Problem:
        """Return the problem with a watcher that adds each averaged step's correct test rows to `counts`."""
        (x, classes), steps = self.test_rows(), self.spec.recipe.in_steps(problem.epoch_rows).averaged_steps()
        if len(steps) < (wanted := self.spec.recipe.average_last):
            raise ComplabelError(
                f"average_last is {wanted}, but validate_every gives only {len(steps)} models"
            )

        def watch(decay: float, step: int, model: Scorer, loss: float | None) -> None:
            if problem.watch:
                problem.watch(decay, step, model, loss)
            if step in steps:
                counts.append(int((model(x).argmax(1) == classes).sum()))

        return replace(problem, watch=watch)

    def tested(
        self, outcomes: dict[float, Outcome | None], problem: Problem, seconds: float, details: Details | None
    ) -> list[Run]:
        (x, classes), digest = self.test_rows(), _trial_digest(self.split, self.labels, self.position)
        runs = []
        for decay, outcome in outcomes.items():
            diverged = Run(
                self.number, decay, digest, "diverged", None, None, None, None, len(x), round(seconds, 4)
            )
            runs.append(_tested(diverged, outcome, problem, x, classes))
            if details and outcome:
                details.keep(self.number, decay, outcome.best, x)
        return runs


def _tested(
    diverged: Run, outcome: Outcome | None, problem: Problem, x: np.ndarray, classes: np.ndarray
) -> Run:
    with np.errstate(over="ignore", invalid="ignore"):
        # Finite weights can still overflow the scores, and NaN scores would look like ties.
        seen = problem.validation.x if len(problem.validation.x) else problem.train.x[:100]
        if outcome is None or not np.isfinite(outcome.best(seen)).all():
            return diverged
        best, last = (model(x).argmax(axis=1) for model in (outcome.best, outcome.last))
    loss = outcome.final_loss
    return replace(
        diverged,
        status="ok",
        best_step=outcome.best_step,
        validation=outcome.validation,
        test_correct=int((best == classes).sum()),
        last_test_correct=int((last == classes).sum()),
        predicted_classes=len(np.unique(best)),
        final_loss=float(f"{loss:.4g}") if loss is not None and np.isfinite(loss) else None,
    )


def _trial_digest(split: Split, labels: TrialLabels, position: int) -> str:
    """Of the rows' content, because their place in the pool depends on the job's other trials."""
    digest = hashlib.sha256()
    for rows in (split.train_rows, split.test_rows):
        digest.update(split.pool.take(rows[position], axis=0))
    digest.update(labels.labels[position].astype("<i4").tobytes() + labels.is_ordinary[position].tobytes())
    return digest.hexdigest()[:12]
