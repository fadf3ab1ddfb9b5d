"""Train three cells of each reading again and compare them with the committed runs: `make verify`."""

import argparse
import sys
from statistics import mean

from threadpoolctl import threadpool_limits

from benchmarks.paper_cells import ROOT, Name, load_rows, paper_specs
from complabel.errors import ComplabelError
from complabel.experiments.records import Record, Run, read_record
from complabel.experiments.runs import train_job
from complabel.reproduction.contents import READINGS
from complabel.results.reference import read_tables
from complabel.results.selection import Candidate, select

CELLS = [
    Name("table1", "mnist", "3", "ova-ramp"),
    Name("table2", "pendigits", "1-5", "pl"),
    Name("table3", "letter", "6-10", "ol-cl"),
]
ROUNDING = 0.5  # points; between two processors, the means of the 176 cells moved by at most 0.23


def verify(reading: str, mirror: str | None) -> bool:
    folder, specs = ROOT / "results/reference" / reading, paper_specs(reading)
    paths = {Name.of(table, cell): cell.records for table in read_tables(folder) for cell in table.cells}
    verdicts = []
    for name in CELLS:
        ((path, key),) = paths[name].items()
        with threadpool_limits(1):
            runs = train_job(specs[name], *load_rows(specs[name], mirror))
        agrees, account = compare(read_record(folder / path, key), runs)
        print(f"{'ok' if agrees else 'DIFFERS'}: {reading} {name}: {account}", flush=True)
        verdicts.append(agrees)
    return all(verdicts)


def compare(committed: Record, runs: list[Run]) -> tuple[bool, str]:
    if [run.digest for run in runs] != [run.digest for run in committed.runs]:
        return False, "the rows or the labels differ"
    old, new = mean(accuracies(committed.runs)), mean(accuracies(runs))
    return abs(new - old) <= ROUNDING, f"mean {new:.2f} against {old:.2f}"


def accuracies(runs: list[Run]) -> list[float]:
    found = []
    for trial in sorted({run.trial for run in runs}):
        own = {run.weight_decay: run for run in runs if run.trial == trial}
        choice = select(
            (Candidate(run.weight_decay, run.best_step, run.validation) for run in own.values()), "a trial"
        )
        found.append(100 * own[choice.weight_decay].test_correct / own[choice.weight_decay].test_count)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", help="a folder or URL with the publishers' files")
    try:
        verdicts = [verify(reading, parser.parse_args().mirror) for reading in READINGS]
        sys.exit(0 if all(verdicts) else 1)
    except ComplabelError as error:
        sys.exit(f"error: {error}")
