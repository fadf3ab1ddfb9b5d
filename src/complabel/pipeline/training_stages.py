"""The stages from download to run records. Each is a short process, so it imports only what it needs."""

import gc
from pathlib import Path
from typing import Any

from complabel.data import store
from complabel.errors import ComplabelError
from complabel.experiments import edits, labelling
from complabel.experiments.specs import Edit, JobSpec, SplitSpec, label_model_from_json
from complabel.experiments.splits import Split, split_rows, true_classes
from complabel.util.arrays import read_arrays, write_arrays
from complabel.util.digests import user_code_digest

Json = dict[str, Any]


def download(output: Path, source: Json, origin: str, mirror: str | None, limits: Json) -> None:
    """Fetch a data set, parse it and check it against its pin."""
    from complabel.util.limits import Limits

    store.fetch(source, output, mirror, Limits(**limits), origin)


def prepare(data: Path, rows: Path, classes: Path, split: Json, edited: list[Edit]) -> None:
    """Write each trial's rows and, apart from them, the classes of the training rows."""
    edits.require_unchanged(edits.of_rows(), edited)
    spec, dataset = SplitSpec.from_json(split), store.read(data)
    sampled, truth = split_rows(spec, dataset)
    write_arrays(rows, vars(sampled))
    write_arrays(
        classes, {"truth": truth, "true_classes": true_classes(spec, dataset) if spec.given else truth}
    )


def draw_labels(
    classes: Path,
    rows: list[Path],
    output: Path,
    split: Json,
    ordinary: int,
    label_model: Json,
    edited: list[Edit],
) -> None:
    """Write the labels that each trial trains on. Only a user's own draw is given the rows."""
    truth, model = read_arrays(classes)["truth"], label_model_from_json(label_model)
    edits.require_unchanged(edits.of_labels(model), edited)
    _require_same_code([model.draw] if model.draw else [], model.draw_code)
    sampled = Split(**read_arrays(rows[0])) if rows else None
    labels = labelling.draw_labels(SplitSpec.from_json(split), ordinary, truth, model, sampled)
    write_arrays(
        output, {name: each for name, each in vars(labels).items() if each is not None}, compressed=True
    )


def compile_kernels() -> None:
    """Compile the fused engine into numba's cache."""
    from complabel.pipeline.warm_up import warm_up

    warm_up()


def train(
    rows: Path, labels: Path, classes: list[Path], earlier: list[Path], output: Path, spec: Json
) -> None:
    """Train one job, and write its record or its details. Runs that an earlier file has are taken from it."""
    from complabel.experiments.runs import run_job
    from complabel.training.engines import load_engine

    job = JobSpec.from_json(spec)
    _require_same_code(job.recipe.user_code, job.model_code)
    load_engine(job.engine)  # now, so that a record's seconds are training alone
    edits.require_unchanged(edits.edits_of(job), job.edits)
    gc.freeze()  # the libraries' objects would make every collection slow
    truth = read_arrays(classes[0], "true_classes") if classes else {}
    trained_on = labelling.TrialLabels(**read_arrays(labels), **truth)
    run_job(job, Split(**read_arrays(rows)), trained_on, output, earlier)


def _require_same_code(names: list[str], planned: str | None) -> None:
    if user_code_digest(names) != planned:
        raise ComplabelError(f"{' or '.join(names)} changed during this run; run the same command again")
