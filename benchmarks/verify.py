"""Train three cells of each reading again and compare them with the committed runs: `make verify`."""

import argparse
import sys
from pathlib import Path
from statistics import mean

from threadpoolctl import threadpool_limits

from complabel.config.loading import shipped_config
from complabel.errors import ComplabelError
from complabel.experiments.labelling import rows_and_labels
from complabel.experiments.plan import Plan
from complabel.experiments.records import Record, Run, read_record
from complabel.experiments.runs import train_job
from complabel.reproduction.contents import READINGS
from complabel.results.reference import read_tables

REFERENCE = Path(__file__).parents[1] / "results/reference"
CELLS = [("table1", 0, "ova-ramp"), ("table2", 3, "pl"), ("table3", 14, "ol-cl")]  # with the setting's place
ROUNDING = 0.5  # points; between two processors, the means of the 176 cells moved by at most 0.23


def verify(reading: str, mirror: str | None) -> bool:
    config, folder, verdicts = shipped_config({"reading": reading}), REFERENCE / reading, []
    committed = {table.name: table.cells for table in read_tables(folder)}
    for name, row, method in CELLS:
        methods = config.experiments[name].methods
        place = row * len(methods) + methods.index(method)
        job, ((record, key),) = Plan(config).jobs_of(name)[place], committed[name][place].records.items()
        with threadpool_limits(1):
            runs = train_job(job.spec, *rows_and_labels(job.spec, job.data.load(mirror)))
        agrees, account = compare(read_record(folder / record, key), runs)
        print(f"{'ok' if agrees else 'DIFFERS'}: {reading} {name}, {method} on {job.data.name}: {account}")
        verdicts.append(agrees)
    return all(verdicts)


def compare(committed: Record, runs: list[Run]) -> tuple[bool, str]:
    if [run.digest for run in runs] != [run.digest for run in committed.runs]:
        return False, "the rows or the labels differ"
    old, new = mean_accuracy(committed.runs), mean_accuracy(runs)
    return abs(new - old) <= ROUNDING, f"mean {new:.2f} against {old:.2f}"


def mean_accuracy(runs: list[Run]) -> float:
    """Of each trial's run with the best validation score."""
    ranked = sorted(runs, key=lambda run: (run.validation, run.best_step, run.weight_decay), reverse=True)
    return mean(
        100 * run.test_correct / run.test_count for run in {run.trial: run for run in ranked}.values()
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", help="a folder or URL with the publishers' files")
    try:
        verdicts = [verify(reading, parser.parse_args().mirror) for reading in READINGS]
        sys.exit(0 if all(verdicts) else 1)
    except ComplabelError as error:
        sys.exit(f"error: {error}")
