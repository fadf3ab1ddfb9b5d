"""Training a job's trials, and only then looking at their test rows."""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from complabel.errors import ComplabelError
from complabel.experiments.details import Details
from complabel.experiments.labelling import TrialLabels
from complabel.experiments.specs import JobSpec
from complabel.experiments.splits import Split
from complabel.results.records import Header, Record, Run, read_record
from complabel.training.engines import train
from complabel.training.posing import pose
from complabel.training.problem import Outcome, Problem
from complabel.util.environment import describe_environment
from complabel.util.seeds import stream


def run_job(
    spec: JobSpec,
    split: Split,
    labels: TrialLabels,
    record_path: Path,
    details_path: Path | None = None,
    reuse: bool = True,
) -> Record:
    """The job's record, for the caller to write. With `reuse`, runs that a record beside it has are kept."""
    details = Details() if details_path else None
    runs = _earlier_runs(spec, record_path) if reuse and not details else []
    if missing := tuple(sorted({*spec.recipe.weight_decays} - {run.weight_decay for run in runs})):
        runs += train_job(_with_decays(spec, missing), split, labels, details)
    if details and details_path:
        details.save(details_path)
    n_train, n_test = split.train_rows.shape[1], split.test_rows.shape[1]
    header = Header(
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
        environment=describe_environment(spec.engine),
        train_rows=0 if spec.split.is_stratified else n_train,
        test_rows=0 if spec.split.is_stratified else n_test,
    )
    return Record(header, sorted(runs, key=lambda run: (run.trial, run.weight_decay)))


def pose_trial(spec: JobSpec, split: Split, labels: TrialLabels, position: int) -> Problem:
    problem = pose(
        spec.recipe,
        split.features(spec.split, position, split.train_rows),
        labels.labels[position],
        labels.is_ordinary[position],
        labels.n_classes,
        partial(stream, *spec.split.stream_names(spec.split.trials[position])),
        spec.validation_fraction,
        spec.initialiser,
    )
    return replace(problem, transition=labels.transitions[position], priors=spec.priors)


def train_job(spec: JobSpec, split: Split, labels: TrialLabels, details: Details | None = None) -> list[Run]:
    def test_rows(position: int) -> tuple[np.ndarray, np.ndarray]:
        return split.features(spec.split, position, split.test_rows), split.test_classes[position]

    trials, decays, runs = spec.split.trials, spec.recipe.weight_decays, []
    # The fused engine gains nothing from having all trials in memory at once.
    groups = [[at] for at in range(len(trials))] if spec.engine == "fused" else [list(range(len(trials)))]
    for group in groups:
        problems = [pose_trial(spec, split, labels, at) for at in group]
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
        digest.update(split.pool[rows[position]].tobytes())
    digest.update(labels.labels[position].astype("<i4").tobytes() + labels.is_ordinary[position].tobytes())
    return digest.hexdigest()[:12]


def _earlier_runs(spec: JobSpec, path: Path) -> list[Run]:
    """From records of this job with other decays. A candidate's run does not depend on its neighbours."""
    others = sorted(path.parent.glob(f"{path.stem.removesuffix(spec.key)}*.jsonl"))
    found: dict[tuple[int, float], Run] = {}
    for decays in sorted({*map(_decays_in, others)} - {spec.recipe.weight_decays}):
        if {*decays} & {*spec.recipe.weight_decays}:
            key = _with_decays(spec, decays).key
            with suppress(ComplabelError):  # those decays were another job's
                record = read_record(path.with_name(path.name.replace(spec.key, key)), key)
                found |= {(run.trial, run.weight_decay): run for run in record.runs}
    return [run for run in found.values() if run.weight_decay in spec.recipe.weight_decays]


@cache
def _decays_in(record: Path) -> tuple[float, ...]:
    with suppress(OSError, ValueError, KeyError, TypeError), record.open("rb") as file:
        return tuple(json.loads(file.readline())["weight_decays"])
    return ()


def _with_decays(spec: JobSpec, decays: tuple[float, ...]) -> JobSpec:
    return replace(spec, recipe=replace(spec.recipe, weight_decays=decays))
