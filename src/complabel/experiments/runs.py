"""Training a job's trials, and only then looking at their test rows."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path

from complabel.config.specs import JobSpec
from complabel.experiments.details import Details, runs_in
from complabel.experiments.labelling import TrialLabels
from complabel.experiments.records import Header, Record, Run, describe_environment, read_record, write_record
from complabel.experiments.splits import Split
from complabel.experiments.trials import Trial
from complabel.training.engines import is_own_class, train
from complabel.training.problem import Outcome


def run_job(
    spec: JobSpec,
    split: Split,
    labels: TrialLabels,
    output: Path,
    earlier: Sequence[Path] = (),
    checkpoint: Path | None = None,
) -> None:
    """Train a job, and write its record or, to an .npz file, its details.

    A run does not depend on the other decays, so those that an `earlier` file holds are taken from there.
    """
    details, decays = Details() if output.suffix == ".npz" else None, spec.recipe.weight_decays
    found = (run for path in earlier for run in _runs_in(path) if run.weight_decay in decays)
    runs = list({(run.trial, run.weight_decay): run for run in found}.values())
    if missing := tuple(sorted({*decays} - {run.weight_decay for run in runs})):
        runs += train_job(spec.with_decays(missing), split, labels, details, checkpoint)
    record = Record(_header(spec, split, labels), sorted(runs, key=lambda run: (run.trial, run.weight_decay)))
    if details:
        details.save(output, record)
    else:
        write_record(output, record)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)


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


def train_job(
    spec: JobSpec,
    split: Split,
    labels: TrialLabels,
    details: Details | None = None,
    checkpoint: Path | None = None,
) -> list[Run]:
    """Train and test every run. Only the plain loop uses the file `checkpoint`."""
    trials = [Trial(spec, split, labels, position) for position in range(len(spec.split.trials))]
    if spec.engine == "plain" or is_own_class(spec.recipe):
        return _one_by_one(spec, trials, details, checkpoint)
    decays, runs = spec.recipe.weight_decays, []
    posed = ((trial, trial.problem(details)) for trial in trials)
    # The fused engine gains nothing from having all trials in memory. The others stack equal sizes.
    for _, of_group in groupby(
        posed, lambda each: each[0].number if spec.engine == "fused" else each[1].sizes
    ):
        group, problems = zip(*of_group, strict=True)
        started = time.process_time()
        outcomes = train(spec.recipe, problems, spec.engine, spec.device)
        seconds = (time.process_time() - started) / (len(group) * len(decays))
        for trial, problem, candidates in zip(group, problems, outcomes, strict=True):
            runs += trial.tested(dict(zip(decays, candidates, strict=True)), problem, seconds, details)
    first = runs[: len(decays)]
    if all(run.status == "diverged" for run in first):  # no table can come of it, so find out what happened
        (again,) = _one_by_one(spec.with_decays(decays[:1]), trials[:1], None, None)
        runs[0] = replace(runs[0], diverged_at=again.diverged_at)
    return runs


def _one_by_one(spec: JobSpec, trials: list[Trial], details: Details | None, path: Path | None) -> list[Run]:
    """Train with the plain loop, from where a killed job left off."""
    from complabel.methods.adapters import LoadedMethod
    from complabel.training.checkpoints import Checkpoint
    from complabel.training.loop import train_one
    from complabel.user_code import load

    LoadedMethod.of(spec.recipe)  # importing is no run's time
    for name in spec.recipe.user_code:
        load(name, "code")
    checkpoint = Checkpoint(path, spec.key) if path else None
    notes = checkpoint.notes if checkpoint else {}
    runs, counts = notes.setdefault("runs", []), notes.setdefault("correct", [])
    if details:
        details.arrays = notes.setdefault("details", details.arrays)
    for trial, decay in list(product(trials, spec.recipe.weight_decays))[len(runs) :]:
        problem, started = trial.problem(details), time.process_time()
        if spec.recipe.average_last > 1:
            problem = trial.counting(problem, counts)
        if checkpoint:
            checkpoint.begin(f"{spec.recipe.risk} on {spec.split.dataset}, trial {trial.number}")
        end = train_one(spec.recipe, problem, decay, spec.device, checkpoint)
        seconds = checkpoint.seconds() if checkpoint else time.process_time() - started
        (run,) = trial.tested({decay: end if isinstance(end, Outcome) else None}, problem, seconds, details)
        if not isinstance(end, Outcome):
            run = replace(run, diverged_at=end.step)
        elif counts and run.status == "ok":  # each test row counts once for each of the averaged models
            of_last, count = counts[-1] * len(counts), run.test_count * len(counts)
            run = replace(run, test_correct=sum(counts), last_test_correct=of_last, test_count=count)
        runs.append(run)
        counts.clear()
    return runs
