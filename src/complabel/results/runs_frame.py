"""All runs of a results folder as one data frame."""

from dataclasses import asdict
from os import PathLike
from pathlib import Path

import pandas as pd

from complabel.config.specs import JobSpec
from complabel.errors import ComplabelError
from complabel.experiments.records import read_record


def load_runs(folder: str | PathLike[str] = "results") -> pd.DataFrame:
    """Give a row for each run: its record and method, its results, and then all that it was trained with.

    The setting `validation` is the column `validated_by`, since `validation` holds the score.
    """
    rows = []
    for path in sorted(Path(folder).glob("runs/*/*.jsonl")):
        record = read_record(path)
        settings = JobSpec.from_json(record.header.spec).flat()
        settings["validated_by"] = settings.pop("validation")
        del settings["trials"], settings["weight_decays"], settings["model_options"]
        names = {"record": path.relative_to(folder).as_posix(), "method": path.stem.rpartition("-")[0]}
        for run in record.runs:
            accuracy = None if run.test_correct is None else 100 * run.test_correct / run.test_count
            row = {**names, "accuracy": accuracy, **asdict(run)}
            rows.append(row | {name: value for name, value in settings.items() if name not in row})
    if not rows:
        raise ComplabelError(f"there are no records in {Path(folder, 'runs')}; give a folder such as results")
    return pd.DataFrame(rows)
