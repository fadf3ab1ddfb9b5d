"""Training a job's trials, and only then looking at their test rows."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from complabel.experiments.details import Details, runs_in
from complabel.experiments.labelling import TrialLabels
from complabel.experiments.records import Header, Record, Run, read_record, write_record
from complabel.experiments.specs import JobSpec
from complabel.experiments.splits import Split, split_items
from complabel.labels.model import LabelModel
from complabel.training.engines import train
from complabel.training.make_problem import make_problem, problem_from_rows
from complabel.training.problem import Outcome, Problem
from complabel.util.environment import describe_environment
from complabel.util.seeds import stream


def run_job(
    spec: JobSpec, split: Split, labels: TrialLabels, output: Path, earlier: Sequence[Path] = ()
) -> None:
    """Train a job, and write its record or, to an .npz file, its details.

    A run does not depend on the other decays, so those that an `earlier` file holds are taken from there.
    """
    details, decays = Details() if output.suffix == ".npz" else None, spec.recipe.weight_decays
    found = (run for path in earlier for run in _runs_in(path) if run.weight_decay in decays)
    runs = list({(run.trial, run.weight_decay): run for run in found}.values())
    if missing := tuple(sorted({*decays} - {run.weight_decay for run in runs})):
        runs += train_job(spec.with_decays(missing), split, labels, details)
    record = Record(_header(spec, split, labels), sorted(runs, key=lambda run: (run.trial, run.weight_decay)))
    if details:
        details.save(output, record)
    else:
        write_record(output, record)


def _runs_in(path: Path) -> list[Run]:
    return runs_in(path) if path.suffix == ".npz" else read_record(path).runs


def _header(spec: JobSpec, split: Split, labels: TrialLabels) -> Header:
    n_train, n_test = split.train_rows.shape[1], split.test_rows.shape[1]
    return Header(
        key=spec.key,
        spec=spec.to_json(),
        trials=list(spec.split.trials),
        weight_decays=list(spec.recipe.weight_decays),
        dim=split.pool.shape[1],
        n_classes=labels.n_classes,
        train_per_class=n_train // labels.n_classes,
        ordinary_per_class=spec.ordinary,
        test_per_class=n_test // labels.n_classes,
        engine=spec.engine,
        environment=describe_environment(),
        train_rows=0 if spec.split.is_stratified else n_train,
        test_rows=0 if spec.split.is_stratified else n_test,
    )


def trial_problem(spec: JobSpec, split: Split, labels: TrialLabels, position: int) -> Problem:
    """Make one trial's problem. True classes reach it only for `supervised` and for the oracle."""
    named, is_ordinary = labels.labels[position], labels.is_ordinary[position]
    if spec.recipe.needs_truth:
        assert labels.true_classes is not None
        all_but_true = labels.true_classes[position][:, None] != np.arange(labels.n_classes)
    if spec.recipe.method.is_supervised:
        named, is_ordinary = all_but_true, np.zeros_like(is_ordinary)
    streams = partial(stream, *spec.split.stream_names(spec.split.trials[position]))
    rows = split.features(spec.split, position, split.train_rows), named, is_ordinary, labels.n_classes
    if split.items.size:
        sides = split_items(split.items[position], spec.validation_fraction, streams("item holdout"))
        problem = problem_from_rows(spec.recipe, *rows, streams, *sides, spec.initialiser)
    else:
        problem = make_problem(spec.recipe, *rows, streams, spec.validation_fraction, spec.initialiser)
    held_out, matrix = problem.validation, labels.transitions[position]
    if spec.recipe.needs_truth:
        held_out = replace(held_out, labels=all_but_true[held_out.positions])
    if spec.assumed:
        matrix = LabelModel(matrix=None if spec.assumed == "uniform" else spec.assumed).transition(
            len(matrix)
        )
    return replace(problem, validation=held_out, transition=matrix, priors=spec.priors)


def train_job(spec: JobSpec, split: Split, labels: TrialLabels, details: Details | None = None) -> list[Run]:
    def test_rows(position: int) -> tuple[np.ndarray, np.ndarray]:
        return split.features(spec.split, position, split.test_rows), split.test_classes[position]

    trials, decays, runs = spec.split.trials, spec.recipe.weight_decays, []
    # The fused engine gains nothing from having all trials in memory at once.
    groups = [[at] for at in range(len(trials))] if spec.engine == "fused" else [list(range(len(trials)))]
    for group in groups:
        problems = [trial_problem(spec, split, labels, at) for at in group]
        if details:
            problems = [
                details.watching(spec.recipe, problem, trials[at], *test_rows(at))
                for at, problem in zip(group, problems, strict=True)
            ]
        started = time.process_time()
        outcomes = train(spec.recipe, problems, spec.engine, spec.device)
        seconds = round((time.process_time() - started) / (len(group) * len(decays)), 4)
        for at, problem, candidates in zip(group, problems, outcomes, strict=True):
            (x, classes), digest = test_rows(at), _trial_digest(split, labels, at)
            for decay, outcome in zip(decays, candidates, strict=True):
                diverged = Run(trials[at], decay, digest, "diverged", None, None, None, None, len(x), seconds)
                runs.append(_tested(diverged, outcome, problem, x, classes))
                if details and outcome:
                    details.keep(trials[at], decay, outcome.best, x)
    return runs


def _tested(
    diverged: Run, outcome: Outcome | None, problem: Problem, x: np.ndarray, classes: np.ndarray
) -> Run:
    with np.errstate(over="ignore", invalid="ignore"):
        # Finite weights can still overflow the scores, and NaN scores would look like ties.
        if outcome is None or not np.isfinite(outcome.best(problem.validation.x)).all():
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
