"""Training a cell's trials, and only then looking at their test rows."""

import hashlib
import time
from dataclasses import replace
from functools import partial

import numpy as np

from complabel.experiments.labelling import TrialLabels
from complabel.experiments.specs import JobSpec
from complabel.experiments.splits import Split
from complabel.results.records import Run
from complabel.training.engines import train
from complabel.training.posing import pose
from complabel.training.problem import Outcome, Problem
from complabel.util.seeds import stream


def pose_trial(spec: JobSpec, split: Split, labels: TrialLabels, position: int) -> Problem:
    problem = pose(
        spec.recipe,
        split.features(spec.split, position, split.train_rows),
        labels.labels[position],
        labels.is_ordinary[position],
        split.n_classes,
        partial(stream, *spec.split.stream_names(spec.split.trials[position])),
        spec.validation_fraction,
        spec.initialiser,
    )
    return replace(problem, transition=labels.transitions[position], priors=spec.priors)


def train_job(spec: JobSpec, split: Split, labels: TrialLabels) -> list[Run]:
    positions = range(len(spec.split.trials))
    # Only the torch engine gains from having all trials in memory at once.
    groups = [[position] for position in positions] if spec.engine == "fused" else [list(positions)]
    runs = []
    for group in groups:
        problems = [pose_trial(spec, split, labels, position) for position in group]
        started = time.process_time()
        outcomes = train(spec.recipe, problems, spec.engine, spec.device)
        seconds = (time.process_time() - started) / (len(group) * len(spec.recipe.weight_decays))
        for position, problem, candidates in zip(group, problems, outcomes, strict=True):
            test = split.features(spec.split, position, split.test_rows), split.test_classes[position]
            trial, digest = spec.split.trials[position], _trial_digest(split, labels, position)
            for decay, outcome in zip(spec.recipe.weight_decays, candidates, strict=True):
                results = _results(outcome, problem, *test)
                runs.append(Run(trial, decay, digest, *results, len(test[1]), round(seconds, 4)))
    return runs


def _results(
    outcome: Outcome | None, problem: Problem, x: np.ndarray, classes: np.ndarray
) -> tuple[str, int | None, float | None, int | None, int | None]:
    with np.errstate(over="ignore", invalid="ignore"):
        # Finite weights can still overflow the scores, and NaN scores would look like ties.
        if outcome is None or not np.isfinite(outcome.best(problem.validation.x)).all():
            return "diverged", None, None, None, None
        best, last = (
            int((model(x).argmax(axis=1) == classes).sum()) for model in (outcome.best, outcome.last)
        )
    return "ok", outcome.best_step, outcome.validation, best, last


def _trial_digest(split: Split, labels: TrialLabels, position: int) -> str:
    """Of the rows' content, because their place in the pool depends on the job's other trials."""
    digest = hashlib.sha256()
    for rows in (split.train_rows, split.test_rows):
        digest.update(split.pool[rows[position]].tobytes())
    digest.update(labels.labels[position].astype("<i4").tobytes() + labels.is_ordinary[position].tobytes())
    return digest.hexdigest()[:12]
