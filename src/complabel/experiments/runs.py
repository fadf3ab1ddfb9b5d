"""A job's trials: the problem that an engine gets, its training, and only then a look at the test rows."""

import hashlib
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from complabel.arrays import write_arrays
from complabel.config.specs import JobSpec
from complabel.errors import ComplabelError
from complabel.experiments.details import Details, run_name
from complabel.experiments.kept_networks import Origin
from complabel.experiments.labelling import TrialLabels
from complabel.experiments.live import Live
from complabel.experiments.records import (
    Header,
    Record,
    Run,
    describe_environment,
    details_path,
    read_record,
    write_record,
)
from complabel.experiments.splits import Split, split_items
from complabel.labels.model import LabelModel
from complabel.seeds import stream
from complabel.training.engines import is_own_class, train
from complabel.training.problem import Outcome, Pixels, Point, Problem, Scorer, make_problem

Follow = Callable[[str, str], Live]  # from a run's title and the name of its files


class Measures(NamedTuple):
    test_correct: int
    balanced_accuracy: float
    macro_f1: float


def measures(predicted: np.ndarray, true: np.ndarray) -> Measures:
    """As in scikit-learn, recall is averaged over the true classes, and F1 also over any predicted ones."""
    size = max(predicted.max(), true.max()) + 1
    hits = np.bincount(true[predicted == true], minlength=size)
    rows = np.bincount(true, minlength=size)
    both = rows + np.bincount(predicted, minlength=size)
    recall, f1 = (hits[rows > 0] / rows[rows > 0]).mean(), (2 * hits[both > 0] / both[both > 0]).mean()
    return Measures(int(hits.sum()), round(100 * float(recall), 9), round(100 * float(f1), 9))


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
        pixels = Pixels(spec.split.shape, split.moments(position), float(x.min()), float(x.max()))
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

    def counting(self, problem: Problem, counts: list[Measures]) -> Problem:
        """Return the problem with a watcher that adds each averaged step's test results to `counts`."""
        (x, classes), steps = self.test_rows(), self.spec.recipe.in_steps(problem.epoch_rows).averaged_steps()
        if len(steps) < (wanted := self.spec.recipe.average_last):
            raise ComplabelError(
                f"average_last is {wanted}, but validate_every gives only {len(steps)} models"
            )

        def watch(decay: float, step: int, model: Scorer, point: Point) -> None:
            if problem.watch:
                problem.watch(decay, step, model, point)
            if step in steps:
                counts.append(measures(model(x).argmax(1), classes))

        return replace(problem, watch=watch)

    def tested(
        self, outcomes: dict[float, Outcome | None], problem: Problem, seconds: float, details: Details | None
    ) -> list[Run]:
        (x, classes), digest = self.test_rows(), _trial_digest(self.split, self.labels, self.position)
        steps = self.spec.recipe.in_steps(problem.epoch_rows).steps
        runs, origin = [], Origin(self.spec, problem, self.split.moments(self.position))
        for decay, outcome in outcomes.items():
            run = Run(
                self.number, decay, digest, "diverged", None, None, None, None, len(x), round(seconds, 4)
            )
            if outcome:
                with np.errstate(over="ignore", invalid="ignore"):
                    best = outcome.best(x).argmax(axis=1)
                    last = best if outcome.best_step == steps else outcome.last(x).argmax(axis=1)
                    if _scores_are_finite(outcome.best, problem):
                        run = _with_results(run, outcome, best, last, classes)
                    if details:
                        details.keep(run_name(self.number, decay), outcome, best, origin)
            runs.append(run)
        return runs


def _scores_are_finite(model: Scorer, problem: Problem) -> bool:
    """Finite weights can still overflow the scores, and NaN scores would look like ties."""
    seen = problem.validation.x if len(problem.validation.x) else problem.train.x[:100]
    return bool(np.isfinite(model(seen)).all())


