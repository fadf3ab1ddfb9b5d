"""The stages from download to run records. Each imports only what it needs."""

import gc
import json
import zipfile
from functools import lru_cache
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from complabel.errors import ComplabelError
from complabel.experiments.labelling import TrialLabels, draw_labels
from complabel.experiments.specs import JobSpec
from complabel.experiments.splits import Split, split_rows
from complabel.pipeline.paths import modified, write_receipt
from complabel.results.records import write_record
from complabel.util.digests import TRAINING_CODE, code_digest, text_digest, user_code_digest
from complabel.util.files import atomic_writer, write_text

Arguments = dict[str, Any]


def download(
    output: str, source: Arguments, others: dict[str, Arguments], mirror: str | None, limits: Arguments
) -> None:
    from complabel.data import store
    from complabel.util.limits import Limits

    store.fetch(source, Path(output), mirror, Limits(**limits))


def prepare(
    output: str, order: Arguments, sources: dict[str, Arguments], mirror: str | None, limits: Arguments
) -> None:
    """Write the rows and labels of the order's jobs, and then the order, which is all that training gets."""
    dataset = lru_cache(1)(lambda path: _dataset(path, sources[path], mirror, limits))
    _require_code(*order["code"])
    # Other batches may have written some of the files already.
    missing = [job for job in order["jobs"] if not (modified(job["rows"]) and modified(job["labels"]))]
    missing.sort(key=lambda job: (job["data"], job["rows"]))
    for (data, rows_path), jobs in groupby(missing, lambda job: (job["data"], job["rows"])):
        specs = {job["labels"]: JobSpec.from_json(job["spec"]) for job in jobs}
        rows, truth = split_rows(next(iter(specs.values())).split, dataset(data))
        _save(rows_path, rows)
        for path, spec in specs.items():
            _save(path, draw_labels(spec.split, spec.ordinary, truth, spec.label_model))
    write_text(Path(output), json.dumps(order))


def compile_kernels(output: str) -> None:
    _load_engine("fused")
    write_text(Path(output), "")


def train(output: str, order: str) -> None:
    planned = json.loads(Path(order).read_bytes())
    _require_code(*planned["code"])
    for job in planned["jobs"]:
        # An earlier attempt at this batch may have written the record since it was planned.
        lacks_details = job["details"] and not modified(job["details"])
        if modified(job["record"]) in (None, job["seen"]) or lacks_details:
            try:
                _train(job)
            except Exception as error:
                error.add_note(f"while training {job['record']}")
                raise
            gc.collect()
    write_receipt(output, {job["record"]: modified(job["record"]) for job in planned["jobs"]})


def _dataset(path: str, source: Arguments, mirror: str | None, limits: Arguments) -> Any:
    from complabel.data import store
    from complabel.util.limits import Limits

    return store.load(source, Path(path), mirror, Limits(**limits))


def _train(job: Arguments) -> None:
    from complabel.experiments.runs import run_job

    spec, record = JobSpec.from_json(job["spec"]), Path(job["record"])
    if user_code_digest(spec.recipe.user_code) != spec.model_code:
        changed = " or ".join(spec.recipe.user_code)
        raise ComplabelError(f"{changed} changed during this run; run the same command again")
    _load_engine(spec.engine)
    rows, labels = Split(**_load(job["rows"])), TrialLabels(**_load(job["labels"]))
    details = Path(job["details"]) if job["details"] else None
    write_record(record, run_job(spec, rows, labels, record, details, job["reuse"]))


def _require_code(text: str, code: str) -> None:
    """New training code must not write under the keys of the old."""
    if text != text_digest(TRAINING_CODE) and code != code_digest(TRAINING_CODE):
        raise ComplabelError("the training code changed during this run; run the same command again")


@lru_cache
def _load_engine(engine: str) -> None:
    """Beforehand, so that a record's seconds are training alone."""
    if engine != "fused":
        import_module("complabel.training.torch_engine.engine")
    if engine != "torch":
        import_module("complabel.pipeline.warm_up").warm_up()
    gc.freeze()  # the libraries' objects would make every collection slow


def _save(path: str, arrays: Split | TrialLabels) -> None:
    with atomic_writer(Path(path)) as file:
        np.savez(file, **vars(arrays))


@lru_cache(2)  # neighbouring jobs share their rows and labels
def _load(path: str) -> dict[str, np.ndarray]:
    try:
        with np.load(path) as file:
            arrays = dict(file)
    except (zipfile.BadZipFile, ValueError, EOFError) as error:
        Path(path).unlink()
        raise ComplabelError(
            f"{path} was damaged ({error}) and is now removed; run the same command again"
        ) from error
    for array in arrays.values():
        array.flags.writeable = False
    return arrays
