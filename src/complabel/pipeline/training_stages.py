"""The stages from download to run records. Each imports only what it needs, as hundreds start."""

from importlib import import_module
from pathlib import Path
from typing import Any

from complabel.errors import ComplabelError
from complabel.experiments.specs import JobSpec, SplitSpec, label_model_from_json
from complabel.pipeline.arrays import load_arrays, save_arrays
from complabel.pipeline.recovery import spare_of
from complabel.results.records import Record, read_record, write_record
from complabel.util.digests import user_code_digest
from complabel.util.files import write_text


def download(output: str, source: dict[str, Any], mirror: str | None) -> None:
    from complabel.data import store

    store.fetch(source, Path(output), mirror)


def split(
    output: str, truth: str, data: str, spec: dict[str, Any], source: dict[str, Any], mirror: str | None
) -> None:
    from complabel.data import store
    from complabel.experiments.splits import split_rows

    rows, classes = split_rows(SplitSpec.from_json(spec), store.load(source, Path(data), mirror))
    save_arrays(truth, {"classes": classes})
    save_arrays(output, vars(rows))


def draw_labels(output: str, truth: str, spec: dict[str, Any], ordinary: int, model: dict[str, Any]) -> None:
    from complabel.experiments import labelling

    classes = load_arrays(truth)["classes"]
    labels = labelling.draw_labels(SplitSpec.from_json(spec), ordinary, classes, label_model_from_json(model))
    save_arrays(output, vars(labels))


def compile_kernels(output: str) -> None:
    _load_engine("fused")
    write_text(Path(output), "")


def train(output: str, split: str, labels: str, key: str, spec: dict[str, Any]) -> None:
    spare = spare_of(Path(output))
    try:
        record = read_record(spare, key)
    except ComplabelError:
        record = _train(split, labels, Path(output), spec)
        write_record(spare, record)
    write_record(Path(output), record)


def _train(split_path: str, labels_path: str, output: Path, stored: dict[str, Any]) -> Record:
    from complabel.experiments.labelling import TrialLabels
    from complabel.experiments.runs import run_job
    from complabel.experiments.splits import Split

    spec = JobSpec.from_json(stored)
    if user_code_digest(spec.recipe.user_code) != spec.model_code:
        changed = " or ".join(spec.recipe.user_code)
        raise ComplabelError(f"{changed} changed during this run; run the same command again")
    _load_engine(spec.engine)
    return run_job(spec, Split(**load_arrays(split_path)), TrialLabels(**load_arrays(labels_path)), output)


def _load_engine(engine: str) -> None:
    """Beforehand, so that a record's seconds are training alone."""
    if engine == "torch":
        import_module("complabel.training.torch_engine.engine")
    else:
        import_module("complabel.pipeline.warm_up").warm_up()