def _with_results(run: Run, outcome: Outcome, best: np.ndarray, last: np.ndarray, classes: np.ndarray) -> Run:
    """Fill in a run from the classes that its best and its last model predict."""
    loss = outcome.final_loss
    return replace(
        run,
        status="ok",
        best_step=outcome.best_step,
        validation=outcome.validation,
        last_test_correct=int((last == classes).sum()),
        predicted_classes=len(np.unique(best)),
        final_loss=float(f"{loss:.4g}") if loss is not None and np.isfinite(loss) else None,
        **measures(best, classes)._asdict(),
    )


def _trial_digest(split: Split, labels: TrialLabels, position: int) -> str:
    """Of the rows' content, because their place in the pool depends on the job's other trials."""
    digest = hashlib.sha256()
    for rows in (split.train_rows, split.test_rows):
        digest.update(split.pool.take(rows[position], axis=0))
    digest.update(labels.labels[position].astype("<i4").tobytes() + labels.is_ordinary[position].tobytes())
    return digest.hexdigest()[:12]


def run_job(
    spec: JobSpec,
    split: Split,
    labels: TrialLabels,
    output: Path,
    earlier: Sequence[Path] = (),
    checkpoint: Path | None = None,
    keep: Collection[str] = (),
    live: Path | None = None,
) -> None:
    """Train a job, and write its record, with its details if there is something to `keep`.

    An `output` that ends in .npz is the details alone. A run does not depend on the other decays, so those
    that an `earlier` record holds are taken from there. `live` is the folder for curves as they grow.
    """
    is_record, decays = output.suffix != ".npz", spec.recipe.weight_decays
    details = Details() if keep or not is_record else None
    found = (run for path in earlier for run in read_record(path).runs if run.weight_decay in decays)
    runs = list({(run.trial, run.weight_decay): run for run in found}.values())
    if missing := tuple(sorted({*decays} - {run.weight_decay for run in runs})):
        follow = partial(Live, folder=live, has_events="tensorboard" in keep)
        runs += train_job(spec.with_decays(missing), split, labels, details, checkpoint, follow)
    if details:
        write_arrays(Path(details_path(str(output))) if is_record else output, details.arrays)
    if is_record:
        runs.sort(key=lambda run: (run.trial, run.weight_decay))
        write_record(output, Record(_header(spec, split, labels), runs))
    if checkpoint:
        checkpoint.unlink(missing_ok=True)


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
    follow: Follow = Live,
) -> list[Run]:
    """Train and test every run. Only the plain loop uses the file `checkpoint`, and is followed live."""
    trials = [Trial(spec, split, labels, position) for position in range(len(spec.split.trials))]
    if spec.engine == "plain" or is_own_class(spec.recipe):
        return _one_by_one(spec, trials, details, checkpoint, follow)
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
        (again,) = _one_by_one(spec.with_decays(decays[:1]), trials[:1], None, None, Live)
        runs[0] = replace(runs[0], diverged_at=again.diverged_at)
    return runs


def _one_by_one(
    spec: JobSpec, trials: list[Trial], details: Details | None, path: Path | None, follow: Follow
) -> list[Run]:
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
        title = f"{spec.recipe.risk} on {spec.split.dataset}, trial {trial.number}"
        if checkpoint:
            checkpoint.begin(title)
        live = follow(title, f"trial-{trial.number}-decay-{decay!r}")
        end = train_one(spec.recipe, problem, decay, spec.device, checkpoint, live)
        live.write()  # the last points before a divergence
        seconds = checkpoint.seconds() if checkpoint else time.process_time() - started
        (run,) = trial.tested({decay: end if isinstance(end, Outcome) else None}, problem, seconds, details)
        if not isinstance(end, Outcome):
            run = replace(run, diverged_at=end.step)
        elif counts and run.status == "ok":  # each test row counts once for each of the averaged models
            correct, balanced, f1 = zip(*counts, strict=True)
            of_last, count = correct[-1] * len(counts), run.test_count * len(counts)
            run = replace(run, test_correct=sum(correct), last_test_correct=of_last, test_count=count)
            run = replace(run, balanced_accuracy=fmean(balanced), macro_f1=fmean(f1))
        runs.append(run)
        counts.clear()
    return runs
